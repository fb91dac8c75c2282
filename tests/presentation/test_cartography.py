"""What QGIS and overview.png draw of a network at each scale, and the colours of water products."""

from pathlib import Path

import numpy as np
import pytest
from helpers import (
    create_rough_hills,
    create_valley,
    read_features,
    read_raster,
    run_thalweg,
    write_raster,
)
from rendering import HEAD_ORANGE, RIVER_BLUE, read_rgba, render_in_qgis

WATER_BLUE = "#a9d1f2"
CUT_MAGENTA = "#d1217d"
DIVIDE_BROWN = "#7d5233"


def has_colour(image, colour):
    return (image[..., :3] == list(bytes.fromhex(colour[1:]))).all(axis=-1)


def write_valley_with_road_and_lake():
    """The valley drains south along column 30. A road crosses rows 23 to 27, and a lake rows 50 to 59."""
    row, column = np.indices((80, 61))
    heights = 50 - 0.02 * row + 0.1 * abs(column - 30)
    heights[23:28] = np.maximum(heights[23:28], 51)
    lake = write_raster("lake.tif", np.uint8((abs(row - 54.5) < 5) & (abs(column - 30) < 8)))
    return write_raster("dem.tif", np.float32(heights)), "--water-bodies", lake, "--channel-area", 300


def test_network_is_generalised_by_scale():
    cell = 30
    dem = write_raster("dem.tif", create_rough_hills(160, 160) * cell, cell=cell)
    run_thalweg("network", dem, "n.gpkg", "--qml", "--channel-area", 30 * cell**2, "--water-bodies", "none")
    # The DEM is 40, 160 and 3200 mm wide on the map.
    scales = [4000 * cell, 1000 * cell, 50 * cell]
    names = ("reaches", "heads", "confluences", "basins", "outlets", "main_catchments")
    keys = [(name, scale) for name in names for scale in scales]
    drawn = dict(zip(keys, render_in_qgis(*(f"n.gpkg|layername={name}@{scale}" for name, scale in keys))))
    counts = {name: [len(drawn[name, scale]) for scale in scales] for name in names}
    totals = {name: len(read_features("n.gpkg", name)) for name in names}

    for name in ("heads", "confluences", "basins"):
        assert counts[name] == [0, 0, totals[name]]
    assert 0 < counts["reaches"][0] < counts["reaches"][1] < counts["reaches"][2] == totals["reaches"]
    assert counts["outlets"][1] < counts["outlets"][2] == totals["outlets"]
    assert counts["main_catchments"] == [totals["main_catchments"]] * 3
    assert len({item["colour"] for item in drawn["main_catchments", scales[0]]}) == totals["main_catchments"]
    for scale in scales:
        reaches = {reach["id"]: reach for reach in drawn["reaches", scale]}
        for reach in reaches.values():
            assert 0.15 < reach["width"] < 2
            if reach["downstream_id"] != 0:
                assert reaches[reach["downstream_id"]]["width"] > reach["width"]


def test_qgis_hides_paths_across_water_and_rings_cuts():
    dem, *options = write_valley_with_road_and_lake()
    for output in ("n.gpkg", "n.shp"):
        run_thalweg("network", dem, output, "--qml", *options)
    names = ("reaches", "water_bodies", "breaches", "heads")
    sources = [f"n.gpkg|layername={name}" for name in names] + [
        "n.shp",
        *(f"n_{name}.shp" for name in names[1:]),
    ]
    drawn = render_in_qgis(*(f"{source}@300" for source in sources))
    all_reaches = read_features("n.gpkg", "reaches")
    land_ids = [reach["id"] for reach in all_reaches if reach["water_body_id"] == 0]
    assert 0 < len(land_ids) < len(all_reaches)
    for reaches, (lake,), (cut,), heads in (drawn[:4], drawn[4:]):
        assert [(reach["id"], reach["colour"]) for reach in reaches] == [
            (id_, RIVER_BLUE) for id_ in land_ids
        ]
        assert lake["colour"] == WATER_BLUE
        assert (cut["colour"], cut["symbol_layer_count"]) == (CUT_MAGENTA, 2)
        assert {head["colour"] for head in heads} == {HEAD_ORANGE}


def test_network_is_drawn_in_a_project_without_a_crs():
    dem = write_raster("dem.tif", create_rough_hills(100, 100), crs=None)
    run_thalweg("network", dem, "n.gpkg", "--qml", "--channel-area=30", "--water-bodies=none")
    sources = [f"n.gpkg|layername={name}@{scale}" for scale in (-3000, -50) for name in ("reaches", "heads")]
    large_reaches, no_heads, reaches, heads = map(len, render_in_qgis(*sources))
    assert 0 < large_reaches < reaches == len(read_features("n.gpkg", "reaches"))
    assert (no_heads, heads) == (0, len(read_features("n.gpkg", "heads")))


@pytest.mark.sanitize
def test_overview_draws_water_cuts_heads_and_divides():
    dem, *options = write_valley_with_road_and_lake()
    run_thalweg("map", dem, "map", "--products", "network", *options)
    image = read_rgba("map/overview.png")
    pixels_per_cell = image.shape[0] / 80

    def get_window(top, bottom, left, right):
        top, bottom, left, right = (round(index * pixels_per_cell) for index in (top, bottom, left, right))
        return image[top:bottom, left:right]

    assert has_colour(get_window(52, 58, 25, 36), WATER_BLUE).all()
    assert has_colour(get_window(65, 75, 29, 32), RIVER_BLUE).any(axis=1).all()
    assert has_colour(get_window(24, 27, 28, 33), CUT_MAGENTA).any(axis=1).all()
    assert has_colour(image, HEAD_ORANGE).any()


def test_overview_and_qgis_select_the_same_rivers():
    run_thalweg(
        "map",
        write_raster("dem.tif", create_rough_hills(256, 256)),
        "map",
        "--products=network",
        "--channel-area=20",
        "--water-bodies=none",
    )
    image = read_rgba("map/overview.png")
    assert image.shape[:2] == (512, 512)
    assert not has_colour(image, HEAD_ORANGE).any()
    assert has_colour(image, DIVIDE_BROWN).any()
    # Two pixels for each cell of 1 m, at 96 pixels per inch.
    (drawn,) = render_in_qgis(f"map/network.gpkg|layername=reaches@{0.5 * 96 / 0.0254}")
    drawn_ids = {reach["id"] for reach in drawn}
    is_blue = image[..., 2] - image[..., 0] > 20
    blue_fractions = {True: [], False: []}
    for reach in read_features("map/network.gpkg", "reaches"):
        x, y, _ = np.array(reach["geometry"].GetPoints()).T
        pixels = np.clip([2 * (5_000_000 - y), 2 * (x - 500_000)], 0, 511).astype(int)
        blue_fractions[reach["id"] in drawn_ids].extend(is_blue[tuple(pixels)][1:-1])
    assert np.mean(blue_fractions[True]) > 0.85
    assert np.mean(blue_fractions[False]) < 0.15


def test_depth_products_share_one_scale():
    dem = write_raster("dem.tif", create_valley(21))
    run_thalweg("map", dem, "map", "--products=water-depth,water-final-depth", "--rain=300", "--duration=60")
    assert Path("map/water-depth.qml").read_text() == Path("map/water-final-depth.qml").read_text()
    render_in_qgis("map/water-depth.tif")
    depths, opacities = read_raster("map/water-depth.tif"), read_rgba("water-depth.png")[..., 3]
    assert opacities.flat[depths.argmin()] < 20 < opacities.flat[depths.argmax()]


def test_hazard_classes_and_hillslope_lengths_have_ordered_colours():
    # Still water in a closed basin has a hazard of half its depth.
    depths = np.zeros((5, 11), np.float32)
    depths[2, 1:10:2] = [0.01, 1.4, 1.6, 4.9, 5.1]
    water = "--initial-depth", write_raster("depth.tif", depths), "--duration=1"
    run_thalweg("water-hazard", write_raster("pits.tif", 10 - depths), "hazard.tif", "--qml", *water)
    hills = write_raster("dem.tif", create_rough_hills(100, 100))
    run_thalweg("hillslope-table", hills, "hillslopes.gpkg", "--qml", "--channel-area=60")
    _, hillslopes = render_in_qgis("hazard.tif", "hillslopes.gpkg@1000")

    image = read_rgba("hazard.png")
    assert np.array_equal(image[..., 3] > 0, depths > 1)
    low, moderate, significant, extreme = image[2, 3:10:2, 1]
    assert low > moderate > significant > extreme

    assert len(hillslopes) == len(read_features("hillslopes.gpkg"))
    measured = [item for item in hillslopes if isinstance(item["length_m"], float)]
    colours = [item["colour"] for item in sorted(measured, key=lambda item: item["length_m"])]
    assert len(set(colours)) == 6
    assert colours == sorted(colours, reverse=True)
