# Functions of scripts/check-packages that run the main job through each interface, in the working directory.

# Runs a command with only HOME and PATH set, like a new user.
run_isolated() { env -i HOME="$PWD" PATH="$search_path" "$@"; }

assert_equal_cells() {
  /usr/bin/python3 - "$@" <<'PYTHON'
import sys
import numpy as np
from osgeo import gdal
first, second = (gdal.Open(name) for name in sys.argv[1:])
assert first.ReadAsArray().max() > 1e4, "the maximum area is at most 1e4 in " + sys.argv[1]
assert np.array_equal(first.ReadAsArray(), second.ReadAsArray(), equal_nan=True), sys.argv[2] + " differs"
PYTHON
}

assert_map_outputs() {
  ls "$1"/{area.qml,basins.tif,network.gpkg,overview.png,report.html,report.json} >/dev/null
  assert_equal_cells command/area.tif "$1/area.tif"
}

run_command() {
  cp "$1/share/thalweg/sample_dem.tif" dem.tif
  run_isolated thalweg map dem.tif command --quiet
  assert_map_outputs command
  run_isolated thalweg watersheds dem.tif culverts.csv --crossings "$1/share/thalweg/sample_road.geojson" --quiet
  ls "$1"/share/thalweg/sample_{culverts,gauges}.geojson >/dev/null
}

run_driver() {
  run_isolated "$@" gdal_translate -q THALWEG:area:dem.tif driver.tif
  assert_equal_cells command/area.tif driver.tif
}

# Usage: map_with_provider DEM [VARIABLE=VALUE...]
# Debian's wrapper for qgis_process passes an option that it rejects. Qt needs the offscreen platform.
map_with_provider() {
  local qgis=("${@:2}" QT_QPA_PLATFORM=offscreen "$(PATH=$search_path type -P qgis_process.bin qgis_process | head -n 1)")
  run_isolated "${qgis[@]}" plugins enable thalweg >qgis.log 2>&1
  run_isolated "${qgis[@]}" run thalweg:map --INPUT="$1" --OUTPUT="$PWD/provider" >>qgis.log 2>&1 || cat qgis.log
}

run_provider() {
  map_with_provider dem.tif "$@"
  assert_map_outputs provider
}

run_library() {
  run_isolated cmake -S "$work_directory/source/tests/consumer" -B consumer -G Ninja "$@" >/dev/null
  run_isolated cmake --build consumer >/dev/null
  run_isolated consumer/consumer dem.tif library >/dev/null
  assert_map_outputs library
}

run_all_interfaces() {
  run_command "$1"
  run_driver
  run_provider
  run_library
}
