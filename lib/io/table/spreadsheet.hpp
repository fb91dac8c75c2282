#pragma once

#include <cpl_conv.h>
#include <ogrsf_frmts.h>

#include <string>

#include "io/table/table.hpp"

namespace thalweg {

/// Whether the extension of `path` is that of an Excel or OpenDocument spreadsheet.
bool is_spreadsheet(const std::string& path);

/// While it exists, GDAL's spreadsheet drivers on this thread return the header as a row of data.
/// Their own detection of headers fails on titles and on numeric column names.
class ScopedSpreadsheetOptions {
 public:
  /// Throws an Error if the spreadsheet at `path` is too large, since the drivers load whole sheets.
  explicit ScopedSpreadsheetOptions(const std::string& path);

 private:
  CPLConfigOptionSetter xlsx_headers_{"OGR_XLSX_HEADERS", "DISABLE", false};
  CPLConfigOptionSetter xls_headers_{"OGR_XLS_HEADERS", "DISABLE", false};
  CPLConfigOptionSetter ods_headers_{"OGR_ODS_HEADERS", "DISABLE", false};
};

/// Reads a sheet that was opened under ScopedSpreadsheetOptions, by the same rules as delimited text.
Table read_sheet(OGRLayer& sheet, const std::string& path);

}  // namespace thalweg
