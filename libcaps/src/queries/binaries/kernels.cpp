#include "queries/binaries/kernels.hpp"

#include "binaries/reader_protocol.hpp"
#include "catalogue/occupancy.hpp"
#include "queries.hpp"
#include "support/lists.hpp"

#include <algorithm>
#include <set>

namespace libcaps {
namespace {

Strings kernel_targets_of(std::span<const Gpu> gpus) {
  return gpus.empty() ? Strings{k_every_target}
                      : transformed(gpus, [](const Gpu& gpu) { return gpu.target.processor; });
}

bool name_matches(const KernelName& name, const std::string& pattern) {
  const bool is_glob = pattern.find_first_of("*?") != std::string::npos;
  // A template's demangled name starts with its return type, and every kernel returns void.
  constexpr std::string_view return_type = "void ";
  const std::string_view demangled = name.demangled;
  const std::array<std::string_view, 3> forms{name.symbol, demangled,
                                              demangled.starts_with(return_type)
                                                  ? demangled.substr(return_type.size())
                                                  : std::string_view()};
  return std::ranges::any_of(forms, [&](std::string_view text) {
    return contains(text, pattern) || (is_glob && !text.empty() && matches_glob(pattern, text));
  });
}

int64_t spills_of(const KernelUsage& kernel) {
  return int64_t{std::max(kernel.vgpr_spills, 0)} + std::max(kernel.sgpr_spills, 0);
}

std::optional<int64_t> if_stated(int32_t count) {
  return count != KernelUsage::k_not_stated ? std::optional<int64_t>(count) : std::nullopt;
}

} // namespace

KernelList::KernelList(Context& context, const api::KernelsRequest& request)
    : m_workgroup(request.workgroup), m_gpus(gpus_named(context, request.on).gpus),
      m_binaries(read_binaries(context, request.paths, {false, kernel_targets_of(m_gpus)})) {
  errors = m_binaries.errors();
  for (const Gpu& gpu : m_gpus) {
    add_loaded_by(gpu);
  }
  for (const BinaryFile& file : m_gpus.empty() ? m_binaries.files : std::span<BinaryFile>()) {
    for (const Bundle& bundle : file.bundles) {
      for (const CodeObject& code : bundle.code) {
        // SPIR-V beside machine code holds the same kernels.
        if (code.form != CodeObject::Form::spirv || bundle.code.size() == 1) {
          add_source(file, code, code.target);
        }
      }
    }
  }
  if (m_binaries.files_with_code() == 0 && errors.empty()) {
    errors.emplace_back(CAPS_NOT_KNOWN, "no device code was found");
  }
  if (m_workgroup != 0) {
    check_workgroup();
  }
  select(request);
  if (!request.sort.empty()) {
    sort_by(request.sort);
  }
}

void KernelList::add_loaded_by(const Gpu& gpu) {
  const std::string& name = gpu.chip.empty() ? gpu.target.processor : gpu.chip;
  const Target& chip = m_chips.try_emplace(name, target_of_id(name)).first->second;
  size_t lacking = 0;
  for (const FileSet& set : m_binaries.sets) {
    const Coverage coverage = coverage_of(set, gpu.target);
    lacking += coverage.lacking;
    for (const Loaded& loaded : coverage.bundles) {
      if (loaded.code != nullptr) {
        add_source(*loaded.file, *loaded.code, chip);
      }
    }
  }
  if (lacking != 0) {
    // As a mere warning, this would let a check for spills pass on code that it never saw.
    add_error(errors,
              Error(CAPS_NOT_KNOWN, "{} of the bundles {} no code for {}; `capsctl runs` says more",
                    lacking, lacking == 1 ? "has" : "have", gpu.target.name()));
  }
}

// A size that the chip cannot launch would otherwise be lowered to each kernel's bound in silence.
void KernelList::check_workgroup() const {
  std::set<std::string_view> checked;
  for (const Source& source : m_sources) {
    if (!checked.insert(source.chip->processor).second) {
      continue;
    }
    const auto launch = attempt([&] { return occupancy_on(*source.chip, {}, m_workgroup); });
    if (const Error* error = launch.error();
        error != nullptr && error->status() == CAPS_BAD_INPUT) {
      throw Error(*error);
    }
  }
}

Strings KernelList::files_with_kernels() const {
  Strings paths;
  for (const BinaryFile& file : m_binaries.files) {
    if (!file.kernel_names.empty()) {
      paths.push_back(file.path);
    }
  }
  return paths;
}

void KernelList::add_source(const BinaryFile& file, const CodeObject& code, const Target& chip) {
  if (code.kernels_were_read) {
    m_sources.push_back({&file, &code, &chip, code.target.name()});
    return;
  }
  const bool is_spirv = code.form == CodeObject::Form::spirv;
  add_error(errors,
            error_in_file(file.path, CAPS_NOT_KNOWN,
                          is_spirv
                              ? "its code is SPIR-V, which has no registers until it is loaded"
                              : "its code is bitcode, which has no registers until it is linked"));
}

void KernelList::select(const api::KernelsRequest& request) {
  std::map<const BinaryFile*, std::vector<bool>> matches; // for each of a file's names
  for (uint32_t index = 0; index < m_sources.size(); ++index) {
    const Source& source = m_sources[index];
    std::vector<bool>& is_wanted = matches[source.file];
    for (const KernelName& name : std::span(source.file->kernel_names).subspan(is_wanted.size())) {
      const auto fits = [&](const std::string& pattern) { return name_matches(name, pattern); };
      is_wanted.push_back(request.name.empty() || std::ranges::any_of(request.name, fits));
    }
    size_t unstated = 0;
    for (const KernelUsage& kernel : source.code->kernels) {
      if (!is_wanted.at(kernel.name)) {
        continue;
      }
      if (!request.spills || spills_of(kernel) > 0) {
        m_items.push_back({index, &kernel});
      } else if (kernel.vgpr_spills == KernelUsage::k_not_stated && kernel.scratch_bytes != 0) {
        ++unstated;
      }
    }
    if (unstated != 0) {
      add_error(errors, error_in_file(source.file->path, CAPS_NOT_KNOWN,
                                      "some kernels use scratch, and do not say if they spill"));
    }
  }
}

void KernelList::sort_by(std::string_view key) {
  if (key == "name") {
    std::ranges::stable_sort(m_items, {}, [this](const Item& item) -> const std::string& {
      return m_sources[item.source].file->kernel_names[item.kernel->name].for_people();
    });
    return;
  }
  const auto badness = [&](const Item& item) -> int64_t {
    const KernelUsage& kernel = *item.kernel;
    if (key == "waves") {
      const auto result = occupancy(item);
      return result.error() != nullptr ? 0 : -int64_t{result.value().waves_per_simd};
    }
    if (key == "vgprs" || key == "sgprs") {
      return key == "vgprs" ? kernel.vgprs : kernel.sgprs;
    }
    if (key == "lds" || key == "scratch") {
      return key == "lds" ? kernel.lds_bytes : kernel.scratch_bytes;
    }
    return spills_of(kernel);
  };
  auto ranked =
      transformed(m_items, [&](const Item& item) { return std::pair(-badness(item), item); });
  std::ranges::stable_sort(ranked, {}, &std::pair<int64_t, Item>::first);
  std::ranges::transform(ranked, m_items.begin(), &std::pair<int64_t, Item>::second);
}

// A kernel states only the largest workgroup that it allows. If its author lowered that from the
// default, it is the best guess at the size of a launch.
uint32_t KernelList::workgroup_of(const KernelUsage& kernel) const {
  constexpr uint32_t default_limit = 1024;
  const uint32_t largest = kernel.largest_workgroup != 0 ? kernel.largest_workgroup : default_limit;
  if (kernel.requires_workgroup) {
    return largest;
  }
  if (m_workgroup != 0) {
    return std::min(m_workgroup, largest);
  }
  return largest < default_limit ? largest : uint32_t{k_usual_workgroup};
}

Result<caps_occupancy_result> KernelList::occupancy(const Item& item) const {
  return attempt([&] {
    return occupancy_on(*m_sources[item.source].chip, *item.kernel, workgroup_of(*item.kernel));
  });
}

void KernelList::fill(size_t index, api::KernelRow& row) const {
  const Item& item = m_items[index];
  const Source& source = m_sources[item.source];
  const KernelUsage& kernel = *item.kernel;
  const KernelName& name = source.file->kernel_names[kernel.name];
  row.name = name.symbol;
  if (name.demangled.empty()) {
    row.demangled.reset();
  } else {
    row.demangled = name.demangled;
  }
  row.file = source.file->path;
  row.target = source.target;
  row.wave = kernel.wave;
  row.vgprs = kernel.vgprs;
  row.used_vgprs = kernel.used_vgprs;
  row.agprs = kernel.agprs;
  row.sgprs = kernel.sgprs;
  row.lds_bytes = kernel.lds_bytes;
  row.scratch_bytes = kernel.scratch_bytes;
  row.dynamic_stack = kernel.dynamic_stack;
  row.vgpr_spills = if_stated(kernel.vgpr_spills);
  row.sgpr_spills = if_stated(kernel.sgpr_spills);
  row.workgroup = workgroup_of(kernel);
  row.cu_mode = kernel.cu_mode;
  const Result<caps_occupancy_result> result = occupancy(item);
  if (const Error* error = result.error()) {
    row.waves_per_simd.reset();
    row.limited_by.reset();
    row.problem = error->what();
  } else {
    row.waves_per_simd = result.value().waves_per_simd;
    row.limited_by = result.value().limited_by;
    row.problem.reset();
  }
}

Partial<api::KernelsResult> run_kernels(Context& context, const api::KernelsRequest& request) {
  const KernelList list(context, request);
  api::KernelsResult result{std::vector<api::KernelRow>(list.size())};
  for (size_t index = 0; index < list.size(); ++index) {
    list.fill(index, result.kernels[index]);
  }
  return {std::move(result), list.errors};
}

} // namespace libcaps
