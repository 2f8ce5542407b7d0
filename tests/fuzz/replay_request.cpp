// Prints the reply to one input of the request fuzzer, so that any build can see where seeds lead.
#include "request.hpp"

#include <iostream>
#include <iterator>

int main() { std::cout << reply_to({std::istreambuf_iterator(std::cin), {}}); }
