"""Rasters that span all longitudes."""

from pathlib import Path

import numpy as np
import pytest
from helpers import compute_raster, read_features, read_raster, read_report, run_thalweg, write_raster


def write_globe(path, heights, first_column=0, column_count=None):
    """Writes `heights`, whose column 0 starts at -180 degrees, from `first_column` eastward."""
    row_count, period = heights.shape
    cell_size = 360 / period
    columns = first_column + np.arange(column_count or period)
    transform = (-180 + first_column * cell_size, cell_size, 0, row_count * cell_size / 2, 0, -cell_size)
    return write_raster(path, np.float32(heights[:, columns % period]), transform=transform, crs="EPSG:4326")


def create_planet(row_count, period, seed):
    """Returns rough land at every longitude, which falls from the equator to both edges."""
    random = np.random.default_rng(seed)
    frequencies = np.hypot(*np.meshgrid(np.fft.fftfreq(period), np.fft.fftfreq(row_count)))
    noise = np.fft.ifft2(
        np.fft.fft2(random.normal(size=(row_count, period))) / (frequencies + 0.03) ** 2
    ).real
    return 10 + 0.1 * noise / noise.std() - abs(np.linspace(-1, 1, row_count))[:, np.newaxis]


def create_continent():
    """Returns a valley that runs east from 60 to 250 degrees, in a sea at 0 m."""
    longitude, latitude = np.meshgrid((np.arange(120) * 3 - 178.5) % 360, 60 - np.arange(41) * 3)
    is_land = (longitude > 60) & (longitude < 250) & (abs(latitude) < 20)
    return np.where(is_land, 50 + 4 * (250 - longitude) + 30 * abs(latitude), 0)


@pytest.mark.sanitize
@pytest.mark.parametrize(
    "heights", [create_continent(), create_planet(100, 200, 1)], ids=["continent", "planet"]
)
def test_area_equals_that_of_three_periods_side_by_side(heights):
    period = heights.shape[1]
    expected = compute_raster("area", write_globe("wide.tif", heights, -period, 3 * period))[
        :, period:-period
    ]
    actual = compute_raster("area", write_globe("globe.tif", heights))
    np.testing.assert_array_equal(np.isnan(actual), np.isnan(expected))
    errors = abs(actual / expected - 1)[heights > 0]
    # Cells on the seam lose the flow that they would share with the next basin: two in each row, at most.
    assert np.mean(errors > 0.15) < 2 / period
    assert errors[expected[heights > 0] > 50 * np.nanmedian(expected)].max() < 0.1


def test_map_is_independent_of_the_first_column_and_of_tiles():
    heights = create_planet(140, 300, 2)
    options = ("--channel-area", 5e11)
    run_thalweg("map", write_globe("west.tif", heights), "west", *options)
    run_thalweg("map", write_globe("east.tif", heights, 150, 301), "east", *options, "--tile-rows", 16)
    names = [path.name for path in Path("west").glob("*.tif")]
    assert "basins.tif" in names
    for name in names:
        expected = read_raster(f"west/{name}")[:, (150 + np.arange(301)) % 300]
        np.testing.assert_array_equal(read_raster(f"east/{name}"), expected, name)
    assert not np.isnan(read_raster("west/area.tif")).any()

    # The zone between two parallels, on a sphere of the Earth's mean radius.
    expected_area = 4 * np.pi * 6371e3**2 * np.sin(np.radians(84))
    assert read_report("west")["area_total_m2"] == pytest.approx(expected_area, rel=1e-3)
    reaches = read_features("east/network.gpkg", "reaches")
    assert len(reaches) == len(read_features("west/network.gpkg", "reaches")) > 100
    for reach in reaches:
        longitudes = np.array(reach["geometry"].GetPoints())[:, 0]
        assert abs(np.diff(longitudes)).max() < 3
        assert 0 <= longitudes[len(longitudes) // 2] <= 360


def test_watershed_is_split_at_the_side_of_the_raster():
    dem = write_globe("globe.tif", create_continent())
    Path("points.csv").write_text("x,y\n-118.5,0\n")
    run_thalweg("watersheds", dem, "watersheds.gpkg", "--points", "points.csv")
    (watershed,) = read_features("watersheds.gpkg")
    assert watershed["area_m2"] == pytest.approx(compute_raster("area", dem)[20, 20], rel=0.05)
    assert -118.5 in watershed.values()
    geometry = watershed["geometry"]
    assert geometry.IsValid()
    assert sorted(part.GetEnvelope()[:2] for part in geometry) == [
        (-180, pytest.approx(-117, abs=3)),
        (pytest.approx(60, abs=3), 180),
    ]


def test_weights_and_streamlines_cross_the_side_of_the_raster():
    heights = create_continent()
    dem = write_globe("globe.tif", heights)
    weights = write_globe("weights.tif", np.full_like(heights, 2), 60)
    np.testing.assert_allclose(
        compute_raster("area", dem, "--weights", weights)[heights > 0],
        2 * compute_raster("area", dem)[heights > 0],
        rtol=1e-5,
    )
    Path("seeds.csv").write_text("x,y\n151.5,0\n-151.5,0\n")
    run_thalweg("streamlines", dem, "lines.gpkg", "--points", "seeds.csv")
    end_longitudes = [line["geometry"].GetPoints()[-1][0] % 360 for line in read_features("lines.gpkg")]
    assert end_longitudes == pytest.approx([250, 250], abs=3)
