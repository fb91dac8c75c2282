"""Rain on overland flow: losses, rasters through time, and the report's hyetograph."""

from pathlib import Path

import numpy as np
import pytest
from helpers import (
    NORTH,
    WEST,
    read_raster,
    read_report,
    run_expecting_error,
    run_thalweg,
    write_raster,
)
from osgeo import gdal

SIZE = 6
CELL_SIZE = 10
ONE_THREAD = {"THALWEG_NUM_THREADS": "1"}


@pytest.fixture
def basin():
    """A level DEM with a low rim, whose water cannot leave."""
    heights = np.pad(np.zeros((SIZE - 2, SIZE - 2), np.float32), 1, constant_values=0.01)
    return write_raster("basin.tif", 3000 + heights, cell=CELL_SIZE)


def run_storm(dem, *options):
    """Returns the report's section on water, with the mean depths of rain and loss in mm."""
    run_thalweg("map", dem, "out", "--overwrite", "--products", "water-final-depth", *options, env=ONE_THREAD)
    water = read_report("out")["water"]
    assert abs(water["balance_error"]) < 1e-6
    area = (SIZE * CELL_SIZE) ** 2 / 0.9996**2
    return water | {
        "rain_mm": 1000 * water["rain_m3"] / area,
        "loss_mm": 1000 * water["infiltration_m3"] / area,
    }


def compute_runoff(rain_mm, curve_number):
    retention = 25400 / curve_number - 254
    return np.maximum(rain_mm - 0.2 * retention, 0) ** 2 / (rain_mm + 0.8 * retention)


def write_netcdf(
    values, times, unit, *, bounds=None, axes=(1, 2), time_unit="minutes since 2024-6-1 14:0:0", **attributes
):
    """Writes frames as a reanalysis does: on longitudes from 0 to 360, and with no CRS."""
    dataset = gdal.GetDriverByName("netCDF").CreateMultiDimensional("rain.nc")
    group = dataset.GetRootGroup()

    def write_variable(name, dimensions, data, **texts):
        array = group.CreateMDArray(name, dimensions, gdal.ExtendedDataType.Create(gdal.GDT_Float64))
        for key, text in texts.items():
            array.CreateAttribute(key, [], gdal.ExtendedDataType.CreateString()).Write(text)
        array.Write(np.ascontiguousarray(data, float))

    def write_axis(name, data, **texts):
        dimension = group.CreateDimension(name, None, None, len(data))
        write_variable(name, [dimension], data, **texts)
        return dimension

    time = write_axis(
        "time", times, units=time_unit, **attributes, **({"bounds": "time_bnds"} if bounds else {})
    )
    latitude = write_axis("lat", np.arange(-85, 90, 10), units="degrees_north")
    longitude = write_axis("lon", np.arange(0, 360, 10), units="degrees_east")
    if bounds:
        write_variable("time_bnds", [time, group.CreateDimension("nv", None, None, 2)], bounds)
    # The rain falls only round the DEM, at 15 degrees east.
    frames = np.multiply.outer(values, np.tile(np.arange(36) < 4, (18, 1)))
    dimensions = [time, latitude, longitude]
    write_variable("tp", [dimensions[axis] for axis in (0, *axes)], frames.transpose(0, *axes), units=unit)
    return "rain.nc"


def write_frames(frames, *, names=(), metadata=(), unit="mm/h", **grid):
    frames = np.array([np.broadcast_to(frame, (SIZE, SIZE)) for frame in frames], np.float32)
    dataset = gdal.Open(str(write_raster("rain.tif", frames, **{"cell": CELL_SIZE} | grid)), gdal.GA_Update)
    for index in range(len(frames)):
        band = dataset.GetRasterBand(index + 1)
        band.SetUnitType(unit)
        band.SetDescription(names[index] if names else "")
        band.SetMetadata(metadata[index] if metadata else {})
    return "rain.tif"


@pytest.mark.parametrize("curve_number", [40, 75, 98, 100])
def test_curve_number_loss_matches_closed_form_through_time(basin, curve_number):
    water = run_storm(basin, "--rain", 200, "--duration", 1800, "--curve-number", curve_number)
    assert water["rain_mm"] - water["loss_mm"] == pytest.approx(compute_runoff(100, curve_number), rel=1e-3)
    hyetograph = water["hyetograph"]
    assert hyetograph["rain_mm_h"] == [200] * 100
    rain = np.arange(1.0, 101)
    loss = np.cumsum(hyetograph["loss_mm_h"]) * hyetograph["interval_s"] / 3600
    assert loss == pytest.approx(rain - compute_runoff(rain, curve_number), abs=0.01)


@pytest.mark.sanitize
def test_curve_number_raster_applies_to_the_cumulative_rain_of_each_cell(basin):
    random = np.random.default_rng(1)
    numbers = random.integers(50, 101, (SIZE, SIZE)).astype(np.uint8)
    frames = random.uniform(0, 400, (4, SIZE, SIZE))
    options = ["--rain", write_frames(frames, names=[f"{5 * i} min" for i in range(4)]), "--duration", 1050]
    water = run_storm(basin, *options, "--curve-number", write_raster("cn.tif", numbers, cell=CELL_SIZE))
    rain = np.tensordot([300, 300, 300, 150], frames, 1) / 3600
    assert water["rain_mm"] == pytest.approx(rain.mean(), rel=1e-3)
    assert water["loss_mm"] == pytest.approx((rain - compute_runoff(rain, numbers)).mean(), rel=1e-3)


@pytest.mark.parametrize("as_rasters", [False, True])
def test_green_ampt_matches_closed_form_after_ponding(as_rasters):
    dem = write_raster("plain.tif", np.zeros((SIZE, SIZE), np.float32), cell=CELL_SIZE)
    rate, conductivity, suction, deficit = 60, 10, 110, 0.3
    options = ["--rain", rate, "--duration", 3600]
    for name, value in {
        "infiltration": conductivity,
        "suction": suction,
        "moisture-deficit": deficit,
    }.items():
        raster = write_raster(f"{name}.tif", np.full((SIZE, SIZE), value, np.float32), cell=CELL_SIZE)
        options += [f"--{name}", raster if as_rasters else value]
    water = run_storm(dem, *options)

    # Mein and Larson: all rain infiltrates until ponding, and then the soil's capacity does.
    storage = suction * deficit
    ponding = conductivity * storage / (rate - conductivity)
    depth = np.linspace(ponding, rate, 10_000)
    hours = (
        ponding / rate
        + (depth - ponding - storage * np.log((depth + storage) / (ponding + storage))) / conductivity
    )
    expected = np.interp(np.arange(1, 101) / 100, [0, *hours], [0, *depth])
    assert water["loss_mm"] == pytest.approx(expected[-1], rel=0.002)
    assert np.cumsum(water["hyetograph"]["loss_mm_h"]) / 100 == pytest.approx(expected, rel=0.005)


def test_roof_drains_to_its_nearest_walls_without_loss():
    dem = write_raster("plain.tif", np.zeros((9, 11), np.float32), cell=CELL_SIZE)
    building = np.zeros((9, 11), np.uint8)
    building[3:6, 3:8] = 1
    options = ["--rain", 360, "--duration", 10, "--manning", 10, "--curve-number", 50]
    water = run_storm(dem, *options, "--buildings", write_raster("building.tif", building, cell=CELL_SIZE))
    assert water["rain_m3"] == pytest.approx(99 * 0.1, rel=2e-3)

    expected = np.where(building, np.nan, 0)
    expected[[2, 6], 3:8] = [1 / 2, 4 / 3, 3 / 2, 4 / 3, 1 / 2]
    expected[3:6, [2, 8]] = np.array([[1 / 2], [4 / 3], [1 / 2]])
    np.testing.assert_allclose(1000 * read_raster("out/water-final-depth.tif"), expected, atol=1e-3)


FIVE_MINUTES = [[0, 5], [5, 10], [10, 15]]


@pytest.mark.parametrize(
    ("values", "times", "unit", "bounds", "options"),
    [
        ([12, 36, 24], [0, 5, 10], "mm h-1", None, []),
        (np.array([12, 36, 24]) / 3600, [2.5, 7.5, 12.5], "kg m-2 s-1", FIVE_MINUTES, []),
        ([2, 3, 1], [15, 10, 5], "kg m-2", FIVE_MINUTES[::-1], []),
        ([1, 4, 6], [5, 10, 15], "mm", [[0, 5], [0, 10], [0, 15]], []),
        ([0.001, 0.003, 0.002], [5, 10, 15], "m", None, ["--rain-period", "before"]),
        ([7, 8, 11, 13], [0, 5, 10, 15], "mm", None, ["--rain-period", "since-start"]),
        ([9, 10, 3, 5], [595, 600, 605, 610], "mm", None, ["--rain-period", "since-midnight"]),
        ([10, 30, 20], [0, 5, 10], "counts", None, ["--rain-period", "after", "--rain-unit", "0.1 mm"]),
    ],
)
def test_netcdf_conventions_give_the_same_storm(basin, values, times, unit, bounds, options):
    water = run_storm(
        basin, "--rain", write_netcdf(values, times, unit, bounds=bounds), "--duration", 1200, *options
    )
    assert water["hyetograph"]["rain_mm_h"] == pytest.approx(np.repeat([12, 36, 24, 0], 25), abs=1e-3)
    assert water["rain_mm"] == pytest.approx(6, rel=1e-3)


def test_netcdf_may_store_longitude_before_latitude(basin):
    water = run_storm(
        basin, "--rain", write_netcdf([12, 36], [0, 5], "mm/hr", axes=(2, 1)), "--duration", 600
    )
    assert water["hyetograph"]["rain_mm_h"] == pytest.approx(np.repeat([12, 36], 50))


@pytest.mark.parametrize(
    "times",
    [
        {"names": ["2024-06-01T14:00Z", "2024-06-01 16:05+02:00"]},
        {"metadata": [{"TIME_SECONDS": "0"}, {"TIME_SECONDS": "300"}]},
        {"metadata": [{"GRIB_VALID_TIME": "1717250400"}, {"GRIB_VALID_TIME": "1717250700 sec UTC"}]},
    ],
)
def test_times_of_bands_are_read(basin, times):
    water = run_storm(basin, "--rain", write_frames([12, 36], **times), "--duration", 750)
    assert water["hyetograph"]["rain_mm_h"] == pytest.approx(np.repeat([12, 36, 0], [40, 40, 20]))


@pytest.mark.parametrize("extension", ["tif", "nc"])
def test_own_frames_are_read_as_rain(basin, extension):
    options = ["--rain", 36, "--duration", 200, "--frame-interval", 100, "--manning", 10]
    run_thalweg("water-frames", basin, f"frames.{extension}", *options, env=ONE_THREAD)
    water = run_storm(basin, "--rain", f"frames.{extension}", "--rain-period", "after", "--duration", 400)
    assert water["hyetograph"]["rain_mm_h"] == pytest.approx(np.repeat([0, 36, 72, 0], 25), rel=0.01)


def test_frames_follow_the_start_and_gaps_have_no_rain(basin):
    rain = write_netcdf([12, np.nan, 24], [0, 5, 15], "mm/h", bounds=[[0, 5], [5, 10], [15, 20]])
    water = run_storm(basin, "--rain", rain, "--duration", 1200, "--start", "2024-06-01T14:03")
    assert water["hyetograph"]["rain_mm_h"] == pytest.approx(np.repeat([12, 0, 24, 0], [10, 50, 25, 15]))
    assert sum("gaps" in notice for notice in read_report("out")["notices"]) == 2


@pytest.mark.parametrize(
    ("write_rain", "options", "expected_text"),
    [
        (lambda: write_netcdf([1, 2], [0, 5], "mm"), [], "--rain-period"),
        (lambda: write_netcdf([1, 2], [0, 5], "dBZ"), [], "dBZ"),
        (lambda: write_netcdf([1, 2], [0, 5], "mm/h", calendar="360_day"), [], "360_day"),
        (lambda: write_netcdf([1, 2], [5, 10], "mm", bounds=[[0, 7], [5, 10]]), [], "overlaps"),
        (lambda: write_netcdf([1, 2], [0, 5], "mm/h"), ["--start", "2025-01-01"], "no frame during the run"),
        (
            lambda: write_netcdf([1, 3, 2], [0, 5, 10], "mm"),
            ["--rain-period", "since-start"],
            "running total",
        ),
        (lambda: write_frames([1, 2]), [], "band 1 has no time"),
        (lambda: write_frames([1, 2], names=["0 s", "0 min"]), [], "same time"),
        (lambda: write_frames([1, 65535], names=["0 s", "60 s"]), [], "nodata value"),
        (
            lambda: write_frames([1, 2], names=["0 s", "9 s"], transform=(WEST, 1, 0, NORTH + 999, 0, -1)),
            [],
            "no data",
        ),
        (lambda: 50, ["--suction", 100, "--infiltration", 5], "--moisture-deficit"),
    ],
)
def test_ambiguous_rain_is_an_error(basin, write_rain, options, expected_text):
    arguments = ["water-depth", basin, "out.tif", "--rain", write_rain(), "--duration", 600, *options]
    assert expected_text in run_expecting_error(*arguments, env=ONE_THREAD)
    assert not Path("out.tif").exists()
