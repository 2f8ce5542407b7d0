#pragma once

#include <string>

namespace capsd {

enum class Level { debug, info, warning, error };

// To the journal, with priorities, when stderr is the journal; otherwise to stderr.
void start_logging();
void set_log_level(const std::string& name);
void log(Level level, const std::string& message);

} // namespace capsd
