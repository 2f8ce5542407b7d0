#pragma once

#include "engine/provider.hpp"
#include "engine/toolchains.hpp"

#include <functional>

namespace libcaps {

// What one operation runs against. The toolchain is looked for only if the operation needs one.
class Context {
public:
  // An empty name is the default toolchain.
  explicit Context(Toolchains& toolchains, std::string toolchain_name = "")
      : m_toolchains(toolchains), m_name(std::move(toolchain_name)) {}
  Context(Toolchains& toolchains, std::shared_ptr<Provider> provider)
      : m_toolchains(toolchains), m_provider(std::move(provider)) {}

  Provider& provider();
  [[nodiscard]] Toolchains& toolchains() const { return m_toolchains; }

  // Null until the caller gives one, or the operation turns to one.
  [[nodiscard]] Provider* opened_provider() const { return m_provider.get(); }

  // Whether the caller chose the toolchain, or the operation has already turned to one.
  [[nodiscard]] bool has_toolchain() const;

  // Each text may be a list. A family is the members that the toolchain knows, and `all` leaves
  // out the targets that lack a `wave` other than 0.
  // `spellings` gets, for each text, the places in the result of the targets that it stands for.
  using Spellings = ByName<std::vector<size_t>>;
  std::vector<Target> targets(const Strings& lists, int wave = 0, Spellings* spellings = nullptr);

  // The same, but a family is the members that `is_member` lets through.
  using TargetFilter = std::function<bool(const Target&)>;
  std::vector<Target> targets_where(const Strings& lists, const TargetFilter& is_member,
                                    int wave = 0, Spellings* spellings = nullptr);

  Target one_target(const std::string& text, int wave = 0);

  // Refuses a call that asks too much: `count` of `what`, for each of the targets.
  void limit_work(size_t count, std::string_view what, std::span<const Target> targets) const;

  // Notes for the caller that are no part of the answer. perform() adds them to the result.
  Strings warnings;

  // If it is set, it is called often while binaries are read.
  std::function<void(size_t files_read, std::string_view path)> show_progress;

private:
  std::vector<Target> expand(const TargetItem& item, const TargetFilter& is_member, int wave);
  std::vector<Target> members_of(const Family& family, const TargetFilter& is_member);
  std::optional<bool> toolchain_allows(const Target& target, const char* constant);
  bool has_wave(const Target& target, int wave);
  void check_with_toolchain(const Target& target, int wave);

  Toolchains& m_toolchains;
  std::string m_name;
  std::shared_ptr<Provider> m_provider;
};

template <typename Request, typename Answer>
using Query = Partial<Answer> (*)(Context&, const Request&);

// How each interface runs an operation.
template <typename Request, typename Answer>
Partial<Answer> perform(Query<Request, Answer> query, Context& context, const Request& request) {
  Partial<Answer> result = query(context, request);
  result.warnings.insert(result.warnings.end(), context.warnings.begin(), context.warnings.end());
  return result;
}

// The request of an operation's function: RequestOf<run_show> is api::ShowRequest.
template <typename Request, typename Answer> Request request_of(Query<Request, Answer>);
template <auto query> using RequestOf = decltype(request_of(query));

// Calls `use` for each target that has an answer, and adds the errors of the others.
template <typename T, typename Use>
void for_each_answer(std::span<const Target> targets, const std::vector<Result<T>>& answers,
                     Errors& errors, Use use) {
  for (size_t index = 0; index < targets.size(); ++index) {
    if (const Error* error = answers[index].error()) {
      add_error(errors, *error);
    } else {
      use(targets[index], answers[index].value());
    }
  }
}

} // namespace libcaps
