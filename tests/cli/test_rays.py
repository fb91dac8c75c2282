"""Shadows, sky view, horizons and viewsheds from files: location, north, band labels and errors."""

import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import (
    compute_raster,
    get_cell_centre,
    read_raster,
    run_expecting_error,
    run_thalweg,
    write_features,
    write_raster,
)
from osgeo import gdal

TAN_30 = np.tan(np.radians(30))
ARC_SECOND = 1 / 3600


def write_observers(*cells):
    return write_features(
        "observers.gpkg", ["POINT ({} {})".format(*get_cell_centre(*cell)) for cell in cells]
    )


def read_band_metadata(path):
    dataset = gdal.Open(path)
    bands = [dataset.GetRasterBand(number + 1) for number in range(dataset.RasterCount)]
    return [(band.GetDescription(), band.GetUnitType(), band.GetMetadata()) for band in bands]


def create_rotated_transform(degrees):
    """Returns a geotransform of 1 m cells whose up direction is `degrees` clockwise from north."""
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return 500_000, cosine, -sine, 4_000_000, -sine, -cosine


@pytest.mark.parametrize(
    ("transform", "crs", "metres_east", "metres_north"),
    [
        ((500_000, 2, 0, 4_000_000, 0, -3), "EPSG:32633", 1, 1),
        ((500_000, 2, 0, 4_000_000, 0, 3), "EPSG:32633", 1, 1),
        (create_rotated_transform(25), "EPSG:32633", 1, 1),
        ((10, ARC_SECOND, 0, 60, 0, -ARC_SECOND), "EPSG:4326", 55_800.0, 111_412.3),
    ],
    ids=["non-square", "south-up", "rotated", "lat-lon"],
)
def test_horizons_of_a_plane_match_closed_form_in_any_grid(transform, crs, metres_east, metres_north):
    row, column = np.indices((21, 25))
    east = (column * transform[1] + row * transform[2]) * metres_east
    north = (column * transform[4] + row * transform[5]) * metres_north
    uphill = np.radians(70)
    plane = 3000 + TAN_30 * (east * np.sin(uphill) + north * np.cos(uphill))
    dem = write_raster("plane.tif", plane.astype(np.float32), transform=transform, crs=crs)

    azimuths = np.arange(16) * 22.5
    expected = np.degrees(np.arctan(TAN_30 * np.cos(np.radians(azimuths) - uphill)))
    assert abs(compute_raster("horizon", dem) - expected[:, None, None]).max() < 0.05
    assert [float(metadata["AZIMUTH"]) for _, _, metadata in read_band_metadata("horizon.tif")] == list(
        azimuths
    )
    assert not compute_raster("shadow", dem, "--sun-azimuth", 130, "--sun-elevation", 16.3).any()
    assert compute_raster("shadow", dem, "--sun-azimuth", 130, "--sun-elevation", 15.9).all()


@pytest.mark.parametrize(
    ("options", "kind", "expected"),
    [([], "solid-angle", 2 / 3), (["--kind", "radiative"], "radiative", 0.86603)],
)
def test_sky_view_band_names_its_kind(options, kind, expected):
    dem = write_raster("valley.tif", TAN_30 * abs(np.indices((21, 21))[1] - 10))
    assert compute_raster("sky-view", dem, "--azimuths", 64, *options)[10, 10] == pytest.approx(
        expected, abs=0.001
    )
    assert kind in read_band_metadata("sky-view.tif")[0][0]


@pytest.mark.parametrize(
    "transform", [(666_000, 1, 0, 7_771_000, 0, -1), (666_000, 0.6, -0.8, 7_771_000, -0.8, -0.6)]
)
def test_a_noon_shadow_points_to_true_north(transform):
    # At 19.375 E, 70.0 N, true north is 4.11 degrees west of the grid's, and solar noon is at 10:44 UTC.
    heights = np.zeros((241, 241), np.float32)
    heights[119:122, 119:122] = 100
    dem = write_raster("tower.tif", heights, transform=transform)
    row, column = np.nonzero(compute_raster("shadow", dem, "--time", "2024-06-21T12:44:25+02:00"))
    east = (column - 120) * transform[1] + (row - 120) * transform[2]
    north = (column - 120) * transform[4] + (row - 120) * transform[5]
    assert np.degrees(np.arctan2(east.sum(), north.sum())) == pytest.approx(-4.11, abs=0.2)
    assert np.hypot(east, north).max() == pytest.approx(
        1 + 100 / np.tan(np.radians(90 - 70 + 23.45)), abs=1.5
    )
    assert float(read_band_metadata("shadow.tif")[0][2]["SUN_AZIMUTH"]) == pytest.approx(180 - 4.11, abs=0.1)


def test_sun_hours_match_day_length_at_each_latitude():
    dem = write_raster(
        "sea.tif", np.zeros((600, 3), np.float32), transform=(170, 0.25, 0, 75, 0, -0.25), crs="EPSG:4326"
    )
    hours = compute_raster("shadow", dem, "--date", "2024-06-20", "--sun-interval", 10)[:, 1]
    # The sun's centre appears on the horizon when it is 0.57 degrees below it.
    latitude, declination = np.radians(75 - 0.25 * (np.arange(600) + 0.5)), np.radians(23.438)
    sunrise = (np.sin(np.radians(-0.574)) - np.sin(latitude) * np.sin(declination)) / np.cos(latitude)
    expected = np.degrees(np.arccos(np.clip(sunrise / np.cos(declination), -1, 1))) / 7.5
    assert abs(hours - expected).max() < 0.2
    assert hours[0] == 24
    assert hours[-1] == 0
    assert read_band_metadata("shadow.tif")[0][:2] == ("hours of direct sun", "h")


def test_night_is_all_shadow_with_a_warning(valley_dem):
    result = run_thalweg("shadow", valley_dem, "night.tif", "--time", "2024-06-21T23:00Z")
    assert "the sun is down" in result.stderr
    assert (read_raster("night.tif") == 1).all()


@pytest.mark.parametrize(
    ("options", "expected_text"),
    [
        (["--time", "2024-06-21T12:00"], "no zone"),
        (["--time", "2024-06-21T25:00Z"], "not a time"),
        (["--time", "21/06/2024 12:30Z"], "not a time"),
        (["--date", "21.6.2024"], "2024-06-21"),
        (["--date", "2023-02-29"], "2023-02-29"),
        (["--date", "2024-06-21", "--time", "2024-06-21T12:00Z"], "one way"),
        (["--time", "2024-06-21T12:00Z", "--sun-elevation", "20"], "one way"),
        (["--date", "2024-06-21", "--sun-azimuth", "20"], "one way"),
    ],
)
def test_an_invalid_or_ambiguous_sun_position_is_an_error(valley_dem, options, expected_text):
    assert expected_text in run_expecting_error("shadow", valley_dem, "out.tif", *options)
    assert not Path("out.tif").exists()


def test_equivalent_time_formats_give_the_same_shadow(valley_dem):
    sun_metadata = []
    for time in [
        "2024-06-21 12:30Z",
        "2024-06-22T00:00+1130",
        "2024/6/21 5:30 UTC-7",
        "2024-06-21t12:30:00.0z",
    ]:
        compute_raster("shadow", valley_dem, "--time", time)
        sun_metadata.append(read_band_metadata("shadow.tif")[0][2])
    assert sun_metadata == [sun_metadata[0]] * 4


def test_time_option_requires_a_crs():
    dem = write_raster("no_crs.tif", np.zeros((5, 5), np.float32), crs=None)
    assert "--crs" in run_expecting_error("shadow", dem, "out.tif", "--time", "2024-06-21T12:00Z")


def test_horizon_bands_over_the_size_limit_are_refused(valley_dem):
    gdal.Translate("large.vrt", str(valley_dem), width=6000, height=6000)
    assert "--azimuths 720 would write about 104 GB" in run_expecting_error(
        "horizon", "large.vrt", "out.tif", "--azimuths", 720
    )


def test_viewshed_counts_observers_within_range():
    heights = np.zeros((5, 301), np.float32)
    heights[:, 100] = 10
    dem, points = write_raster("wall.tif", heights), write_observers((0, 2), (300, 2))
    options = ["--points", points, "--eye-height", 20]
    assert list(compute_raster("viewshed", dem, *options)[2, [50, 100, 101, 199, 201]]) == [1, 2, 1, 1, 2]
    assert list(compute_raster("viewshed", dem, *options, "--target-height", 5)[2, [149, 151]]) == [1, 2]
    counts_within_range = compute_raster("viewshed", dem, *options, "--range", 60.5)
    assert list(counts_within_range[2, [60, 61, 239, 240]]) == [1, 0, 0, 1]


def test_curvature_limits_viewshed_equally_along_both_geographic_axes():
    dem = write_raster(
        "sea.tif",
        np.zeros((401, 801), np.float32),
        transform=(10, ARC_SECOND, 0, 60.0557, 0, -ARC_SECOND),
        crs="EPSG:4326",
    )
    points = write_features("observer.gpkg", [f"POINT ({10 + 400.5 * ARC_SECOND} 60)"], crs="EPSG:4326")
    visibility = compute_raster("viewshed", dem, "--points", points)
    assert visibility[200].sum() * 15.5 / 2 == pytest.approx(5453, abs=31)
    assert visibility[:, 400].sum() * 30.948 / 2 == pytest.approx(5453, abs=31)


@pytest.mark.parametrize("cell", [(30, 2), (4, 4)], ids=["off the raster", "in a hole"])
def test_observer_outside_the_data_is_named_in_the_error(cell):
    heights = np.zeros((9, 9), np.float32)
    heights[4, 4] = -9999
    dem = write_raster("holed.tif", heights, nodata=-9999)
    assert "point 2" in run_expecting_error(
        "viewshed", dem, "out.tif", "--points", write_observers((1, 1), cell)
    )


def test_nodata_is_preserved_and_blocks_no_ray():
    heights = np.zeros((9, 20), np.float32)
    heights[:, 8:11] = 999
    run_thalweg(
        *("map", write_raster("holed.tif", heights, nodata=999), "map"),
        *("--products", "shadow,sky-view,horizon,viewshed", "--points", write_observers((1, 1))),
    )
    for product, value in {"shadow": 0, "sky-view": 1, "horizon": 0, "viewshed": 1}.items():
        cells = read_raster(f"map/{product}.tif")
        expected = np.broadcast_to(np.where(heights == 999, np.nan, value), cells.shape)
        np.testing.assert_allclose(cells, expected, atol=1e-4)


def test_style_stops_match_the_band_values(valley_dem):
    def compute_style_opacities(product, *options):
        compute_raster(product, valley_dem, "--qml", *options)
        stops = ElementTree.parse(f"{product}.qml").iter("item")
        return {float(stop.get("value")): int(stop.get("alpha")) > 0 for stop in stops}

    assert compute_style_opacities("shadow") == {0: False, 1: True}
    assert max(compute_style_opacities("shadow", "--date", "2024-06-21", "--sun-interval", 60)) > 8
    observers = write_observers((1, 1), (2, 2), (3, 3))
    assert compute_style_opacities("viewshed", "--points", observers) == {0: False, 1: True, 3: True}


def test_viewshed_agrees_with_gdal_on_lidar(shared):
    dem = shared / "dems" / "gabilan_filled_1m.tif"
    for east, north in [(696_742, 3_977_716), (696_400, 3_978_000), (697_100, 3_977_400)]:
        subprocess.run(
            ["gdal_viewshed", "-q", "-ox", str(east), "-oy", str(north), dem, "gdal.tif"], check=True
        )
        Path("observer.csv").write_text(f"x,y\n{east},{north}\n")
        actual = compute_raster("viewshed", dem, "--points", "observer.csv")
        assert actual.mean() > 0.02
        assert np.mean((actual == 1) == (read_raster("gdal.tif") == 255)) > 0.99
