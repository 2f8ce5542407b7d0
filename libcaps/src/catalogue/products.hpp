// The names under which GPUs are sold, by probes/products.json.
#pragma once

#include "catalogue/tables.hpp"

#include <vector>

namespace libcaps {

// Such as "Instinct MI300X". Empty for a generic target.
std::vector<std::string_view> products_of(const Processor& processor);

// The processors that are sold under this whole name: none, one, or for an ambiguous name several.
std::vector<std::string_view> processors_of_product(std::string_view name);

} // namespace libcaps
