#include "catalogue/products.hpp"

#include "support/lists.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace libcaps {
namespace {

// A product's name without the words, spaces and capitals that people leave out.
struct ProductName {
  explicit ProductName(std::string_view name) : model(lower(name)) {
    for (const std::string_view mark : {"(tm)", "(r)", "™", "®"}) {
      model = replace_all(model, mark, "");
    }
    std::erase_if(model, [](char c) { return c == ' ' || c == '\t' || c == '-' || c == '_'; });
    for (const std::string_view word : {"amd", "radeon", "instinct", "ai", "pro", "rx"}) {
      if (model.starts_with(word)) {
        model.erase(0, word.size());
        line = word == "pro" || word == "rx" ? word : line;
      }
    }
    for (const std::string_view word : {"graphics", "series"}) {
      if (model.ends_with(word)) {
        model.resize(model.size() - word.size());
      }
    }
  }

  // A number alone is no name: 7700 may be the RX 7700, or the HD 7700 of ten years before.
  [[nodiscard]] bool names(const ProductName& product) const {
    return model == product.model &&
           (line == product.line || (line.empty() && !std::ranges::all_of(model, is_digit)));
  }

  std::string model;
  std::string_view line; // "pro", "rx" or empty
};

} // namespace

std::vector<std::string_view> products_of(const Processor& processor) {
  std::vector<std::string_view> names;
  for (const Product& product : k_products) {
    if (product.processor.view() == processor.name) {
      names.push_back(product.name.view());
    }
  }
  return names;
}

std::vector<std::string_view> processors_of_product(std::string_view name) {
  // Never freed, since another thread may still ask while the process exits.
  static const auto* const products = new auto(
      transformed(k_products, [](const Product& each) { return ProductName(each.name.view()); }));
  const ProductName typed(name);
  std::vector<std::string_view> processors;
  for (size_t index = 0; index < products->size(); ++index) {
    if (typed.names((*products)[index])) {
      add_once(processors, k_products[index].processor.view());
    }
  }
  return processors;
}

} // namespace libcaps
