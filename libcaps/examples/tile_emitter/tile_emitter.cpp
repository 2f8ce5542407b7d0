// Emits the multiply block of a GEMM kernel: one matrix instruction for each tile of a grid.
//
// usage: tile-emitter TARGET M N [DTYPE]
#include <algorithm>
#include <caps/caps.hpp>
#include <charconv>
#include <iostream>
#include <tuple>

namespace {

using caps::results::MatrixInstruction;

struct Tile {
  int a;
  int b;
};

// Sweeps the longer side and turns back at each step along the other, so that each instruction
// shares exactly one operand with the one before it.
std::vector<Tile> zigzag(int rows, int columns) {
  const bool sweeps_a = rows >= columns;
  const int length = std::max(rows, columns);
  std::vector<Tile> order;
  for (int step = 0; step < std::min(rows, columns); ++step) {
    for (int position = 0; position < length; ++position) {
      const int along = step % 2 == 0 ? position : length - 1 - position;
      order.push_back(sweeps_a ? Tile{along, step} : Tile{step, along});
    }
  }
  return order;
}

// A plain dense one with 32-bit or wider sums: the smallest tile, then the deepest.
MatrixInstruction choose_instruction(const std::vector<MatrixInstruction>& all,
                                     const std::string& complaint) {
  const auto rank = [](const MatrixInstruction& item) {
    const bool is_usable = item.example && !item.sparse && !item.scaled && item.blocks == 1 &&
                           item.d_type.find("16") == std::string::npos;
    return std::tuple(!is_usable, item.m * item.n, -item.k);
  };
  const auto best = std::min_element(
      all.begin(), all.end(), [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
  if (best == all.end() || std::get<0>(rank(*best))) {
    throw std::invalid_argument(complaint);
  }
  return *best;
}

// Equal operands, side by side in one register file.
struct Bank {
  std::string file;
  int64_t first;
  int64_t width;
  int64_t count;

  [[nodiscard]] int64_t end() const { return first + (width * count); }

  [[nodiscard]] std::string operand(int64_t index) const {
    const int64_t start = first + (width * index);
    return width == 1
               ? file + std::to_string(start)
               : file + "[" + std::to_string(start) + ":" + std::to_string(start + width - 1) + "]";
  }
};

void require_room(const char* kind, int64_t needed, int64_t budget) {
  if (needed > budget) {
    throw std::invalid_argument("the grid needs " + std::to_string(needed) + " " + kind +
                                ", and the register budget is " + std::to_string(budget));
  }
}

void emit(const std::string& name, int rows, int columns, const std::string& dtype) {
  const caps::Toolchain toolchain;
  const caps::Target target = toolchain.target(name);
  const auto matrix = toolchain.matrix_instructions(target.name(), dtype).value();
  const MatrixInstruction instruction = choose_instruction(
      matrix.targets.at(target.name()), target.name() + " has no matrix instruction for " + dtype);
  const int wave = target["hasWave32"] != 0 ? 32 : 64;
  const auto& widths = instruction.registers.at("wave" + std::to_string(wave));

  const auto aligned = [unit = instruction.register_alignment](int64_t number) {
    return (number + unit - 1) / unit * unit;
  };
  const Bank a{"v", 0, widths.at("a"), rows};
  const Bank b{"v", aligned(a.end()), widths.at("b"), columns};
  const bool uses_agprs = instruction.accumulator_file == "a";
  const Bank sums{uses_agprs ? "a" : "v", uses_agprs ? 0 : aligned(b.end()), widths.at("d"),
                  int64_t{rows} * columns};
  const int64_t vgprs = uses_agprs ? b.end() : sums.end();
  const int64_t agprs = uses_agprs ? sums.end() : 0;
  // An operand names 256 registers at most; more take s_set_vgpr_msb, which this does not emit.
  require_room("VGPRs", vgprs, std::min<int64_t>(target["addressableVgprs"], 256));
  require_room("AGPRs", agprs, target["addressableAgprs"]);
  const caps::Occupancy occupancy = caps::occupancy(
      target.name(), {static_cast<uint32_t>(vgprs), static_cast<uint32_t>(agprs), 0, 0, 0, 0});

  // The example has the name as this toolchain spells it.
  const std::string example = instruction.example.value_or("");
  const std::string mnemonic = example.substr(0, example.find(' '));
  std::cout << "; " << target.name() << ", wave" << wave << ": " << vgprs << " VGPRs, " << agprs
            << " AGPRs, " << occupancy.waves_per_simd << " waves per SIMD\n";
  for (const Tile& tile : zigzag(rows, columns)) {
    const std::string sum = sums.operand((int64_t{tile.a} * columns) + tile.b);
    std::cout << mnemonic << " " << sum << ", " << a.operand(tile.a) << ", " << b.operand(tile.b)
              << ", " << sum << " ; tile " << tile.a << " " << tile.b << "\n";
  }
}

int side_of(const std::string& text) {
  int side = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, side).ptr != end || side < 1 || side > 1024) {
    throw std::invalid_argument("a side of the grid is from 1 to 1024 tiles, not '" + text + "'");
  }
  return side;
}

} // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 4 && argc != 5) {
      throw std::invalid_argument("usage: tile-emitter TARGET M N [DTYPE]");
    }
    emit(argv[1], side_of(argv[2]), side_of(argv[3]), argc == 5 ? argv[4] : "f16");
    return 0;
  } catch (const caps::Error& error) {
    std::cerr << "tile-emitter: " << error.what() << "\n";
    return error.status() == CAPS_BAD_INPUT ? 2 : 3;
  } catch (const std::exception& error) {
    std::cerr << "tile-emitter: " << error.what() << "\n";
    return 2;
  }
}
