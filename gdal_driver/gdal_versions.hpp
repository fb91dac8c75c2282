#pragma once

#include <gdal_version.h>

// GDAL 3.12 made the accessors of layers const.
#if GDAL_VERSION_NUM >= GDAL_COMPUTE_VERSION(3, 12, 0)
#define CONST_SINCE_3_12 const
#else
#define CONST_SINCE_3_12
#endif
