"""A unit in the header of a coordinate column is converted or refused."""

import gzip
import math
from pathlib import Path

import pytest
from helpers import (
    create_spatial_reference,
    create_valley,
    get_cell_centre,
    read_features,
    run_expecting_error,
    run_thalweg,
    write_raster,
)

EAST, NORTH = get_cell_centre(10, 15)


def locate_point(dem, header, x, y, name="gauge.csv"):
    text = f"{header}\n{x!r};{y!r}\n".encode()
    Path(name).write_bytes(gzip.compress(text) if name.endswith(".gz") else text)
    run_thalweg("watersheds", dem, "watersheds.gpkg", "--points", name)
    (feature,) = read_features("watersheds.gpkg")
    return feature["outlet_x"], feature["outlet_y"]


def write_geographic_dem():
    """Cell (10, 15) has its centre at 70.9895 W, 33.0155 S."""
    return write_raster(
        "degrees.tif", create_valley(21), transform=(-71, 0.001, 0, -33, 0, -0.001), crs="EPSG:4326"
    )


@pytest.mark.parametrize(
    ("header", "metres"),
    [
        ("x (km);y (km)", 1000),
        ("Easting (ft);Northing (ft)", 0.3048),
        ("easting_km;northing_km", 1000),
        ("x [100 m];y [100 m]", 100),
        ("Easting (m, UTM zone 33N);Northing (WGS84)", 1),
    ],
)
def test_lengths_are_converted_to_the_crs_unit(valley_dem, header, metres):
    assert locate_point(valley_dem, header, EAST / metres, NORTH / metres) == pytest.approx(
        (EAST, NORTH), abs=0.01
    )


@pytest.mark.parametrize(("unit", "factor"), [("ft", 1), ("m", 1200 / 3937)])
def test_lengths_are_converted_to_survey_feet(unit, factor):
    dem = write_raster("feet.tif", create_valley(21), transform=(6e6, 1, 0, 2e6, 0, -1), crs="EPSG:2227")
    x, y = 6e6 + 10.5, 2e6 - 15.5
    assert locate_point(dem, f"x ({unit});y ({unit})", x * factor, y * factor) == pytest.approx(
        (x, y), abs=0.01
    )


@pytest.mark.parametrize(
    ("header", "factor"),
    [
        ("lon (rad);lat (rad)", math.pi / 180),
        ("Longitude (°W);Latitude (°S)", -1),
        ("lon (decimal degrees, WGS 84);lat (degrees_north)", 1),
        ("x (deg);y (deg)", 1),
    ],
)
def test_angles_are_converted_to_degrees(header, factor):
    actual = locate_point(write_geographic_dem(), header, -70.9895 * factor, -33.0155 * factor)
    assert actual == pytest.approx((-70.9895, -33.0155), abs=1e-5)


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("x (chains);y (chains)", '"x (chains)"'),
        ("lon (ddmm.mm);lat (ddmm.mm)", "decimal degrees"),
        ("lon (m);lat (m)", "decimal degrees"),
        ("x (m);y (m)", "its CRS is geographic"),
        ("x (deg);y (m)", "same unit"),
    ],
)
def test_unsuitable_unit_is_refused(header, expected):
    Path("gauge.csv").write_text(f"{header}\n-70.9895;-33.0155\n")
    assert expected in run_expecting_error(
        "watersheds", write_geographic_dem(), "out.gpkg", "--points", "gauge.csv"
    )


def test_compressed_table_uses_the_unit_of_its_prj(valley_dem):
    Path("gauge.prj").write_text(
        create_spatial_reference("+proj=utm +zone=33 +datum=WGS84 +units=ft").ExportToWkt()
    )
    actual = locate_point(valley_dem, "x (km);y (km)", EAST / 1000, NORTH / 1000, "gauge.csv.gz")
    assert actual == pytest.approx((EAST, NORTH), abs=0.01)
    Path("watersheds.gpkg").unlink()
    actual = locate_point(valley_dem, "x;y", EAST / 0.3048, NORTH / 0.3048, "gauge.csv.gz")
    assert actual == pytest.approx((EAST, NORTH), abs=0.01)
