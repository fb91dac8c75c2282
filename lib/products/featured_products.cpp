#include "thalweg/featured_products.hpp"

namespace thalweg {

const std::vector<const Product*>& get_featured_products() {
  static const std::vector featured_products{
      &product("network"), &product("watersheds"), &product("streamlines"), &product("area"),
      &product("filled"),  &product("hand"),       &product("ponding"),     &product("water-depth")};
  return featured_products;
}

}  // namespace thalweg
