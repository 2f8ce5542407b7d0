#include "command_line.hpp"
#include "fleet/redis_settings.hpp"
#include "output.hpp"
#include "support/stall.hpp"

int main(int argc, char** argv) {
  using namespace capsctl;
  try {
    const FileTimeLimit file_limit;
    Strings words(argv + 1, argv + argc);
    hide_urls(words);
    const Command& command = take_command(words);
    command.run(command, std::move(words));
  } catch (const Error& error) {
    tell(error.what());
    return severity(error.status());
  } catch (const std::bad_alloc&) {
    tell("out of memory");
  } catch (const std::exception& error) {
    tell(error.what());
  }
  return severity(CAPS_SYSTEM_ERROR);
}
