"""Tests that the values which a reader takes from the report's figures are those of the products."""

import base64
import re
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    create_valley,
    get_cell_centre,
    read_features,
    read_raster,
    read_report,
    run_thalweg,
    write_features,
    write_raster,
)
from osgeo import gdal, ogr
from report_parser import ReportPage, parse_number

MARKUP_NAME = '<b>Weir</b> & "{{job}}"'


def write_points(cells, names):
    points = ["POINT ({} {})".format(*get_cell_centre(*cell)) for cell in cells]
    return write_features("points.gpkg", points, name=names)


def read_gauge_series(path, gauge, field):
    dataset = ogr.Open(path)
    layer = dataset.GetLayer()
    layer.SetAttributeFilter(f"gauge = {gauge}")
    return np.array([(row["time_s"], row[field]) for row in layer])


@pytest.fixture(scope="module")
def landscape_map(tmp_path_factory, sample_dem):
    output_directory = tmp_path_factory.mktemp("map")
    products = "network,profiles,hillslope-table,streamline-distribution"
    run_thalweg("map", sample_dem, output_directory, "--products", products)
    return output_directory


@pytest.mark.parametrize(("chart_name", "key"), [("long profile", "distance_m"), ("chi plot", "chi_m")])
def test_profiles_show_stems_and_knickpoints(landscape_map, chart_name, key):
    stems = read_report(landscape_map)["profiles"]["basins"][0]["stems"]
    chart = ReportPage(landscape_map).get_chart(f"Basin A: {chart_name}")
    assert chart.titles[0].endswith("(m)")
    expected_lines = [np.column_stack([stem[key], stem["elevation_m"]]) for stem in stems]
    tolerance = 0.002 * np.concatenate(expected_lines).max(axis=0)
    lines = chart.read_paths("trunk") + chart.read_paths("tributary")
    for line, expected in zip(lines, expected_lines, strict=True):
        assert (abs(line - expected) < tolerance).all()

    expected_points = [
        line[point["index"]]
        for stem, line in zip(stems, expected_lines, strict=True)
        for point in stem.get("knickpoints", [])
    ]
    centres = np.array([triangle.mean(axis=0) for triangle in chart.read_paths("knickpoint")])
    assert len(centres) == len(expected_points) > 0
    assert all((abs(centres - point) < tolerance).all(axis=1).any() for point in expected_points)


def test_profiles_state_concavity_and_locate_basins(landscape_map):
    page, report = ReportPage(landscape_map), read_report(landscape_map)
    for fit in (report["concavity"], report["concavity"]["basins"][0]):
        assert (
            "{fitted:.2f} (95 % interval {lower_bound:.2f} to {upper_bound:.2f};".format(**fit) in page.text
        )
    outlet = max(read_features(landscape_map / "network.gpkg", "outlets"), key=lambda row: row["area_m2"])
    # The sample is 960 m square, with this upper left corner.
    expected = ((outlet["geometry"].GetX() - 500_000) / 960, (4_400_000 - outlet["geometry"].GetY()) / 960)
    assert page.read_markers("basin")["A"] == pytest.approx(expected, abs=0.001)


def test_relief_chart_shows_flanks_and_steady_curve(landscape_map):
    chart = ReportPage(landscape_map).get_chart("R* against E*")
    flanks = np.array(
        [(row["e_star"], row["r_star"]) for row in read_features(landscape_map / "hillslope-table.gpkg")],
        float,
    )
    assert chart.read_paths("dots")[0] == pytest.approx(flanks[(flanks > 0).all(axis=1)], rel=0.01)
    rate, relief = chart.read_paths("theory")[0].T
    root = np.hypot(1, rate)
    assert relief == pytest.approx((root - np.log((1 + root) / 2) - 1) / rate, rel=0.01)


@pytest.mark.parametrize(("direction", "chart_name"), [("down", "Downstream"), ("up", "Upstream")])
def test_distribution_chart_shows_bins_channels_and_heads(landscape_map, direction, chart_name):
    chart = ReportPage(landscape_map).get_chart(f"{chart_name} distribution")
    rows = read_features(landscape_map / "streamline-distribution.gpkg")
    rows = [row for row in rows if row["direction"] == direction]
    bins = np.rint(10 * np.log10([(row["min_length_m"], row["min_density_m"]) for row in rows]))
    cells, channel_cells, heads = np.array(
        [(row["cells"], row["channel_cells"], row["heads"]) for row in rows]
    ).T

    def get_bin_set(points):
        return set(map(tuple, np.floor(10 * np.log10(points))))

    for decade, corners in enumerate(chart.read_paths("shade")):
        centres = np.sqrt(corners[0::4] * corners[2::4])
        assert get_bin_set(centres) == set(map(tuple, bins[np.floor(np.log10(cells)) == decade]))
    assert decade == int(np.log10(cells.max()))
    assert get_bin_set(chart.read_circles("head")) == set(map(tuple, bins[heads > 0]))

    # A bin is inside a contour if a ray from it crosses an odd number of the segments.
    x, y = (bins + 0.501).T[:, :, None]
    for css_class, expected_fraction in (("inner", 0.5), ("outer", 0.9)):
        x0, y0, x1, y1 = 10 * np.log10(chart.read_paths(css_class)[0]).reshape(-1, 4).T
        is_crossed = ((y0 > y) != (y1 > y)) & (((x0 - x) * (y1 - y) - (x1 - x) * (y0 - y)) * (y1 - y0) > 0)
        fraction = channel_cells[is_crossed.sum(axis=1) % 2 == 1].sum() / channel_cells.sum()
        assert expected_fraction - 0.02 < fraction < expected_fraction + 0.25


def test_report_names_only_the_missing_products(landscape_map):
    assert "Products that add figures" not in ReportPage(landscape_map).text
    run_thalweg("map", write_raster("dem.tif", create_valley(41)), "map", "--channel-area", 100)
    assert re.search(
        "add figures: profiles .*hillslope-table .*streamline-distribution", ReportPage("map").text
    )


def test_catchments_are_outlined_and_their_paths_listed():
    dem, points = write_raster("dem.tif", create_valley(41)), write_points([(20, 15), (20, 38)], ["a", "b"])
    run_thalweg("map", dem, "map", "--products", "watersheds,longest-paths", "--points", points, "--snap", 0)
    page, labels = ReportPage("map"), read_raster("map/watersheds.tif")
    markers = page.read_markers("catchment")
    assert {label: labels[int(41 * y), int(41 * x)] for label, (x, y) in markers.items()} == {"1": 1, "2": 2}
    assert {"outline", "flow-path"} <= set(page.get_attribute_values("path", "class"))
    lengths = [parse_number(row["Length (m)"]) for row in page.read_table("Length (m)")]
    assert lengths == pytest.approx(
        [row["length_m"] for row in read_features("map/longest-paths.gpkg")], abs=0.5
    )


@pytest.mark.sanitize
def test_flood_report_shows_water_then_hydrographs_and_balance():
    dem = write_raster("dem.tif", create_valley(21))
    gauges = write_points([(10, 5), (10, 18)], [MARKUP_NAME, "Žužemberk " * 9])
    products = "water-depth,water-final-depth,water-gauges"
    run_thalweg(
        "map", dem, "map", "--products", products, "--rain", 100, "--duration", 60, "--gauges", gauges
    )
    page, water = ReportPage("map"), read_report("map")["water"]
    assert page.get_attribute_values("img", "alt")[0] == "Map of water-depth.tif"
    assert page.get_headings()[0] == "Hydrographs"
    greatest_legend, final_legend = re.findall('<div class="ramp".*?</div>', page.source)
    assert greatest_legend == final_legend

    chart = page.get_chart("Discharge at gauges")
    assert chart.titles == ["Time (s)", "Discharge (m³/s)"]
    assert chart.legend == [f"1 {MARKUP_NAME}", "2 Žužemberk Žužemberk Žužemb…"]
    for gauge, line in enumerate(chart.read_paths("series"), 1):
        time, discharge = read_gauge_series("map/water-gauges.gpkg", gauge, "discharge_m3_s").T
        assert np.interp(time, *line.T) == pytest.approx(discharge, abs=0.03 * discharge.max())
    assert [row["Name"] for row in page.read_table("Name")] == [MARKUP_NAME, "Žužemberk " * 9]
    assert page.read_markers("gauge")["2"] == pytest.approx((10.5 / 21, 18.5 / 21), abs=0.001)

    volumes = [parse_number(row["Volume (m³)"]) for row in page.read_table("Volume (m³)")]
    assert volumes == pytest.approx([water[key] for key in ("rain_m3", "outflow_m3", "stored_m3")], abs=1e-4)


def test_flood_report_shows_rain_losses_and_crossings():
    heights = create_valley(31)
    heights[18:21] = np.maximum(heights[18:21], 3)  # A road's embankment.
    dem = write_raster("dem.tif", heights)
    culvert = "LINESTRING ({} {}, {} {})".format(*get_cell_centre(15, 17), *get_cell_centre(15, 21))
    culverts = write_features("culverts.gpkg", [culvert], name=[MARKUP_NAME], diameter=[0.45])
    Path("rain.csv").write_text("time (s),rain (mm/h)\n0,60\n60,240\n120,0\n")
    options = ["--rain", "rain.csv", "--infiltration", 10, "--duration", 240, "--culverts", culverts]
    run_thalweg("map", dem, "map", "--products", "water-depth", *options)
    page, water = ReportPage("map"), read_report("map")["water"]
    assert page.get_headings() == ["Rain and volumes", "Crossings", "Job"]
    assert "Rain5 mm" in page.text

    chart = page.get_chart("Hyetograph")
    assert chart.titles == ["Time (min)", "Rate (mm/h)"]
    assert np.interp([0.5, 1.5, 3], *chart.read_paths("rain")[0].T) == pytest.approx([60, 240, 0], abs=0.5)
    assert np.interp(1.5, *chart.read_paths("loss")[0].T) == pytest.approx(10, abs=0.5)

    (row,) = page.read_table("Peak flow (m³/s)")
    assert (row["Name"], row["Opening (m)"]) == (MARKUP_NAME, "Ø 0.45")
    peak_discharge = water["crossings"][0]["peak_discharge_m3_s"]
    assert peak_discharge > 0.01
    assert parse_number(row["Peak flow (m³/s)"]) == pytest.approx(peak_discharge, abs=6e-4)
    assert page.read_markers("crossing")["#1"] == pytest.approx((15.5 / 31, 19.5 / 31), abs=0.02)


def test_depth_map_keeps_water_between_samples():
    """The map samples every third column of this DEM, and the only ditch is in none of those."""
    heights = np.tile(np.abs(np.arange(1200) - 601.0).clip(0, 1), (60, 1)).astype(np.float32)
    heights[[0, -1]] = 1
    dem, depths = write_raster("dem.tif", heights), write_raster("depths.tif", 0.9 * (1 - heights))
    run_thalweg("map", dem, "map", "--products", "water-depth", "--initial-depth", depths, "--duration", 1)
    data_url = ReportPage("map").get_attribute_values("img", "src")[0]
    Path("depth.jpg").write_bytes(base64.b64decode(data_url.split(",")[1]))
    red, _, blue = gdal.Open("depth.jpg").ReadAsArray().astype(int)
    blueness = (blue - red).mean(axis=0)
    assert blueness.max() > 40
    assert blueness.argmax() / len(blueness) == pytest.approx(0.5, abs=0.005)


def test_wave_report_keeps_crests_and_has_bounded_size():
    """Each of 51 gauges has 501 readings."""
    dem = write_raster("dem.tif", np.full((9, 61), -10, np.float32))
    hump = write_raster("hump.tif", np.tile(0.1 * np.exp(-((np.arange(61) / 4) ** 2)), (9, 1)))
    gauges = write_points([(column, 4) for column in range(51)], [MARKUP_NAME] * 51)
    options = [
        "--level",
        0,
        "--initial",
        hump,
        "--duration",
        20,
        "--gauges",
        gauges,
        "--gauge-interval",
        0.04,
    ]
    run_thalweg("map", dem, "map", "--products", "wave-height,wave-gauges", *options)
    page = ReportPage("map")
    assert page.get_attribute_values("img", "alt")[0] == "Map of wave-height.tif"
    assert "the first 9 of 51 gauges. The table lists the first 50 of 51 gauges" in page.text
    assert Path("map/report.html").stat().st_size < 150_000

    time, height = read_gauge_series("map/wave-gauges.gpkg", 9, "height_m").T
    (line,) = page.get_chart("Wave height at gauge 9").read_paths("series")
    assert len(line) <= 400
    assert (line[:, 1].min(), line[:, 1].max()) == pytest.approx((height.min(), height.max()), abs=2e-4)
    row = page.read_table("Highest crest (m)")[8]
    assert row["Name"] == MARKUP_NAME
    assert parse_number(row["Highest crest (m)"]) == pytest.approx(height.max(), abs=6e-4)
    assert parse_number(row["Time of crest (s)"]) == pytest.approx(time[height.argmax()], abs=0.06)


def test_report_without_terrain_products_can_be_overwritten():
    """overview.png is recognised as an output only if the page embeds it."""
    dem = write_raster("dem.tif", create_valley(21))
    run_thalweg("map", dem, "map", "--products", "sky-view")
    assert ReportPage("map").get_attribute_values("img", "alt") == ["Map of sky-view.tif", "Overview"]
    run_thalweg("map", dem, "map", "--products", "sky-view", "--overwrite")
