#include "io/common/readers.hpp"

#include <cpl_minixml.h>
#include <cpl_vsi.h>

#include "io/common/gdal_support.hpp"

namespace thalweg {
namespace {

/// GDAL lists the codecs of its libtiff only as the values of the creation option COMPRESS.
std::vector<std::string> list_tiff_compressions(GDALDriver& tiff_driver) {
  std::vector<std::string> compressions;
  const CPLXMLTreeCloser options(CPLParseXMLString(tiff_driver.GetMetadataItem(GDAL_DMD_CREATIONOPTIONLIST)));
  for (const CPLXMLNode* option = options->psChild; option != nullptr; option = option->psNext) {
    if (!EQUAL(CPLGetXMLValue(option, "name", ""), "COMPRESS")) continue;
    for (const CPLXMLNode* value = option->psChild; value != nullptr; value = value->psNext) {
      if (value->eType == CXT_Element) compressions.emplace_back(CPLGetXMLValue(value, nullptr, ""));
    }
  }
  return compressions;
}

}  // namespace

RasterReaders list_raster_readers() {
  RasterReaders readers{.tiff_compressions = list_tiff_compressions(*find_driver_by_name("GTiff"))};
  for (int i = 0; i < GDALGetDriverCount(); ++i) {
    GDALDriver& driver = *GetGDALDriverManager()->GetDriver(i);
    if (driver.GetMetadataItem(GDAL_DCAP_RASTER) != nullptr)
      readers.drivers.emplace_back(driver.GetDescription());
  }
  const CPLStringList prefixes(VSIGetFileSystemsPrefixes());
  for (int i = 0; i < prefixes.size(); ++i) readers.file_systems.emplace_back(prefixes[i]);
  return readers;
}

}  // namespace thalweg
