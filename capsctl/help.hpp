// The man page and the shells' completions are made from these texts.
#pragma once

#include "command_line.hpp"

namespace capsctl {

std::string general_help(const Arguments& common);
std::string command_help(const Command& command, const Arguments& arguments);
std::string usage_of(const Command& command, const Arguments& arguments);

} // namespace capsctl
