#include "catalogue/spellings.hpp"
#include "queries/operations.hpp"

#include <algorithm>
#include <deque>
#include <nlohmann/json.hpp>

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
  std::vector<std::string_view> names;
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
    names.push_back(type.name);
  }
  throw Error(CAPS_BAD_INPUT, "{} is not a data type; they are {}", quote(dtype),
              join(names, ", "));
}

// A target's instructions, while the spellings of their examples are on trial.
class MatrixList {
public:
  // Adds its questions to those of other targets, so that they are asked together.
  MatrixList(const Target& target, std::vector<Question>& questions)
      : m_target(target), m_first(questions.size()) {
    const std::string_view document = catalogue_document("matrix/" + target.processor);
    m_list = parse_json(document.empty() ? "[]" : document, "the matrix instructions");
    for (Json& instruction : m_list) {
      for (const auto& [wave, example] : instruction["examples"].items()) {
        Strings lines = other_spellings(example.get<std::string>(), target, &target);
        lines.insert(lines.begin(), example.get<std::string>());
        example = nullptr;
        for (const std::string& line : lines) {
          questions.push_back(verdict_question(target, wave == "wave64" ? 64 : 32, line));
          m_examples.push_back(&example);
        }
      }
    }
    // So that a target with none is still checked against the toolchain.
    questions.push_back(verdict_question(target, 0, "s_nop 0"));
  }

  Result<Json> finish(std::span<const Question> questions,
                      std::span<const Result<std::string>> answers) {
    for (const auto& answer : answers.subspan(m_first, m_examples.size() + 1)) {
      if (const Error* error = answer.error()) {
        return *error;
      }
    }
    if (m_target.entry == nullptr) {
      return Error(CAPS_NOT_KNOWN, "the catalogue does not cover {}", m_target.processor);
    }
    size_t index = m_first;
    for (Json* example : m_examples) {
      if (example->is_null() && Verdict::decode(answers[index].value()).accepted) {
        *example = questions[index].text;
      }
      ++index;
    }
    for (Json& instruction : m_list) {
      instruction["example"] =
          instruction["examples"][fmt::format("wave{}", m_target.default_wave())];
    }
    return std::move(m_list);
  }

private:
  const Target& m_target;
  size_t m_first;
  Json m_list;
  std::vector<Json*> m_examples; // for each question, the example that its line may become
};

} // namespace

std::vector<Result<Json>> matrix_instructions(Provider& provider, std::span<const Target> targets) {
  std::vector<Question> questions;
  std::deque<MatrixList> lists;
  for (const Target& target : targets) {
    lists.emplace_back(target, questions);
  }
  const auto answers = provider.ask(questions);
  std::vector<Result<Json>> results;
  results.reserve(lists.size());
  for (MatrixList& list : lists) {
    results.push_back(list.finish(questions, answers));
  }
  return results;
}

Json operations::matrix(Context& context, const Arguments& arguments) {
  const bool filters = arguments.has("dtype");
  const auto types =
      filters ? input_types(arguments.text("dtype")) : std::vector<std::string_view>();
  const std::vector<Target> named = context.targets(arguments.with("targets").texts("targets"));
  const auto lists = matrix_instructions(context.provider(), named);
  Json result = context.new_result();
  add_by_target(result, named, lists, [&](const Target&, const Json& all) {
    Json kept = Json::array();
    std::ranges::copy_if(all, std::back_inserter(kept), [&](const Json& instruction) {
      return !filters || std::ranges::count(types, instruction["aType"].get<std::string>()) > 0 ||
             std::ranges::count(types, instruction["bType"].get<std::string>()) > 0;
    });
    return kept;
  });
  return result;
}

} // namespace libcaps
