// Registers the THALWEG driver.
#include <gdal_priv.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "cache.hpp"
#include "credentials.hpp"
#include "dataset.hpp"
#include "host.hpp"
#include "listing.hpp"
#include "subcommands.hpp"
#include "thalweg/probe.hpp"

namespace thalweg::gdal {
namespace {

const std::filesystem::path probe_program = locate_probe_program(&probe_program);

/// GDAL and its programs pass these to whichever driver opens a name.
constexpr std::array<std::string_view, 3> host_open_options{"NATIVE_DATA", "OVERVIEW_LEVEL", "ROOT_PATH"};

int identify_dataset(GDALOpenInfo* open_info) {
  return Connection::has_prefix(open_info->pszFilename) ? TRUE : FALSE;
}

void add_open_options(Connection& connection, CSLConstList open_options) {
  for (; open_options != nullptr && *open_options != nullptr; ++open_options) {
    const std::string option = *open_options;
    const auto equals = option.find('=');
    const std::string key = option.substr(0, equals);
    if (std::ranges::contains(host_open_options, key)) continue;
    connection.options.emplace_back(key, equals == option.npos ? "true" : option.substr(equals + 1));
  }
}

std::unique_ptr<GDALDataset> open_connection(const GDALOpenInfo& open_info) {
  if (open_info.eAccess == GA_Update) throw Error("products are read-only", "copy one to a file to edit it");
  Connection connection = restore_credentials(Connection::parse(open_info.pszFilename));
  // A VRT stores its source's description, which must open from any directory.
  const std::string description = format_public_name(connection.with_absolute_paths());
  add_open_options(connection, open_info.papszOpenOptions);
  const Product* product = connection.product;
  const bool has_bands = product == nullptr || product->storage != Storage::vector;
  const bool with_bands = has_bands && (open_info.nOpenFlags & GDAL_OF_RASTER) != 0;
  const bool with_layers = (!has_bands || (product != nullptr && product->also_vector)) &&
                           (open_info.nOpenFlags & GDAL_OF_VECTOR) != 0;
  if (!with_bands && !with_layers) {
    if (product == nullptr)
      throw Error("the list of products has no features",
                  "name a vector product that gdalinfo lists, as in THALWEG:PRODUCT:DEM");
    throw Error(product->name + (has_bands ? " is a raster, not features" : " is features, not a raster"));
  }
  auto dataset =
      product == nullptr ? open_listing(connection) : open_product(connection, with_bands, with_layers);
  dataset->SetDescription(description.c_str());
  return dataset;
}

GDALDataset* try_open_connection(GDALOpenInfo* open_info) {
  std::unique_ptr<GDALDataset> dataset;
  if (identify_dataset(open_info) != FALSE) try_call([&] { dataset = open_connection(*open_info); });
  return dataset.release();
}

CPLErr reject_file_operation(const char* name) {
  report_to_host(CE_Failure, CPLE_NotSupported,
                 std::string(name) + " is computed and has no file to delete, rename, copy or replace");
  return CE_Failure;
}

std::string escape_xml(const std::string& text) {
  const std::unique_ptr<char, decltype(&VSIFree)> escaped(CPLEscapeString(text.c_str(), -1, CPLES_XML),
                                                          VSIFree);
  return escaped.get();
}

/// The list has no ranges, since GDAL would only warn of a violation. Settings enforces them.
std::string format_open_option_list() {
  std::ostringstream list;
  list << "<OpenOptionList>";
  for (const Option* option : options()) {
    if (is_file_output_option(*option)) continue;
    const std::string key = format_open_option(option->name, {});
    const bool is_choice = option->kind == OptionKind::choice;
    // GDAL has no type for a number that also takes keywords.
    const char* type = is_choice                             ? "string-select"
                       : !option->choices.empty()            ? "string"
                       : option->kind == OptionKind::flag    ? "boolean"
                       : option->kind == OptionKind::integer ? "int"
                       : option->kind == OptionKind::number  ? "float"
                                                             : "string";
    const std::string help = option->help + (option->unit.empty() ? "" : " Unit: " + option->unit + ".");
    list << "<Option name=\"" << key << "\" alias=\"" << option->name << "\" type=\"" << type
         << "\" description=\"" << escape_xml(help) << "\"";
    if (!option->fallback.empty()) list << " default=\"" << escape_xml(option->fallback) << "\"";
    list << ">";
    if (is_choice) {
      for (const auto& choice : option->choices) list << "<Value>" << escape_xml(choice) << "</Value>";
    }
    list << "</Option>";
  }
  list << R"(<Option name="CONFIG" type="string" description="A JSON job file of options."/>)"
       << "</OpenOptionList>";
  return list.str();
}

#if GDAL_VERSION_NUM >= GDAL_COMPUTE_VERSION(3, 8, 0)
/// Tells GDAL which part of a name is the DEM, so that a VRT can hold it relative to itself.
struct SubdatasetInfo final : GDALSubdatasetInfo {
  explicit SubdatasetInfo(const std::string& name) : GDALSubdatasetInfo(name) {}

  void parseFileName() override {
    m_driverPrefixComponent = "THALWEG";
    m_pathComponent = Connection::parse(m_fileName).dem;
    const auto start = m_driverPrefixComponent.size() + 1;
    m_subdatasetComponent = m_fileName.substr(start, m_fileName.size() - m_pathComponent.size() - start - 1);
  }
};

/// GDAL replaces the first occurrence of the path and treats it as a file, so other names return null.
GDALSubdatasetInfo* create_subdataset_info(const char* name) {
  if (!Connection::has_prefix(name)) return nullptr;
  try {
    const std::string full_name = name;
    const Connection connection = Connection::parse(full_name);
    const bool is_plain_path = connection.product != nullptr &&
                               connection.dem.find(':', 2) == full_name.npos &&
                               full_name.find(connection.dem) == full_name.size() - connection.dem.size();
    return is_plain_path ? new SubdatasetInfo(full_name) : nullptr;
  } catch (const Error&) {
    return nullptr;
  }
}
#endif

void register_driver() {
  auto driver = std::make_unique<GDALDriver>();
  driver->SetDescription("THALWEG");
  driver->SetMetadataItem(GDAL_DMD_LONGNAME, "Thalweg terrain products, computed from a DEM");
  driver->SetMetadataItem(GDAL_DMD_CONNECTION_PREFIX, "THALWEG:");
  driver->SetMetadataItem(GDAL_DMD_OPENOPTIONLIST, format_open_option_list().c_str());
  driver->SetMetadataItem("THALWEG_VERSION", std::string(version()).c_str());
  for (const char* capability :
       {GDAL_DCAP_RASTER, GDAL_DCAP_VECTOR, GDAL_DMD_SUBDATASETS, GDAL_DCAP_VIRTUALIO,
        GDAL_DCAP_MULTIPLE_VECTOR_LAYERS, GDAL_DCAP_Z_GEOMETRIES}) {
    driver->SetMetadataItem(capability, "YES");
  }
  driver->pfnIdentify = identify_dataset;
  driver->pfnOpen = try_open_connection;
  driver->pfnDelete = reject_file_operation;
  driver->pfnRename = driver->pfnCopyFiles = [](const char*, const char* old_name) {
    return reject_file_operation(old_name);
  };
  driver->pfnUnloadDriver = [](GDALDriver*) { abandon_cache(); };
#if GDAL_VERSION_NUM >= GDAL_COMPUTE_VERSION(3, 8, 0)
  driver->pfnGetSubdatasetInfoFunc = create_subdataset_info;
#endif
  require_device_probe(probe_program);
  GetGDALDriverManager()->RegisterDriver(driver.release());
  declare_subcommands();
}

}  // namespace
}  // namespace thalweg::gdal

#ifdef _WIN32
#define DRIVER_EXPORT __declspec(dllexport)
#else
#define DRIVER_EXPORT __attribute__((visibility("default")))
#endif

extern "C" DRIVER_EXPORT void GDALRegister_THALWEG() {
  if (GDAL_CHECK_VERSION("THALWEG") && GDALGetDriverByName("THALWEG") == nullptr) {
    thalweg::gdal::try_call(thalweg::gdal::register_driver);
  }
}
