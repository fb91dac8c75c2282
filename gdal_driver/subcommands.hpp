#pragma once

namespace thalweg::gdal {

/// Declares `gdal thalweg map` and `gdal thalweg PRODUCT`. Does nothing before GDAL 3.11.
void declare_subcommands();

}  // namespace thalweg::gdal
