// A host that builds as LLVM does, with -fno-exceptions -fno-rtti. It prints each outcome, and then
// each typed result as JSON.
//
// usage: no-exceptions SYSROOT
#include <caps/caps.hpp>
#include <iostream>

namespace {

struct Writer {
  void operator()(caps::Value& value) { std::cout << value.json(); }
  void operator()(int64_t& number) { std::cout << number; }
  void operator()(bool& flag) { std::cout << std::boolalpha << flag; }
  void operator()(std::string& text) { std::cout << caps::detail::json_of(text); }

  void operator()(caps::Answer& answer) {
    const char* flag = answer == caps::Answer::yes ? "true" : "false";
    std::cout << (answer == caps::Answer::not_known ? "null" : flag);
  }

  template <typename T> void operator()(std::optional<T>& value) {
    if (value) {
      (*this)(*value);
    } else {
      std::cout << "null";
    }
  }

  template <typename T> void operator()(std::vector<T>& items) {
    std::cout << "[";
    for (T& item : items) {
      std::cout << (&item == items.data() ? "" : ",");
      (*this)(item);
    }
    std::cout << "]";
  }

  template <typename T> void operator()(std::map<std::string, T>& items) {
    write_object([&](auto write) {
      for (auto& [name, item] : items) {
        write(name, item);
      }
    });
  }

  template <typename T> void operator()(T& record) {
    write_object([&](auto write) { record.for_each_member(write); });
  }

  template <typename ForEach> void write_object(ForEach for_each) {
    const char* separator = "";
    std::cout << "{";
    for_each([&](const std::string& name, auto& member) {
      std::cout << std::exchange(separator, ",") << caps::detail::json_of(name) << ":";
      (*this)(member);
    });
    std::cout << "}";
  }
};

template <typename T> void print(const caps::Result<T>& result) {
  std::optional<T> answered = result.partial();
  std::cout << caps_status_name(result.status()) << " ";
  Writer()(answered);
  std::cout << "\n";
}

} // namespace

int main(int argc, char** argv) {
  const caps::Result<caps::Toolchain> toolchain = caps::Toolchain::open();
  if (argc != 2 || !toolchain.ok()) {
    std::cerr << toolchain.message() << "\n";
    return 3;
  }
  const caps::Target target = *toolchain->find_target("gfx1250");
  print(target.get("HasWMMA"));
  print(target.get("MaxVmcnt"));
  print(toolchain->accepts("gfx942", "v_bogus"));
  print(toolchain->accepts("gfx940", "s_nop 0"));
  print((*toolchain->run("Targets", R"({"targets": "MI300X"})"))["targets"][0].as<std::string>());
  print(caps::Value().as<int64_t>());

  print(toolchain->verdicts("gfx942,gfx940", {"s_nop 0", "v_bogus"}, 0, CAPS_VERIFY));
  print(toolchain->existence("gfx942,gfx1100", "v_fmac_f16 s_nop"));
  print(toolchain->matrix_instructions("gfx942,gfx1201"));
  print(caps::find_devices(argv[1]));
  print(caps::format_devices("gres", argv[1]));
  return caps::find_occupancy("gfx942", {999, 0, 0, 0, 0, 0}).status() == CAPS_BAD_INPUT ? 0 : 1;
}
