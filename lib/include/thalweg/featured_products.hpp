#pragma once

#include <vector>

#include "thalweg/catalogue.hpp"

namespace thalweg {

/// Returns the products in everyday use, which help texts and menus list before the others.
THALWEG_EXPORT const std::vector<const Product*>& get_featured_products();

}  // namespace thalweg
