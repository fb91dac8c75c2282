#pragma once

#include <string>

#include "thalweg/catalogue.hpp"

namespace thalweg::cli {

std::string format_general_help();
std::string format_map_help();
std::string format_product_help(const Product& product);

}  // namespace thalweg::cli
