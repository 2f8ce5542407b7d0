#pragma once

#include <string>

// The daemon's framed reply to one input of the fuzzer. It is empty if a worker would be needed.
std::string reply_to(std::string request);
