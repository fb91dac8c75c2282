"""The layer main_catchments of `network`."""

import numpy as np
import pytest
from helpers import create_rough_hills, read_features, run_thalweg, write_raster
from osgeo import ogr


@pytest.mark.parametrize("seed", [pytest.param(1, marks=pytest.mark.sanitize), 2])
def test_main_catchments_are_the_unions_of_the_basins_of_large_tributaries(seed):
    row, column = np.indices((120, 150))
    lake = write_raster("lake.tif", np.uint8(np.hypot(row - 40, column - 50) < 15))
    dem = write_raster("dem.tif", create_rough_hills(120, 150, seed))
    run_thalweg("network", dem, "network.gpkg", "--channel-area", 40, "--water-bodies", lake)
    reaches, basins, catchments = (
        {feature["id"]: feature for feature in read_features("network.gpkg", name)}
        for name in ("reaches", "basins", "main_catchments")
    )

    def find_catchment_id(reach_id):
        while reach_id != 0 and reach_id not in catchments:
            reach_id = reaches[reach_id]["downstream_id"]
        return reach_id

    min_area = 0.02 * sum(basin["area_m2"] for basin in basins.values())
    assert any(catchment["downstream_id"] != 0 for catchment in catchments.values())
    for reach_id, reach in reaches.items():
        if reach["downstream_id"] == 0:
            assert (reach_id in catchments) == (reach["area_m2"] > min_area)
    for catchment_id, catchment in catchments.items():
        members = [basin for id_, basin in basins.items() if find_catchment_id(id_) == catchment_id]
        union = ogr.Geometry(ogr.wkbMultiPolygon)
        for basin in members:
            union = union.Union(basin["geometry"])
        assert catchment["geometry"].IsValid()
        assert catchment["geometry"].SymDifference(union).IsEmpty()
        assert catchment["area_m2"] == pytest.approx(sum(basin["area_m2"] for basin in members))
        assert catchment["catchment_m2"] == reaches[catchment_id]["area_m2"]
        assert catchment["area_m2"] > min_area
        assert catchment["downstream_id"] == find_catchment_id(reaches[catchment_id]["downstream_id"])
