"""Point files whose CRS is in a sidecar or is implied by their columns."""

from pathlib import Path

import pytest
from helpers import (
    create_spatial_reference,
    get_cell_centre,
    read_features,
    run_expecting_error,
    run_thalweg,
    write_features,
)
from osgeo import gdal, osr


def transform_outlet(dem, code):
    """Returns a point on the valley floor in the CRS with the EPSG `code`."""
    dataset = gdal.Open(str(dem))
    transformation = osr.CoordinateTransformation(
        dataset.GetSpatialRef(), create_spatial_reference(f"EPSG:{code}")
    )
    return transformation.TransformPoint(*get_cell_centre(10, 15))[:2]


def compute_watershed(dem, points):
    run_thalweg("watersheds", dem, "watersheds.gpkg", "--points", points)
    (feature,) = read_features("watersheds.gpkg")
    assert (feature["outlet_x"], feature["outlet_y"]) == pytest.approx(get_cell_centre(10, 15), abs=0.01)
    return feature


@pytest.mark.parametrize("points", ["gauge.csv", "gauge.shp"])
@pytest.mark.sanitize
def test_prj_is_parsed_or_is_an_error(valley_dem, points):
    x, y = transform_outlet(valley_dem, 3857)
    Path("gauge.csv").write_text(f"x,y\n{x},{y}\n")
    source = write_features("gauge.gpkg", [f"POINT ({x} {y})"])
    gdal.VectorTranslate("gauge.shp", str(source)).FlushCache()
    Path("gauge.prj").write_text(
        "\ufeff\n" + create_spatial_reference("EPSG:3857").ExportToWkt(["FORMAT=WKT2"]), encoding="utf-8"
    )
    compute_watershed(valley_dem, points)

    Path("gauge.prj").write_text("Web Mercator, probably")
    assert "gauge.prj" in run_expecting_error("watersheds", valley_dem, "out.gpkg", "--points", points)


@pytest.mark.sanitize
def test_usgs_site_export_keeps_its_site_number(valley_dem):
    longitude, latitude = transform_outlet(valley_dem, 4326)
    Path("sites.rdb").write_text(
        "#\n# US Geological Survey\n#\nagency_cd\tsite_no\tstation_nm\tdec_lat_va\tdec_long_va\n"
        f"5s\t15s\t50s\t16s\t16s\nUSGS\t00123400\tMILL CREEK NEAR TOWN, MD\t{latitude}\t{longitude}\n"
    )
    assert compute_watershed(valley_dem, "sites.rdb")["site_no"] == "00123400"
