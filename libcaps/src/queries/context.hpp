#pragma once

#include "engine/provider.hpp"
#include "engine/toolchains.hpp"
#include "support/json.hpp"

namespace libcaps {

// What an operation runs against. The toolchain is looked for only if the operation needs one.
class Context {
public:
  Context(Toolchains& toolchains, Reach reach, std::string toolchain_name)
      : m_toolchains(toolchains), m_reach(reach), m_name(std::move(toolchain_name)) {}
  Context(Toolchains& toolchains, std::shared_ptr<Provider> provider)
      : m_toolchains(toolchains), m_provider(std::move(provider)) {}

  Provider& provider();
  [[nodiscard]] std::shared_ptr<Provider> provider_for(const std::string& toolchain_name) const;

  [[nodiscard]] Toolchains& toolchains() const { return m_toolchains; }
  [[nodiscard]] Reach reach() const { return m_reach; }
  [[nodiscard]] bool is_remote() const { return m_reach != Reach::anything; }

  // Each text may be a list. `all` leaves out the targets that lack a `wave` other than 0.
  std::vector<Target> targets(const Strings& lists, int wave = 0);
  Target one_target(const std::string& text);

  // Refuses a call that asks too much: `count` of `what`, for each of the targets.
  void limit_work(size_t count, std::string_view what, std::span<const Target> targets) const;

  // {"toolchain": {"id", "kind", "path", "version"}}, for an operation to add to.
  Json new_result();

private:
  Toolchains& m_toolchains;
  Reach m_reach = Reach::anything;
  std::string m_name;
  std::shared_ptr<Provider> m_provider;
};

Json toolchain_json(const Description& description, const std::string& path);

// Sets result["targets"][name] for each target that has an answer, and adds the others' errors.
template <typename T, typename J, typename Render>
void add_by_target(J& result, std::span<const Target> targets,
                   const std::vector<Result<T>>& answers, Render render) {
  J entries = J::object();
  for (size_t index = 0; index < targets.size(); ++index) {
    if (const Error* error = answers[index].error()) {
      add_error(result, *error);
    } else {
      entries[targets[index].name()] = render(targets[index], answers[index].value());
    }
  }
  result["targets"] = std::move(entries);
}

} // namespace libcaps
