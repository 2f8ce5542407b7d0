#include "queries/assembly_input.hpp"

#include "model/pasted_text.hpp"

#include <algorithm>

namespace libcaps {
namespace {

constexpr size_t k_longest_echo = 1000; // of a line, beside each of its diagnostics

bool settings_agree(const Target& a, const Target& b) {
  return (!a.xnack || !b.xnack || a.xnack == b.xnack) &&
         (!a.sramecc || !b.sramecc || a.sramecc == b.sramecc);
}

bool is_member_of(const Target& target, const Target& generic) {
  return generic.entry != nullptr &&
         std::ranges::count(split(generic.entry->members, " "), target.processor) > 0;
}

size_t lines_with_text(std::string_view text) {
  const auto has_text = [](std::string_view line) { return !trim(line).empty(); };
  return static_cast<size_t>(std::ranges::count_if(split(text, "\r\n"), has_text));
}

} // namespace

bool is_wave_feature(std::string_view feature) {
  return feature.substr(1) == "wavefrontsize32" || feature.substr(1) == "wavefrontsize64";
}

int requested_wave(uint32_t wave, const Strings& features) {
  AssemblerOptions options;
  options.add_features(features);
  std::map<std::string_view, std::string_view> last_by_name;
  for (const std::string_view feature : options.features) {
    if (is_wave_feature(feature)) {
      last_by_name[feature.substr(1)] = feature;
    }
  }
  std::string given_by = fmt::format("the wave size {}", wave);
  for (const auto& [name, feature] : last_by_name) {
    // To turn one size off is to ask for the other.
    const uint32_t size = name.ends_with("64") == (feature[0] == '+') ? 64 : 32;
    if (wave != 0 && wave != size) {
      throw Error(CAPS_BAD_INPUT, "the feature {} conflicts with {}", feature, given_by);
    }
    wave = size;
    given_by = feature;
  }
  return static_cast<int>(wave);
}

void refuse_binary(std::string_view source, std::string_view name) {
  const auto file = [name] { return name.empty() ? "the source" : quote(name); };
  if (source.starts_with("\177ELF")) {
    throw Error(CAPS_BAD_INPUT,
                "{} is an ELF binary, not assembly; give what `llvm-objdump -d` prints for it",
                file());
  }
  // A program's own text is left to the assembler, since tryAssemble must give a verdict on it.
  if (const size_t at = source.find('\0'); at != std::string_view::npos && !name.empty()) {
    throw Error(CAPS_BAD_INPUT, "{} is binary, not assembly: it has a NUL byte at offset {}",
                file(), at);
  }
}

std::optional<ToolOutput> read_pasted_tool_output(std::string_view& text, std::string& clean) {
  std::optional<std::string> unmarked = without_paste_marks(text);
  std::optional<ToolOutput> output = read_tool_output(unmarked ? *unmarked : text);
  if (output && unmarked) {
    text = clean = std::move(*unmarked);
  }
  return output;
}

ChosenParts parts_for(const ToolOutput& output, const Target& target) {
  std::vector<Target> owners;
  owners.reserve(output.parts.size());
  for (const SourcePart& part : output.parts) {
    owners.push_back(part.target.empty() ? target : parse_target(part.target));
  }
  const auto is_exact = [&](const Target& owner) {
    return owner.processor == target.processor && settings_agree(owner, target);
  };
  const bool has_exact = std::ranges::any_of(owners, is_exact);
  const auto is_own = [&](const Target& owner) {
    return has_exact ? is_exact(owner)
                     : is_member_of(target, owner) && settings_agree(owner, target);
  };
  const bool has_own = std::ranges::any_of(owners, is_own);
  if (!has_own &&
      std::ranges::count(owners, owners[0].processor, &Target::processor) != std::ssize(owners)) {
    Strings names;
    for (const Target& owner : owners) {
      if (std::ranges::count(names, owner.name()) == 0) {
        names.push_back(owner.name());
      }
    }
    throw Error(CAPS_BAD_INPUT, "the file has no part for {}, only for {}", target.name(),
                join(names, ", "));
  }

  ChosenParts chosen;
  std::vector<SetAside> set_aside = output.set_aside;
  for (size_t index = 0; index < owners.size(); ++index) {
    const SourcePart& part = output.parts[index];
    if (!has_own || is_own(owners[index])) {
      chosen.parts.push_back({&part, has_own ? owners[index] : target});
    } else {
      add_set_aside(set_aside, "the part for " + owners[index].name(), part.lines_before + 1,
                    lines_with_text(part.text));
    }
  }
  std::ranges::sort(set_aside, {}, &SetAside::first_line);
  for (SetAside& each : set_aside) {
    chosen.set_aside.push_back({std::move(each.what), static_cast<int64_t>(each.first_line),
                                static_cast<int64_t>(each.lines)});
  }
  return chosen;
}

api::SourcePlace place_of(std::span<const std::string_view> lines, size_t line,
                          const IncludedLine& included) {
  const bool is_included = !included.file.empty();
  if (!is_included && (line == 0 || line > lines.size())) {
    return {};
  }
  const std::string_view text = is_included ? included.text : lines[line - 1];
  return {line, std::string(trim(text).substr(0, k_longest_echo)), unless_empty(included.file)};
}

void warn_if_lenient(Provider& provider, const Target& target, int wave,
                     const SharedOptions& options, Strings& warnings) {
  if (!target.needs_wave64(wave) || !warnings.empty()) {
    return;
  }
  const Question wave32_only =
      verdict_question(target, wave, "v_cmp_eq_u32 vcc_lo, v0, v1", false, options);
  const auto answer = provider.ask({&wave32_only, 1})[0];
  if (answer.error() == nullptr && Verdict::decode(answer.value()).accepted) {
    warnings.emplace_back("in wave64 this toolchain also accepts wave32 operands and instructions; "
                          "its libLLVM or llvm-mc does not");
  }
}

} // namespace libcaps
