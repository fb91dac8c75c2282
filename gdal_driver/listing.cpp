#include "listing.hpp"

#include <gdal_priv.h>

#include <algorithm>

#include "credentials.hpp"
#include "host.hpp"
#include "thalweg/job.hpp"

namespace thalweg::gdal {
namespace {

class Listing final : public GDALDataset {
 public:
  char** GetFileList() override { return nullptr; }
};

/// A DEM name that fails to open may start with a misspelt product, in which case the error says so.
Job open_dem(const Connection& connection) {
  const Settings settings = connection.create_settings();
  try {
    return Job(connection.dem, settings);
  } catch (const Error& error) {
    const std::string& name = connection.dem;
    const auto end = name.find_first_not_of("abcdefghijklmnopqrstuvwxyz-_");
    const bool resembles_product = end == name.npos || (end > 1 && (name[end] == ':' || name[end] == ','));
    if (!resembles_product || name.find("://") == end) throw;
    const std::string& product_name = product(name.substr(0, end)).name;
    const Message alternative = "write THALWEG:" + product_name + ":DEM";
    throw Error(error.cause(), error.remedy().empty() ? alternative : error.remedy() + ", or " + alternative);
  }
}

/// Returns the connection to one product, with the listing's options that apply to that product.
Connection create_product_connection(const Connection& listing, const Product& product) {
  Connection connection{&product, {}, listing.dem};
  for (const auto& raw_option : listing.options) {
    const auto values = Connection{nullptr, {raw_option}}.create_settings().values();
    const auto is_set = [&](const Option* option) { return values.contains(option->name); };
    if (std::ranges::any_of(product.options, is_set) || std::ranges::any_of(job_options(), is_set)) {
      connection.options.push_back(raw_option);
    }
  }
  return connection;
}

}  // namespace

std::unique_ptr<GDALDataset> open_listing(const Connection& connection) {
  const Job job = open_dem(connection);
  auto listing = std::make_unique<Listing>();
  int subdataset_count = 0;
  for (const Product& product : products()) {
    const std::string name = format_public_name(create_product_connection(connection, product));
    std::string explanation = "features, as " + name;
    try {
      if (product.storage != Storage::vector) {
        std::ignore = job.outline(product.name);
        const std::string key = "SUBDATASET_" + std::to_string(++subdataset_count);
        listing->SetMetadataItem((key + "_NAME").c_str(), name.c_str(), "SUBDATASETS");
        listing->SetMetadataItem((key + "_DESC").c_str(), product.title.c_str(), "SUBDATASETS");
        continue;
      }
    } catch (const Error& error) {
      explanation = error.message().format(format_open_option);
    }
    listing->SetMetadataItem(product.name.c_str(), explanation.c_str());
  }
  return listing;
}

}  // namespace thalweg::gdal
