"""Tests the styles in QGIS, the pixels of the overview, and the content of the report."""

import base64
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import create_valley, read_raster, run_expecting_error, run_thalweg, write_raster
from rendering import read_rgba, render_in_qgis
from report_parser import ReportPage

CHARTS = ["Slope against area", "Distribution of hillslope length", "Mean hillslope length by aspect"]


def is_water(image):
    return image[..., 2] - image[..., 0] > 60


@pytest.fixture(scope="module")
def sample_map(tmp_path_factory, sample_dem):
    output_directory = tmp_path_factory.mktemp("map")
    run_thalweg("map", sample_dem, output_directory)
    return output_directory


def test_qgis_applies_map_styles(sample_map):
    rasters = [sample_map / f"{name}.tif" for name in ("area", "channels", "basins")]
    area, channels, basins = render_in_qgis(*rasters)

    assert area["renderer"] == "singlebandpseudocolor"
    brightness = read_rgba("area.png")[..., :3].sum(axis=-1)
    assert np.corrcoef(brightness.ravel(), np.log(read_raster(rasters[0])).ravel())[0, 1] < -0.98

    assert channels["renderer"] == basins["renderer"] == "paletted"
    assert np.array_equal(read_rgba("channels.png")[..., 3] > 0, read_raster(rasters[1]) > 0)
    labels, rendered = read_raster(rasters[2]), read_rgba("basins.png")
    assert np.array_equal(rendered[..., 3] > 0, labels > 0)
    assert len(np.unique(rendered[labels > 0], axis=0)) == len(np.unique(labels[labels > 0]))


def test_single_products_are_styled_on_request(sample_dem):
    run_thalweg("area", sample_dem, "plain.tif")
    assert [path.name for path in Path().iterdir()] == ["plain.tif"]

    # This DEM has more basins than a legend lists, and more columns than a preview has.
    noise = write_raster("noise.tif", np.random.default_rng(1).random((90, 1100), dtype=np.float32))
    run_thalweg("basins", noise, "many.tif", "--channel-area", 15, "--stub-length", 0, "--qml")
    render_in_qgis("many.tif")
    labels = read_raster("many.tif")
    assert np.nanmax(labels) > 1000
    assert np.array_equal(read_rgba("many.png")[..., 3] > 0, labels > 0)


def test_existing_qml_is_not_overwritten(valley_dem):
    Path("area.qml").write_text("user style")
    assert "area.qml exists" in run_expecting_error("area", valley_dem, "area.tif", "--qml")
    assert Path("area.qml").read_text() == "user style"
    assert not Path("area.tif").exists()


def test_overview_draws_channel_at_its_position():
    """The valley is off-centre, the cells are 1 x 2 m, and one corner is nodata."""
    heights = create_valley(61)[:, 20:]
    heights[:10, -10:] = np.nan
    dem = write_raster("dem.tif", heights, transform=(500_000, 1, 0, 5_000_000, 0, -2))
    for product in ("network", "channels"):
        run_thalweg("map", dem, product, "--products", product, "--channel-area", 300)
        image = read_rgba(f"{product}/overview.png")
        rows, columns = image.shape[:2]
        assert columns / rows == pytest.approx(41 / 122, rel=0.01)
        water_rows, water_columns = np.nonzero(is_water(image))
        assert np.ptp(water_rows) > 0.7 * rows
        assert (water_columns.mean() + 0.5) / columns * 41 == pytest.approx(10.5, abs=0.2)
        assert (image[..., 3] == 0).mean() == pytest.approx(100 / heights.size, rel=0.1)
        assert image[0, -1, 3] == 0
        # The light comes from the left, so the bank that faces it is the brighter.
        assert image[rows // 2, columns // 2, :3].sum() > image[rows // 2, columns // 8, :3].sum() + 100


def test_report_is_self_contained_and_matches_json(sample_map):
    page, report = ReportPage(sample_map), json.loads((sample_map / "report.json").read_text())
    assert not re.search(r"<script|<link|href=|url\(|https?:", page.source)
    overview, *maps = page.get_attribute_values("img", "src")
    assert base64.b64decode(overview.split(",")[1]) == (sample_map / "overview.png").read_bytes()
    assert len(maps) == len(list(sample_map.glob("*.tif")))
    assert all(source.startswith("data:image/jpeg;base64,/9j/") for source in maps)
    profiles = [f"Basin {letter}: {kind}" for letter in "ABC" for kind in ("long profile", "chi plot")]
    assert page.get_attribute_values("svg", "aria-label") == profiles + CHARTS
    assert f"Channel heads{report['head_count']}" in page.text

    lengths = report["hillslope_length"]
    bars = page.get_path_vertices("bars", CHARTS[1])[0].reshape(-1, 4, 2)
    heights = bars[:, 0, 1] - bars[:, 1, 1]
    shares = np.array(lengths["bin_area_shares"])
    assert heights / heights.sum() == pytest.approx(shares / shares.sum(), abs=0.001)

    centres, corners = np.array([petal[:2] for petal in page.get_path_vertices("bars", CHARTS[2])]).transpose(
        1, 0, 2
    )
    east, south = (corners - centres).T
    means = np.array(lengths["aspect_mean_m"])
    assert np.hypot(east, south) / np.hypot(east, south).sum() == pytest.approx(means / means.sum(), rel=0.01)
    assert (np.degrees(np.arctan2(east, -south)) + 21) % 360 == pytest.approx(45 * np.arange(8), abs=1)


def test_slope_area_chart_uses_full_resolution_slope():
    """On this parabola slope is proportional to area, so the log-log line has gradient 1."""
    distance = np.arange(1500, dtype=np.float64) + 1
    heights = np.tile(-1e-4 * distance**2, (40, 1)).astype(np.float32)
    run_thalweg("map", write_raster("dem.tif", heights), "map", "--products", "area")
    page = ReportPage("map")
    grid, line = page.get_path_vertices("grid", CHARTS[0])[0], page.get_path_vertices("line", CHARTS[0])[0]
    decade = [np.diff(np.unique(grid[:, axis]))[0] for axis in (0, 1)]
    assert np.polyfit(line[:, 0] / decade[0], -line[:, 1] / decade[1], 1)[0] == pytest.approx(1, abs=0.03)


def test_report_escapes_file_and_crs_names():
    name = "a<img src=x onerror=alert(1)> {{maps}} & \"ü'.tif"
    crs = 'LOCAL_CS["<script>site</script>",UNIT["metre",1]]'
    dem = write_raster(name, create_valley(21), crs=crs)
    run_thalweg("map", dem, "map", "--products", "area", "--weights", dem)
    page = ReportPage("map")
    assert page.text.count(name) == 3
    assert "<script>site</script>" in page.text
    assert len(page.get_attribute_values("img", "src")) == 2
    assert not page.get_attribute_values("script", "src")


@pytest.mark.parametrize(
    ("shape", "products"),
    [((1, 1), []), ((1, 3000), []), ((30, 30), []), ((30, 30), ["--products", "azimuth,links,edge-inflow"])],
)
def test_flat_and_tiny_dems_get_a_valid_report(shape, products):
    run_thalweg("map", write_raster("dem.tif", np.full(shape, 5, np.float32)), "map", *products)
    assert not is_water(read_rgba("map/overview.png")).any()
    styles = [path.with_suffix(".qml").read_text(encoding="utf-8") for path in Path("map").glob("*.tif")]
    for text in [re.sub(r'src="[^"]*"', "", ReportPage("map").source), *styles]:
        assert not re.search(r"\b(nan|inf|null)\b", text)
    assert all(ElementTree.fromstring(style).find("pipe/rasterrenderer") is not None for style in styles)
