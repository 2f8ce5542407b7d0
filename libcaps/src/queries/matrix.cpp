#include "queries/matrix.hpp"

#include "catalogue/spellings.hpp"
#include "queries.hpp"
#include "support/lists.hpp"

#include <algorithm>
#include <deque>

namespace libcaps {
namespace {

// What --dtype takes, and the input types that each stands for.
constexpr auto k_data_types = std::to_array<Named>({
    {"f64", "f64"},
    {"f32", "f32"},
    {"xf32", "xf32"},
    {"f16", "f16"},
    {"bf16", "bf16"},
    {"f8", "fp8 bf8 fp8_fnuz bf8_fnuz f8f6f4"},
    {"fp8", "fp8 fp8_fnuz f8f6f4"},
    {"bf8", "bf8 bf8_fnuz f8f6f4"},
    {"f6", "f8f6f4"},
    {"bf6", "f8f6f4"},
    {"f4", "f4 f8f6f4"},
    {"i8", "i8 iu8"},
    {"i4", "iu4"},
});

std::vector<std::string_view> input_types(const std::string& dtype) {
  std::string wanted = lower(dtype);
  // fp16, int8 and iu8 are the same types under other names.
  for (const auto& [longer, shorter] : {std::pair("fp", "f"), {"int", "i"}, {"iu", "i"}}) {
    if (wanted.starts_with(longer) && wanted != "fp8") {
      wanted.replace(0, std::string_view(longer).size(), shorter);
    }
  }
  for (const Named& type : k_data_types) {
    if (type.name == wanted) {
      return split(type.text, " ");
    }
  }
  throw Error(CAPS_BAD_INPUT, "{} is not a data type; they are {}", quote(dtype),
              join(transformed(k_data_types, &Named::name), ", "));
}

api::MatrixInstruction described(const MatrixRow& row) {
  api::MatrixInstruction instruction{.mnemonic = std::string(row.mnemonic.view()),
                                     .m = row.m,
                                     .n = row.n,
                                     .k = row.k,
                                     .blocks = row.blocks,
                                     .a_type = std::string(row.a_type.view()),
                                     .b_type = std::string(row.b_type.view()),
                                     .c_type = std::string(row.c_type.view()),
                                     .d_type = std::string(row.d_type.view()),
                                     .sparse = row.sparse,
                                     .scaled = row.scaled,
                                     .cycles = row.cycles != 0 ? std::optional<int64_t>(row.cycles)
                                                               : std::nullopt,
                                     .accumulator_file = std::string(row.accumulator_file.view()),
                                     .register_alignment = row.register_alignment};
  for (const auto& [wave, form] : {std::pair("wave32", row.wave32), {"wave64", row.wave64}}) {
    if (form.example.size == 0) {
      continue;
    }
    const auto& [a, b, c, d, index, scale] = form.registers;
    auto& registers = instruction.registers[wave] = {{"a", a}, {"b", b},         {"c", c},
                                                     {"d", d}, {"index", index}, {"scale", scale}};
    std::erase_if(registers, [](const auto& operand) { return operand.second == 0; });
    instruction.examples[wave] = form.example.view();
  }
  return instruction;
}

// A target's instructions, while the spellings of their examples are on trial.
class MatrixList {
public:
  // Adds its questions to those of other targets, so that they are asked together.
  MatrixList(const Target& target, std::vector<Question>& questions)
      : m_target(target), m_first(questions.size()) {
    const RowRange rows = target.entry != nullptr ? target.entry->matrix : RowRange{};
    m_list = transformed(k_matrix_rows.subspan(rows.start, rows.count), described);
    for (api::MatrixInstruction& instruction : m_list) {
      for (auto& [wave, example] : instruction.examples) {
        const std::string usual = std::exchange(example, std::nullopt).value_or("");
        Strings lines = other_spellings(usual, target, &target);
        lines.insert(lines.begin(), usual);
        for (const std::string& line : lines) {
          questions.push_back(verdict_question(target, wave == "wave64" ? 64 : 32, line));
          m_examples.push_back(&example);
        }
      }
    }
    // So that a target with none is still checked against the toolchain.
    questions.push_back(verdict_question(target, 0, "s_nop 0"));
  }

  Result<MatrixInstructions> finish(std::span<const Question> questions,
                                    std::span<const Result<std::string>> answers) {
    for (const auto& answer : answers.subspan(m_first, m_examples.size() + 1)) {
      if (const Error* error = answer.error()) {
        return *error;
      }
    }
    if (m_target.entry == nullptr || !m_target.entry->matrix_is_known) {
      return Error(
          CAPS_NOT_KNOWN,
          "the matrix instructions of {0} are not known; `capsctl isa {0} 'v_wmma*' 'v_mfma*'` "
          "lists those that the toolchain has so far",
          m_target.processor);
    }
    size_t index = m_first;
    for (std::optional<std::string>* example : m_examples) {
      if (!*example && Verdict::decode(answers[index].value()).accepted) {
        *example = questions[index].text;
      }
      ++index;
    }
    for (api::MatrixInstruction& instruction : m_list) {
      instruction.example = instruction.examples[fmt::format("wave{}", m_target.default_wave())];
    }
    return std::move(m_list);
  }

private:
  const Target& m_target;
  size_t m_first;
  MatrixInstructions m_list;
  // For each question, the example that its line may become.
  std::vector<std::optional<std::string>*> m_examples;
};

} // namespace

std::vector<Result<MatrixInstructions>> matrix_instructions(Provider& provider,
                                                            std::span<const Target> targets) {
  std::vector<Question> questions;
  std::deque<MatrixList> lists;
  for (const Target& target : targets) {
    lists.emplace_back(target, questions);
  }
  const auto answers = provider.ask(questions);
  std::vector<Result<MatrixInstructions>> results;
  results.reserve(lists.size());
  for (MatrixList& list : lists) {
    results.push_back(list.finish(questions, answers));
  }
  return results;
}

Partial<api::MatrixResult> run_matrix(Context& context, const api::MatrixRequest& request) {
  const auto types = request.dtype ? input_types(*request.dtype) : std::vector<std::string_view>();
  const auto is_wanted = [&](const api::MatrixInstruction& instruction) {
    return !request.dtype || std::ranges::count(types, instruction.a_type) > 0 ||
           std::ranges::count(types, instruction.b_type) > 0;
  };
  const std::vector<Target> targets = context.targets(request.targets);
  Partial<api::MatrixResult> result{{{context.provider().identity()}}};
  for_each_answer(targets, matrix_instructions(context.provider(), targets), result.errors,
                  [&](const Target& target, const MatrixInstructions& all) {
                    auto& listed = result.value.targets[target.name()];
                    std::ranges::copy_if(all, std::back_inserter(listed), is_wanted);
                  });
  return result;
}

} // namespace libcaps
