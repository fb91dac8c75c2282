"""Overland flow and waves from files: input formats, frames, gauges, water balances and errors."""

import json
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    NORTH,
    THALWEG,
    WEST,
    compute_raster,
    create_valley,
    get_cell_centre,
    read_features,
    read_raster,
    run_expecting_error,
    run_thalweg,
    write_features,
    write_raster,
)
from osgeo import gdal

MM_PER_H = 1e-3 / 3600


def run_simulation(dem, products, *options):
    """Writes a map to the directory "out" and returns its report."""
    run_thalweg("map", dem, "out", "--overwrite", "--products", products, *options)
    return json.loads(Path("out/report.json").read_text())


def write_text(name, text):
    Path(name).write_bytes(text.encode())
    return name


def write_points(path, *cells, **fields):
    return write_features(path, ["POINT ({} {})".format(*get_cell_centre(*cell)) for cell in cells], **fields)


def read_gauge_field(path, field):
    return np.array([row[field] for row in read_features(path)])


def test_rain_on_a_plane_matches_kinematic_wave_in_every_product():
    dem = write_raster("plane.tif", (3000 - 0.04 * np.indices((3, 50))[1]).astype(np.float32))
    report = run_simulation(
        dem,
        "water-depth,water-final-depth,water-speed,water-discharge,water-arrival,water-frames,water-gauges",
        *("--rain", 50, "--duration", 900, "--manning", 0.05, "--arrival-depth", 0.002),
        *("--frame-interval", 100, "--start", "2024-06-01T14:30+02:00"),
        *("--gauges", write_points("gauges.gpkg", (39, 1), name=["weir"])),
    )
    discharge = 50 * MM_PER_H * 40
    depth = (0.05 * discharge / 0.04**0.5) ** 0.6
    for product, expected in {
        "depth": depth,
        "final-depth": depth,
        "speed": discharge / depth,
        "discharge": discharge,
        "arrival": 0.002 / (50 * MM_PER_H),
    }.items():
        assert read_raster(f"out/water-{product}.tif")[1, 39] == pytest.approx(expected, rel=0.02), product
    assert np.isnan(read_raster("out/water-arrival.tif")[1, 0])
    assert report["water"]["rain_m3"] == pytest.approx(150 * 50 * MM_PER_H * 900, rel=1e-3)
    assert abs(report["water"]["balance_error"]) < 1e-6

    frames = read_raster("out/water-frames.tif")[:, 1, 39]
    assert frames[[0, 1, 9]] == pytest.approx([0, 100 * 50 * MM_PER_H, depth], rel=0.02)
    dataset = gdal.Open("out/water-frames.tif")
    assert dataset.GetRasterBand(2).GetMetadataItem("TIME_BEGIN") == "2024-06-01T12:31:40Z"
    assert read_gauge_field("out/water-gauges.gpkg", "time_s") == pytest.approx(np.arange(301) * 3)
    assert read_gauge_field("out/water-gauges.gpkg", "discharge_m3_s")[-1] == pytest.approx(
        3 * discharge, rel=0.01
    )
    assert set(read_gauge_field("out/water-gauges.gpkg", "name")) == {"weir"}


@pytest.mark.parametrize(
    "table",
    [
        "time (s),rain (mm/h)\n0,25.4\n60,50.8\n120,0\n",
        "0,25.4\n60,50.8\n",  # The last rate lasts one interval.
        "\ufeffMinutes;Intensity [mm/hr]\r\n0;25,4\r\n1;50,8\r\n2;0\r\n",
        "station\ttime_min\train_in_h\n7\t0\t1\n7\t1\t2\n7\t2\t0\n",
        "time,rain\n14:30,25.4\n14:31,50.8\n14:32,0\n",
        "date,time,rain\n2024-06-01,23:59,25.4\n2024-06-01,24:00,50.8\n2024-06-02,00:01,0\n",
        "when,rain\n2024-10-27T02:59+02:00,25.4\n2024-10-27T02:00+01:00,50.8\n2024-10-27T02:01+01:00,0\n",
    ],
)
@pytest.mark.sanitize
def test_rain_table_formats_give_the_same_volume(valley_dem, table):
    report = run_simulation(
        valley_dem, "water-depth", "--rain", write_text("rain.csv", table), "--duration", 150
    )
    assert report["water"]["rain_m3"] == pytest.approx(441 * 76.2 * 60 * MM_PER_H, rel=1e-3)


@pytest.mark.parametrize(
    ("table", "expected_text"),
    [
        ("time,rain (mm)\n0,5\n60,3\n", "depths of rain"),
        ("time,rain (furlongs)\n0,5\n60,3\n", "furlongs"),
        ("time,north,south\n0,5,6\n60,3,4\n", "which column"),
        ("time,rain\n1717250000,5\n1717250060,3\n", "when the run is over"),
    ],
)
def test_ambiguous_rain_table_is_an_error(valley_dem, table, expected_text):
    rain = write_text("rain.csv", table)
    assert expected_text in run_expecting_error(
        "water-depth", valley_dem, "out.tif", "--rain", rain, "--duration", 100
    )
    assert not Path("out.tif").exists()


def test_constant_rasters_match_scalar_options(valley_dem):
    def write_coarse_raster(name, value):
        return write_raster(
            name, np.full((5, 5), value, np.float32), transform=(WEST - 9, 9, 0, NORTH + 9, 0, -9)
        )

    rasters = [
        write_coarse_raster("rain.tif", 80),
        write_coarse_raster("n.tif", 0.1),
        write_coarse_raster("infiltration.tif", 30),
    ]
    depths = []
    for rain, manning, infiltration in [(80, 0.1, 30), rasters]:
        options = ["--rain", rain, "--manning", manning, "--infiltration", infiltration, "--duration", 200]
        water_report = run_simulation(valley_dem, "water-depth", *options)["water"]
        assert water_report["infiltration_m3"] == pytest.approx(water_report["rain_m3"] * 30 / 80, rel=1e-4)
        depths.append(read_raster("out/water-depth.tif"))
    np.testing.assert_allclose(*depths, rtol=1e-3)


def test_each_inflow_uses_the_hydrograph_column_with_its_name(valley_dem):
    points = write_points("inflows.gpkg", (10, 0), (6, 8), name=["Main", "Side"], discharge=[0.5, 0.25])
    options = ["--inflow", points, "--duration", 60, "--gauges", write_points("gauge.gpkg", (10, 17))]
    assert run_simulation(valley_dem, "water-gauges", *options)["water"]["inflow_m3"] == pytest.approx(45)
    assert read_gauge_field("out/water-gauges.gpkg", "discharge_m3_s")[-1] == pytest.approx(0.75, rel=0.01)

    table = write_text("q.csv", "time (s),side (l/s),main (m3/s)\n0,100,0\n20,100,1\n40,0,0\n")
    water_report = run_simulation(valley_dem, "water-gauges", *options, "--hydrograph", table)["water"]
    assert water_report["inflow_m3"] == pytest.approx(20 + 3)
    assert abs(water_report["balance_error"]) < 1e-6

    table = write_text("q.csv", "time (s),main\n0,1\n20,0\n")
    assert "Side" in run_expecting_error(
        "water-gauges", valley_dem, "out.csv", *options, "--hydrograph", table
    )


def test_hydrograph_of_another_point_is_an_error(valley_dem):
    options = ["--inflow", write_points("inflow.gpkg", (10, 0), name=["A"]), "--duration", 20]
    table = write_text("q.csv", "time (s),flow B (m3/s)\n0,1\n20,0\n")
    assert '"A"' in run_expecting_error("water-depth", valley_dem, "out.tif", *options, "--hydrograph", table)


def test_discharge_field_is_converted_by_its_unit(valley_dem):
    points = write_text("inflow.csv", "x,y,flow,unit\n{},{},250,l/s\n".format(*get_cell_centre(10, 0)))
    report = run_simulation(valley_dem, "water-depth", "--inflow", points, "--duration", 20)
    assert report["water"]["inflow_m3"] == pytest.approx(5)


def test_band_units_are_converted_or_are_an_error(valley_dem):
    def write_rate(name, value, unit):
        write_raster(name, np.full((21, 21), value, np.float32))
        dataset = gdal.Open(name, gdal.GA_Update)
        dataset.GetRasterBand(1).SetUnitType(unit)
        return name

    options = ["--rain", write_rate("rain.tif", 0.02, "kg m-2 s-1"), "--duration", 100]
    infiltration = write_rate("infiltration.tif", 432, "mm/day")
    water_report = run_simulation(valley_dem, "water-depth", *options, "--infiltration", infiltration)[
        "water"
    ]
    assert water_report["rain_m3"] == pytest.approx(441 * 0.002, rel=1e-3)
    assert water_report["infiltration_m3"] == pytest.approx(441 * 0.0005, rel=1e-3)

    write_rate("rain.tif", 5, "mm")
    assert 'unit "mm"' in run_expecting_error("water-depth", valley_dem, "out.tif", *options)


@pytest.mark.parametrize("extension", ["xlsx", "ods"])
def test_spreadsheet_header_may_have_numeric_station_names(valley_dem, extension):
    points = write_points("inflows.gpkg", (10, 0), (6, 8), name=["101", "102"])
    write_text("q.csv", "time,101,102\n14:30:00,0.1,0.3\n14:31:00,0.1,0.3\n")
    source = gdal.OpenEx("q.csv", gdal.OF_VECTOR, open_options=["HEADERS=YES", "AUTODETECT_TYPE=YES"])
    gdal.VectorTranslate(f"q.{extension}", source).FlushCache()
    options = ["--inflow", points, "--hydrograph", f"q.{extension}", "--duration", 20]
    assert run_simulation(valley_dem, "water-depth", *options)["water"]["inflow_m3"] == pytest.approx(8)


def test_outflow_region_confines_flow_in_a_channel_without_banks():
    row, column = np.indices((80, 7))
    dem = write_raster("channel.tif", np.where(column % 6 == 0, np.nan, -0.01 * row - 0.02 * column))
    options = ["--inflow", write_points("inflow.gpkg", (3, 10), discharge=[0.5]), "--duration", 400]
    options += ["--gauges", write_points("gauge.gpkg", (3, 70))]
    # By default the right side is open, since the ground falls toward it.
    run_simulation(dem, "water-gauges", *options)
    assert read_gauge_field("out/water-gauges.gpkg", "discharge_m3_s")[-1] < 0.25

    outlet = write_raster("outlet.tif", (row == 79).astype(np.uint8))
    assert "notices" not in run_simulation(dem, "water-gauges", *options, "--outflow", outlet)
    assert read_gauge_field("out/water-gauges.gpkg", "discharge_m3_s")[-1] == pytest.approx(0.5, rel=0.005)

    inland = write_raster("inland.tif", ((row == 40) & (column == 3)).astype(np.uint8))
    assert "none of the DEM's edge" in run_expecting_error(
        "water-gauges", dem, "out.csv", *options, "--outflow", inland
    )


def test_geographic_dem_in_feet_matches_metric_dem():
    options = ["--rain", 100, "--duration", 600]
    metric = compute_raster(
        "water-depth",
        write_raster("m.tif", create_valley(21), transform=(WEST, 15.5, 0, NORTH, 0, -30.95)),
        *options,
    )
    arc_second = 1 / 3600
    dem = write_raster(
        "ft.tif",
        create_valley(21) / 0.3048,
        transform=(10, arc_second, 0, 60, 0, -arc_second),
        crs="EPSG:4326",
    )
    np.testing.assert_allclose(
        compute_raster("water-depth", dem, *options, "--z-unit", "ft"), metric, rtol=0.01
    )


@pytest.mark.parametrize(
    ("product", "options", "expected_text"),
    [
        ("water-depth", [], "--rain"),
        ("water-depth", ["--rain", 5, "--hydrograph", 3], "--inflow"),
        ("water-depth", ["--rain", "missing.csv"], "missing.csv"),
        ("water-depth", ["--rain", 5, "--start", "noon"], "noon"),
        ("water-frames", ["--rain", 5, "--frame-interval", 0.001], "--frame-interval"),
        ("wave-height", ["--level", 5], "--initial"),
        ("wave-height", ["--level", -5, "--wind", 10], "--level"),
        ("wave-height", ["--level", 1e15, "--wind", 10], "steps"),
    ],
)
def test_invalid_simulation_options_are_an_error(valley_dem, product, options, expected_text):
    assert expected_text in run_expecting_error(product, valley_dem, "out.tif", "--duration", 100, *options)
    assert not Path("out.tif").exists()


def test_an_unstable_run_is_an_error(valley_dem):
    surface = write_raster("surface.tif", (1e8 * (-1) ** np.indices((21, 21)).sum(0)).astype(np.float32))
    options = ["--level", 1e30, "--initial", surface, "--duration", 1e-14]
    assert "unstable" in run_expecting_error("wave-height", valley_dem, "out.tif", *options)
    assert not Path("out.tif").exists()


def test_cancelled_simulation_leaves_no_output(valley_dem):
    command = [THALWEG, "water-frames", valley_dem, "out.tif", "--rain", "50", "--duration", "1e6"]
    with subprocess.Popen(
        [*command, "--progress=json"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as process:
        assert any(b"overland flow" in line for line in process.stdout)
        process.send_signal(signal.SIGINT)
        assert b"cancelled" in process.communicate(timeout=60)[0]
    assert list(Path().iterdir()) == [Path(valley_dem.name)]


def test_seiche_matches_analytic_solution():
    bed = np.full((3, 52), 2990, np.float32)
    bed[:, [0, -1]] = 3001
    dem = write_raster("lake.tif", bed, cell=200)
    shape = 0.1 * np.cos(np.pi * (np.indices(bed.shape)[1] - 0.5) / 50)
    gauge = write_text("gauge.csv", f"x,y\n{WEST + 300},{NORTH - 300}\n")
    options = ["--level", 3000, "--initial", write_raster("tilt.tif", shape, cell=200), "--friction", 0]
    options += ["--closed-edges"]
    run_simulation(
        dem, "wave-height,wave-frames,wave-gauges", *options, "--duration", 3000, "--gauges", gauge
    )

    expected = 0.1 * np.cos(2 * np.pi * np.arange(301) * 10 / 2019.3)
    assert read_gauge_field("out/wave-gauges.gpkg", "height_m") == pytest.approx(expected, abs=1e-3)
    assert read_raster("out/wave-frames.tif")[:, 1, 1] == pytest.approx(expected[::10], abs=1e-3)
    np.testing.assert_allclose(
        read_raster("out/wave-height.tif"), np.where(bed > 3000, np.nan, abs(shape)), atol=1e-3
    )

    dry_gauge = write_text("gauge.csv", f"x,y\n{WEST + 100},{NORTH - 300}\n")
    assert "not on the water" in run_expecting_error(
        "wave-gauges", dem, "out.csv", *options, "--duration", 9, "--gauges", dry_gauge
    )


@pytest.mark.parametrize("wind", ["20", "wind.csv", "wind.tif"])
def test_wind_setup_matches_analytic_solution(wind):
    dem = write_raster("lake.tif", np.full((20, 3), -2, np.float32), cell=50)
    write_text("wind.csv", "time (h),speed (km/h),direction\n0,72,180\n9,72,180\n")
    write_raster("wind.tif", np.full((20, 3), 20, np.float32), cell=50)
    options = ["--level", 0, "--wind", wind, "--wind-from", 180, "--friction", 0.02, "--duration", 3000]
    last_frame = compute_raster("wave-frames", dem, *options, "--closed-edges")[-1, :, 1]
    stress = 1.225 / 1025 * 2.1e-3 * 20**2
    assert last_frame[0] - last_frame[-1] == pytest.approx(950 * stress / (9.81 * 2), rel=0.005)


@pytest.mark.parametrize(("latitude", "expected_sign"), [(55, 1), (-55, -1)])
def test_coriolis_deflection_depends_on_hemisphere(latitude, expected_sign):
    sea = np.full((20, 20), -50, np.float32)
    dem = write_raster("sea.tif", sea, transform=(0, 0.5, 0, latitude + 2.5, 0, -0.25), crs="EPSG:4326")
    options = ["--level", 0, "--wind", 15, "--duration", 15_000, "--closed-edges"]
    last_frame = compute_raster("wave-frames", dem, *options)[-1]
    assert expected_sign * (last_frame[-1].mean() - last_frame[0].mean()) > 0.1


def compute_checkerboard_fraction(depth):
    """Returns the fraction of cells that are peaks between four pits, or the reverse, by at least 1 mm."""

    def get_neighbours(grid):
        return np.stack([grid[:-2, 1:-1], grid[2:, 1:-1], grid[1:-1, :-2], grid[1:-1, 2:]])

    rise = depth[1:-1, 1:-1] - get_neighbours(depth)
    sign = (rise > 1e-3).all(0).astype(int) - (rise < -1e-3).all(0)
    return np.mean((sign[1:-1, 1:-1] * get_neighbours(sign) < 0).all(0))


@pytest.mark.parametrize("name", ["gabilan_raw_1m.bil", "athens_urban_dsm_1m.tif"])
def test_heavy_rain_on_raw_lidar_conserves_volume(shared, name):
    gdal.Translate("dem.tif", str(shared / "dems" / name), srcWin=[100, 80, 128, 128])
    report = run_simulation("dem.tif", "water-final-depth", "--rain", 50, "--duration", 1800)
    depth = read_raster("out/water-final-depth.tif")
    assert depth.min() >= 0
    assert depth.sum() == pytest.approx(report["water"]["stored_m3"], rel=1e-3)
    assert abs(report["water"]["balance_error"]) < 1e-5
    assert compute_checkerboard_fraction(depth) == 0
