#include "binaries/code_choice.hpp"
#include "queries.hpp"
#include "queries/binaries/read.hpp"

#include <set>

namespace libcaps {
namespace {

api::InspectedFile inspected(const BinaryFile& file) {
  api::InspectedFile result{file.path, std::string(format_name(file.format)),
                            std::ssize(file.bundles)};
  std::set<int64_t> versions;
  RocmNeeded rocm;
  for (const Bundle& bundle : file.bundles) {
    result.compressed_bundles += bundle.is_compressed ? 1 : 0;
    for (const CodeObject& code : bundle.code) {
      ++result.targets[code.target.name()].code_objects;
      result.bitcode |= code.form == CodeObject::Form::bitcode;
      versions.insert(code.version);
      rocm.add(bundle, code);
    }
  }
  result.code_object_versions.assign(versions.upper_bound(0), versions.end());
  result.rocm = rocm.version();
  return result;
}

} // namespace

Partial<api::InspectResult> run_inspect(Context& context, const api::InspectRequest& request) {
  const FilesRead binaries = read_binaries(context, request.paths, {});
  api::InspectResult result;
  for (const BinaryFile& file : binaries.files) {
    if (!file.bundles.empty()) {
      for (const auto& [target, count] : result.files.emplace_back(inspected(file)).targets) {
        result.targets[target].code_objects += count.code_objects;
      }
    }
  }
  const Errors errors = binaries.errors();
  const bool has_none = result.files.empty() && errors.empty();
  return {std::move(result), errors, has_none ? Strings{"no device code was found"} : Strings()};
}

} // namespace libcaps
