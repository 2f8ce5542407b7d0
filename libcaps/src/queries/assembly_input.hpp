// What `asm` and `spell` share: the assembler's options, the parts of a file that are a target's,
// and the way a result names a line.
#pragma once

#include "api.hpp"
#include "engine/provider.hpp"
#include "model/source.hpp"
#include "model/tool_output.hpp"
#include "support/file.hpp"

namespace libcaps {

// The wave size that a request gives, by itself or as a wavefrontsize feature; 0 if it gives none.
// Throws CAPS_BAD_INPUT if it gives two.
int requested_wave(uint32_t wave, const Strings& features);

// Whether a feature, with its sign, is one that requested_wave() reads.
bool is_wave_feature(std::string_view feature);

// Throws CAPS_BAD_INPUT for a file that is not text. `name` may be empty.
void refuse_binary(std::string_view source, std::string_view name);

// As read_tool_output(), but a tool's output may have been pasted. If so, `text` becomes a view of
// `clean`, which lacks the marks of that. An ordinary source keeps them, since the verdict on it
// must be the assembler's.
std::optional<ToolOutput> read_pasted_tool_output(std::string_view& text, std::string& clean);

template <typename Request>
SharedOptions assembler_options(const Request& request, bool only_instructions) {
  AssemblerOptions options{.include_folders = request.include_dirs,
                           .only_instructions = only_instructions};
  if (contains(request.name, "/")) {
    options.include_folders.push_back(folder_of(request.name));
  }
  options.define_symbols(request.defsyms);
  options.add_features(request.features);
  std::erase_if(options.features, is_wave_feature);
  return std::make_shared<const AssemblerOptions>(std::move(options));
}

struct ChosenPart {
  const SourcePart* part;
  Target target; // what to assemble it for
};

struct ChosenParts {
  std::vector<ChosenPart> parts;
  std::vector<api::SetAside> set_aside;
};

// A target gets the parts that it could run, each under the part's own target id. If the file is
// for one processor, any other target gets all of it, as it would of an ordinary source. Throws
// CAPS_BAD_INPUT if the file is for several, and none is this target's.
ChosenParts parts_for(const ToolOutput& output, const Target& target);

// The line that a diagnostic or an encoding is about. `lines` are those of the source.
api::SourcePlace place_of(std::span<const std::string_view> lines, size_t line,
                          const IncludedLine& included = {});

// Before LLVM 19, clang and comgr turn wave64 on without turning wave32 off. This adds one warning
// at most, however often it is called.
void warn_if_lenient(Provider& provider, const Target& target, int wave,
                     const SharedOptions& options, Strings& warnings);

} // namespace libcaps
