"""The parameters that say where the water is."""

from pathlib import Path

import numpy as np
import pytest
from helpers import read_raster, write_raster
from numpy.testing import assert_array_equal


@pytest.mark.usefixtures("project")
def test_water_may_be_detected_ignored_or_given():
    import processing

    radius = np.hypot(*np.mgrid[-20:21, -20:21])
    dem = Path(write_raster("lake.tif", np.float32(50 + np.maximum(radius - 12, 0)), cell=10)).resolve()
    pond = Path(write_raster("pond.tif", np.uint8(radius <= 5), cell=10)).resolve()
    for values, expected in (
        ({}, radius <= 12),
        ({"WATER_BODIES_DETECT": False}, radius < 0),
        ({"WATER_BODIES_RASTER": str(pond)}, radius <= 5),
    ):
        outputs = processing.run(
            "thalweg:waterbodies", {"INPUT": str(dem), "OUTPUT": "TEMPORARY_OUTPUT", **values}
        )
        assert_array_equal(read_raster(outputs["OUTPUT"]), expected)


@pytest.mark.usefixtures("project")
def test_a_stored_sea_level_of_zero_floods_no_land():
    import processing

    row, column = np.indices((40, 30))
    heights = np.float32(5 - 0.2 * row + 0.05 * abs(column - 15))
    dem = str(Path(write_raster("polder.tif", heights, cell=10)).resolve())
    for values, sea_level in (({"SEA_LEVEL": 0}, -np.inf), ({"SEA_BED": True}, 0), ({"SEA_LEVEL": -1}, -1)):
        outputs = processing.run(
            "thalweg:waterbodies", {"INPUT": dem, "OUTPUT": "TEMPORARY_OUTPUT", **values}
        )
        assert_array_equal(read_raster(outputs["OUTPUT"]) > 0, heights <= sea_level)
