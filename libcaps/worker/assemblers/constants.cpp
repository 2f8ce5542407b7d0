// The assembler shows which registers exist. The code generator shows the sizes of the register
// files and of the LDS, in what it reports about kernels that use ever more of them.
#include "assemblers/constants.hpp"

#include "assemblers/checker.hpp"
#include "assemblers/limits.hpp"
#include "assemblers/object.hpp"

#include <algorithm>

namespace libcaps {
namespace {

constexpr int k_vgprs_in_an_operand = 256;
constexpr int k_largest_register_file = 8192;

// Fields of an object's e_flags from code object version 4 on, as LLVM's AMDGPUUsage gives them.
// Each is 0 where the processor is unknown or lacks the feature.
constexpr uint32_t k_processor_flags = 0xff;
constexpr uint32_t k_xnack_flags = 0x300;
constexpr uint32_t k_sramecc_flags = 0xc00;
constexpr int k_abi_of_version_4 = 2;

using Numbers = std::vector<int64_t>;

// The number after each occurrence of the label.
Numbers numbers_after(std::string_view text, std::string_view label) {
  Numbers numbers;
  for (size_t at = text.find(label); at != std::string_view::npos; at = text.find(label)) {
    text.remove_prefix(at + label.size());
    if (const auto number = parse_number(text.substr(0, text.find_first_not_of("0123456789")))) {
      numbers.push_back(static_cast<int64_t>(*number));
    }
  }
  return numbers;
}

bool all_equal(const Numbers& numbers, int64_t value) {
  return std::ranges::count(numbers, value) == std::ssize(numbers);
}

// A kernel that uses the given numbers of registers. Its workgroup is a single wave, so that
// barriers cannot limit its occupancy.
std::string kernel_using(int vgprs, int sgprs, std::string_view attributes = "") {
  return fmt::format(R"(
define amdgpu_kernel void @v{}s{}() "amdgpu-flat-work-group-size"="1,1" {} {{
  call void asm sideeffect "", "~{{v{}}},~{{s{}}}"()
  ret void
}})",
                     vgprs, sgprs, attributes, vgprs - 1, sgprs - 1);
}

// What the code generator reported, with one entry for each kernel.
struct KernelReports {
  Numbers vgprs;
  Numbers sgprs;
  Numbers occupancies;
  Numbers wave_sizes;
};

bool has_fixed_sgprs(const KernelReports& kernels) {
  return all_equal(kernels.sgprs, kernels.sgprs[0]);
}

// Whether a register file of this size and granule explains the occupancy of every kernel. The
// first kernel is the smallest.
bool explains(int file, int granule, const Numbers& registers, const Numbers& occupancies) {
  const int64_t most_waves = occupancies.front();
  return std::ranges::equal(registers, occupancies, [&](int64_t used, int64_t occupancy) {
    const int64_t blocks = std::max<int64_t>((used + granule - 1) / granule, 1);
    return occupancy == std::min(most_waves, file / (blocks * granule));
  });
}

class ConstantFinder {
public:
  ConstantFinder(Assembler& assembler, const Description& toolchain, const std::string& processor)
      : m_assembler(assembler), m_toolchain(toolchain),
        m_mode{{.processor = processor}, false, toolchain.triple_form} {}

  Constants find() {
    read_object_flags();
    const int default_wave = ask_assembler();
    if (default_wave != 0 && ask_workgroup_limits()) {
      ask_register_files(default_wave);
    }
    return std::move(m_constants);
  }

private:
  // A generic target stands for chips that may differ in these sizes, and LLVM gives the smallest.
  [[nodiscard]] bool is_generic() const { return libcaps::is_generic(m_mode.target); }

  [[nodiscard]] bool is_before_gfx11() const {
    return precedes(m_mode.target.processor, "gfx11-generic");
  }

  void read_object_flags() {
    const ToolResult result = m_assembler.assemble(m_mode, "s_nop 0\n");
    const ObjectFile object(result.output);
    // libLLVM only warns about a processor that it does not know, and then assumes another.
    if (!result.succeeded || (object.flags & k_processor_flags) == 0) {
      throw Error(CAPS_TOOLCHAIN_FAILED, "made no object for {}{}", m_mode.target.processor,
                  result.quoted_log());
    }
    for (const auto& [name, mask] :
         {std::pair("xnack", k_xnack_flags), std::pair("sramecc", k_sramecc_flags)}) {
      // From gfx11 on, the back end may set these flags for a feature that clang refuses.
      const bool is_set = (object.flags & mask) != 0;
      if (object.abi_version >= k_abi_of_version_4 && (!is_set || is_before_gfx11())) {
        m_constants[name] = is_set;
      }
    }
  }

  // Returns the default wave size, or 0 if the assembler does not show it.
  int ask_assembler() {
    const auto limits = measure_limits(m_assembler, m_mode);
    if (const int sgprs = limits.at("sgprs"); sgprs != 0 && sgprs < 128) {
      m_constants["addressableSgprs"] = sgprs;
    }
    if (limits.at("vgprs") == k_vgprs_in_an_operand) {
      // s_set_vgpr_msb gives each operand two more bits.
      m_constants["addressableVgprs"] = k_vgprs_in_an_operand * (limits.at("vgprMsb") != 0 ? 4 : 1);
    }
    if (limits.at("evenTuples") != 0) {
      m_constants["vgprTupleAlignment"] = limits.at("oddTuples") != 0 ? 1 : 2;
    }
    if (const int agprs = limits.at("agprs"); agprs == 0 || agprs == k_vgprs_in_an_operand) {
      m_constants["addressableAgprs"] = agprs;
      // Where the two kinds share a file, a kernel must say at which register its AGPRs start.
      const bool shared = agprs != 0 && takes_descriptor(".amdhsa_accum_offset 4");
      if (agprs == 0 || shared != takes_descriptor("")) {
        m_constants["agprsShareVgprFile"] = shared;
      }
    }
    if (limits.at("wave32") == limits.at("wave64")) {
      return 0;
    }
    m_constants["hasWave32"] = limits.at("wave32");
    m_constants["defaultWaveSize"] = limits.at("wave32") != 0 ? 32 : 64;
    if (limits.at("wave32") != 0) {
      return 32;
    }
    m_constants["hasWave64"] = 1;
    mark_absent(32);
    return 64;
  }

  bool takes_descriptor(std::string_view directive) {
    const std::string source = fmt::format(".amdhsa_kernel k\n.amdhsa_next_free_vgpr 8\n"
                                           ".amdhsa_next_free_sgpr 8\n{}\n.end_amdhsa_kernel",
                                           directive);
    return Checker(m_assembler, m_mode).check_source(source, false).accepted;
  }

  // Returns false if the toolchain has no code generator.
  bool ask_workgroup_limits() {
    const auto plain = compile("define amdgpu_kernel void @plain() { ret void }");
    if (!plain) {
      return false;
    }
    if (const Numbers sizes = numbers_after(plain->output, ".max_flat_workgroup_size: ");
        plain->succeeded && sizes.size() == 1) {
      m_constants["maxWorkgroupSize"] = sizes[0];
    }
    const auto too_large = is_generic() ? std::nullopt : compile(R"(
@lds = addrspace(3) global [4194304 x i8] undef
define amdgpu_kernel void @too_large() {
  store volatile i8 0, ptr addrspace(3) @lds
  ret void
})");
    const Numbers limits =
        numbers_after(too_large ? too_large->log : "", "local memory (4194304) exceeds limit (");
    if (!limits.empty()) {
      m_constants["ldsBytesPerWorkgroup"] = limits[0];
    }
    return true;
  }

  void ask_register_files(int default_wave) {
    const KernelReports kernels = sweep_vgprs("");
    if (kernels.vgprs.size() != k_vgprs_in_an_operand ||
        !all_equal(kernels.wave_sizes, default_wave)) {
      throw Error(CAPS_TOOLCHAIN_FAILED, "did not report the occupancy of wave{} kernels for {}",
                  default_wave, m_mode.target.processor);
    }
    fit_vgpr_file(kernels, default_wave);
    ask_sgpr_file(kernels);
    if (default_wave == 64) {
      return;
    }
    // The code generator drops each function that asks for a wave size that the processor lacks.
    const KernelReports wide =
        sweep_vgprs(R"("target-features"="-wavefrontsize32,+wavefrontsize64")");
    if (wide.wave_sizes.empty()) {
      m_constants["hasWave64"] = 0;
      mark_absent(64);
    } else if (wide.vgprs.size() == k_vgprs_in_an_operand && all_equal(wide.wave_sizes, 64)) {
      m_constants["hasWave64"] = 1;
      fit_vgpr_file(wide, 64);
    }
  }

  // The kernels also differ in their SGPRs, though each uses too few for those to limit it.
  KernelReports sweep_vgprs(std::string_view attributes) {
    std::string module;
    for (int vgprs = 1; vgprs <= k_vgprs_in_an_operand; ++vgprs) {
      module += kernel_using(vgprs, 1 + (vgprs / 8), attributes);
    }
    return compile_kernels(module);
  }

  // Tries every granule with every file of a round size, and takes a fit only if there is no other.
  void fit_vgpr_file(const KernelReports& kernels, int wave) {
    std::vector<std::pair<int, int>> fits;
    for (int granule = 1; granule <= 64; ++granule) {
      for (int file = 64; file <= k_largest_register_file; file += 64) {
        if (file % granule == 0 && explains(file, granule, kernels.vgprs, kernels.occupancies)) {
          fits.emplace_back(file, granule);
        }
      }
    }
    if (fits.size() != 1) {
      return;
    }
    if (!has_fixed_sgprs(kernels)) { // those would limit even the smallest kernel
      m_constants.emplace("wavesPerSimd", kernels.occupancies.front());
    }
    // LLVM learnt which chips from gfx11 on have a larger file only by version 19, which also
    // brought the generic targets. comgr may hide its LLVM's version, but not its targets.
    const bool may_be_too_small = !is_before_gfx11() && !m_toolchain.knows("gfx11-generic");
    if (!is_generic() && !may_be_too_small) {
      m_constants[fmt::format("vgprsPerSimdWave{}", wave)] = fits[0].first;
      m_constants[fmt::format("vgprGranuleWave{}", wave)] = fits[0].second;
    }
  }

  void ask_sgpr_file(const KernelReports& small_kernels) {
    const bool is_fixed = has_fixed_sgprs(small_kernels);
    m_constants["fixedSgprs"] = is_fixed ? small_kernels.sgprs[0] : 0;
    const auto addressable = m_constants.find("addressableSgprs");
    if (is_fixed || addressable == m_constants.end()) {
      return;
    }
    std::string module;
    for (int sgprs = 1; sgprs <= addressable->second; ++sgprs) {
      module += kernel_using(1, sgprs);
    }
    const KernelReports kernels = compile_kernels(module);
    if (std::ssize(kernels.sgprs) != addressable->second) {
      return;
    }
    if (all_equal(kernels.occupancies, kernels.occupancies[0])) {
      m_constants["sgprsPerSimd"] = std::nullopt;
      return;
    }
    Numbers fits;
    for (int file = 16; file <= k_largest_register_file; file += 16) {
      if (explains(file, 1, kernels.sgprs, kernels.occupancies)) {
        fits.push_back(file);
      }
    }
    if (fits.size() == 1) {
      m_constants["sgprsPerSimd"] = fits[0];
    }
  }

  void mark_absent(int wave) {
    m_constants[fmt::format("vgprsPerSimdWave{}", wave)] = std::nullopt;
    m_constants[fmt::format("vgprGranuleWave{}", wave)] = std::nullopt;
  }

  KernelReports compile_kernels(const std::string& module) {
    const ToolResult result = compile(module).value_or(ToolResult());
    const std::string& text = result.output;
    KernelReports kernels{numbers_after(text, "; NumVgprs: "), numbers_after(text, "NumSgprs: "),
                          numbers_after(text, "; Occupancy: "),
                          numbers_after(text, ".wavefront_size: ")};
    const size_t count = kernels.wave_sizes.size();
    // The metadata comes last, so its end shows that no kernel was cut off.
    if (!result.succeeded || !contains(text, ".end_amdgpu_metadata") ||
        kernels.vgprs.size() != count || kernels.sgprs.size() != count ||
        kernels.occupancies.size() != count) {
      throw Error(CAPS_TOOLCHAIN_FAILED, "did not report on the kernels that it compiled for {}{}",
                  m_mode.target.processor, result.quoted_log());
    }
    return kernels;
  }

  std::optional<ToolResult> compile(const std::string& module) {
    // A generic target is a fatal error below code object version 6, which LLVM 19 does not default
    // to.
    constexpr std::string_view version_6 = R"(
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 600})";
    return m_assembler.compile(m_mode,
                               fmt::format("target triple = \"{}\"\n{}{}\n", m_mode.triple(),
                                           module, is_generic() ? version_6 : ""));
  }

  Assembler& m_assembler;
  const Description& m_toolchain;
  Mode m_mode;
  Constants m_constants;
};

} // namespace

Constants derive_constants(Assembler& assembler, const Description& toolchain,
                           const std::string& processor) {
  return ConstantFinder(assembler, toolchain, processor).find();
}

} // namespace libcaps
