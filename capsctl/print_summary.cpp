#include "print_summary.hpp"

#include "catalogue/products.hpp"
#include "catalogue/target.hpp"
#include "output.hpp"
#include "shown.hpp"
#include <set>

namespace capsctl {
namespace {

constexpr size_t k_most_in_detail = 2;
constexpr size_t k_widest_text = 68; // with its label, a line fits in 80 columns

// What is said of one GPU. Each part is "?" where a constant is not known.
class Summary {
public:
  Summary(const api::ShowResult& result, const std::string& name)
      : m_target(parse_target(name)), m_hardware(result.targets.at(name).hardware) {}

  [[nodiscard]] std::string products(size_t width) const {
    if (m_target.entry == nullptr || !m_target.entry->members.empty()) {
      return m_target.entry == nullptr ? "?" : "a generic target";
    }
    std::string text;
    std::string_view brand;
    for (std::string_view product : products_of(*m_target.entry)) {
      // "Instinct MI300A, MI300X" says the brand once.
      const std::string_view own = product.substr(0, product.find(' ') + 1);
      product.remove_prefix(std::exchange(brand, own) == own ? own.size() : 0);
      if (text.size() + product.size() + 7 > width) {
        return text + ", ...";
      }
      text.append(text.empty() ? "" : ", ").append(product);
    }
    return text.empty() ? "-" : text;
  }

  [[nodiscard]] std::string family() const {
    const auto cdna = value("cdnaGeneration");
    const auto rdna = value("rdnaGeneration");
    if (!cdna || !rdna) {
      return "?";
    }
    if (cdna > 0 || rdna > 0) {
      return cdna > 0 ? "CDNA " + shown(cdna) : "RDNA " + shown(rdna);
    }
    const auto version = processor_version(m_target.processor);
    if (version && (*version)[0] < 10) {
      return fmt::format("GCN (GFX{})", (*version)[0]);
    }
    return version ? fmt::format("GFX{}.{}", (*version)[0], (*version)[1]) : "?";
  }

  [[nodiscard]] std::string waves() const {
    return value("hasWave32") == 1 && value("hasWave64") == 1 ? "32 or 64"
                                                              : text("defaultWaveSize");
  }

  [[nodiscard]] std::string registers() const {
    const std::string agprs =
        value("addressableAgprs") > 0 ? text("addressableAgprs") + " AGPRs, " : "";
    return fmt::format("{} VGPRs, {}{} SGPRs a wave; {} VGPRs a SIMD", text("addressableVgprs"),
                       agprs, text("addressableSgprs"),
                       text(value("hasWave32") == 1 ? "vgprsPerSimdWave32" : "vgprsPerSimdWave64"));
  }

  [[nodiscard]] std::string lds() const {
    const auto bytes = value("ldsBytesPerWorkgroup");
    return bytes ? shown_bytes(bytes) : "?";
  }

  [[nodiscard]] std::string matrix(bool with_types) const {
    if (m_target.entry == nullptr || !m_target.entry->matrix_is_known) {
      return "?";
    }
    const auto rows =
        k_matrix_rows.subspan(m_target.entry->matrix.start, m_target.entry->matrix.count);
    if (rows.empty()) {
      return "none";
    }
    const bool is_mfma = contains(rows[0].mnemonic.view(), "mfma");
    std::set<std::string_view> types;
    for (const MatrixRow& row : rows) {
      types.insert(row.a_type.view());
    }
    return (is_mfma ? "MFMA" : "WMMA") + (with_types ? " in " + join(types, ", ") : "");
  }

  [[nodiscard]] std::string atomics() const {
    const auto types = [this](std::initializer_list<std::pair<const char*, const char*>> keys) {
      Strings names;
      for (const auto& [key, type] : keys) {
        if (value(key) != 0) {
          names.push_back(type + std::string(value(key) ? "" : "?"));
        }
      }
      return names.empty() ? "none" : join(names, ", ");
    };
    return fmt::format("add: {}; min and max: {}",
                       types({{"hasAtomicAddF32", "f32"},
                              {"hasAtomicAddF64", "f64"},
                              {"hasAtomicPkAddF16", "2 x f16"},
                              {"hasAtomicPkAddBf16", "2 x bf16"}}),
                       types({{"hasAtomicMinMaxF32", "f32"}, {"hasAtomicMinMaxF64", "f64"}}));
  }

  [[nodiscard]] std::string text(std::string_view key) const {
    return value(key) ? shown(value(key)) : "?";
  }

private:
  [[nodiscard]] std::optional<int64_t> value(std::string_view key) const {
    const auto found = m_hardware.find(key_named(key).name());
    return found == m_hardware.end() ? std::nullopt : std::optional(found->second);
  }

  Target m_target;
  const ByName<int64_t>& m_hardware;
};

void print_in_detail(const std::string& name, const Summary& gpu) {
  print_line("{:11}{}", name + " ", gpu.products(k_widest_text));
  print_line("  family    {}", gpu.family());
  print_line("  waves     {} lanes; up to {} waves a SIMD", gpu.waves(), gpu.text("wavesPerSimd"));
  print_line("  registers {}", gpu.registers());
  print_line("  LDS       {} a workgroup, in {} banks", gpu.lds(), gpu.text("ldsBanks"));
  print_line("  matrix    {}", gpu.matrix(true));
  print_line("  atomics   {}", gpu.atomics());
  print("\n");
}

} // namespace

void print_summary(const api::ShowResult& result) {
  Table table({"TARGET", "FAMILY", "WAVE", ">LDS", "MATRIX", "PRODUCTS"});
  for (const std::string& name : targets_in_order(result.targets)) {
    const Summary gpu(result, name);
    if (result.targets.size() <= k_most_in_detail) {
      print_in_detail(name, gpu);
    } else {
      table.add_row(
          {name, gpu.family(), gpu.waves(), gpu.lds(), gpu.matrix(false), gpu.products(30)});
    }
  }
  table.print();
  print_line("Answers from {}", shown(result.toolchain));
  for (const auto& [target, keys] : result.derived) {
    print_line("The catalogue lacks constants of {}, so some are this toolchain's.", target);
  }
  print_line("--all shows every key, and --keys PATTERN some of them.");
}

} // namespace capsctl
