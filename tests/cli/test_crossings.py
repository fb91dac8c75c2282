"""Culverts and bridges in storms: automatic, burned and given."""

from pathlib import Path

import numpy as np
import pytest
from helpers import (
    NORTH,
    WEST,
    read_features,
    read_raster,
    read_report,
    run_expecting_error,
    run_thalweg,
    write_features,
    write_raster,
)

GRAVITY = 9.81


def create_line(*vertices):
    """`vertices` are in metres east and south of the raster's corner."""
    return "LINESTRING ({})".format(",".join(f"{WEST + x} {NORTH - y}" for x, y in vertices))


def write_road_dem(bed_width=0.0, cell=1, slope=0.01, head_slope=0.3):
    """Writes a channel that runs south along x = 22.5 m, under a road whose toes are at y = 40 and 60 m."""
    y, x = (np.indices((100 // cell, 45 // cell)) + 0.5) * cell
    bed = 100 + slope * (50 - y) + head_slope * np.clip(12 - y, 0, None)
    channel = bed + np.clip(abs(x - 22.5) - bed_width / 2, 0, None)
    road = bed + np.clip((10 - abs(y - 50)) * 0.75, 0, 3)
    return write_raster("dem.tif", np.float32(np.maximum(channel, road)), cell=cell)


def run_inflow(discharge, duration, *options):
    """Returns the final depths and the crossings of a run with an inflow at the channel's upper end."""
    Path("inflow.csv").write_text(f"x,y,discharge\n{WEST + 22.5},{NORTH - 2.5},{discharge}\n")
    options = ["--inflow", "inflow.csv", "--duration", duration, *options]
    run_thalweg(
        "map", "dem.tif", "out", "--overwrite", "--products", "water-final-depth,water-crossings", *options
    )
    water = read_report("out")["water"]
    assert abs(water["balance_error"]) < 1e-6
    assert water["crossing_count"] == len(read_features("out/water-crossings.gpkg"))
    return read_raster("out/water-final-depth.tif"), water.get("crossings", [])


def write_culvert(path="culverts.gpkg", start=(22.5, 39.9), end=(22.5, 60.1), **fields):
    return write_features(
        path, [create_line(start, end)], **{name: [value] for name, value in fields.items()}
    )


@pytest.mark.sanitize
@pytest.mark.parametrize(("bed_width", "discharge", "size"), [(0, 0.1, (0.6, 0.6)), (12, 8, (12, 2.4))])
def test_automatic_crossing_has_the_size_of_its_channel(bed_width, discharge, size):
    write_road_dem(bed_width)
    depth, (crossing,) = run_inflow(discharge, 200)
    assert crossing["source"] == "automatic"
    assert (crossing["width_m"], crossing["height_m"]) == pytest.approx(size, rel=0.1)
    assert crossing["peak_discharge_m3_s"] == pytest.approx(discharge, rel=0.15)
    assert crossing["y"] == pytest.approx(NORTH - 50, abs=2)
    assert depth[80, 22] > 0.05
    assert depth[50].max() == 0


@pytest.mark.parametrize("depth", [0.8, 2])
def test_crossing_of_a_v_shaped_ditch_has_its_bankfull_area(depth):
    y, x = np.indices((100, 45)) + 0.5
    plain = 100 - 0.01 * y + 0.3 * np.clip(12 - y, 0, None) + 0.02 * abs(x - 22.5)
    ditch = np.clip(depth - abs(x - 22.5) / 2, 0, None)
    write_raster("dem.tif", np.float32(np.where(abs(y - 50) < 4, plain + 0.2, plain - ditch)))
    _, (crossing,) = run_inflow(0, 1)
    assert crossing["width_m"] * crossing["height_m"] == pytest.approx(2 * depth**2, rel=0.2)


def test_road_is_crossed_when_its_pond_overflows_the_upstream_edge():
    write_road_dem(head_slope=0)
    depth, (crossing,) = run_inflow(0.1, 200)
    assert crossing["source"] == "automatic"
    assert depth[80, 22] > 0.05


@pytest.mark.parametrize("blocker", ["bank-width", "barriers", "boundary"])
def test_automatic_crossing_can_be_blocked(blocker):
    write_road_dem()
    levee = write_features("levee.gpkg", [create_line((0, 50), (45, 50))], type=["wall"])
    depth, crossings = run_inflow(0.1, 150, f"--{blocker}", 0 if blocker == "bank-width" else levee)
    assert crossings == []
    assert depth[55:].max() == 0


@pytest.mark.parametrize("offset", [0, 4])
def test_burned_stream_has_a_crossing_only_at_the_road(offset):
    write_road_dem()
    stream = create_line(
        (22.5, 0), (22.5 + offset, 15), (22.5, 30), (22.5, 70), (22.5 - offset, 85), (22.5, 99)
    )
    depth, (crossing,) = run_inflow(
        0.1, 200, "--bank-width", 0, "--burn", write_features("burn.gpkg", [stream])
    )
    assert (crossing["source"], crossing["length_m"]) == ("burn", pytest.approx(20, abs=3))
    assert depth[80, 22] > 0.05


@pytest.mark.parametrize("cell", [1, 5])
@pytest.mark.parametrize("control", ["inlet", "outlet"])
def test_culvert_discharge_matches_hds5(control, cell):
    diameter, headwater, tailwater, length = 1.0, 2.0, 1.5, 20.2
    slope = 0.02 if control == "inlet" else 0
    write_road_dem(10, cell, slope, head_slope=0)
    area = np.pi * diameter**2 / 4
    inlet_invert = 100 + slope * length / 2
    if control == "inlet":
        expected = area * np.sqrt(diameter * (headwater / diameter - 0.67 + 0.5 * slope) / 0.0398) / 1.811
    else:
        loss = 1 + 0.5 + 2 * GRAVITY * 0.013**2 * length / (diameter / 4) ** (4 / 3)
        expected = area * np.sqrt(2 * GRAVITY * (headwater - tailwater) / loss)
    levels = [inlet_invert + headwater, 100 + tailwater if control == "outlet" else 90.0]
    edges = [create_line((0, y), (45, y)) for y in (0, 100)]
    culvert = write_culvert(
        diameter=diameter, us_invert=inlet_invert, ds_invert=inlet_invert - slope * length
    )
    options = ["--boundary", write_features("levels.gpkg", edges, level=levels), "--culverts", culvert]
    volumes = []
    for duration in (200, 500):
        run_thalweg(
            "map",
            "dem.tif",
            "out",
            "--overwrite",
            "--products",
            "water-crossings",
            "--duration",
            duration,
            *options,
        )
        volumes.append(read_report("out")["water"]["outflow_m3"])
    (crossing,) = read_features("out/water-crossings.gpkg")
    assert crossing["source"] == "culvert"
    assert (volumes[1] - volumes[0]) / 300 == pytest.approx(expected, rel=0.05)
    # The sudden start makes the ponds oscillate a little.
    assert crossing["peak_discharge_m3_s"] == pytest.approx(expected, rel=0.1)


def test_mouths_move_from_the_embankment_into_the_channel():
    write_road_dem()
    culvert = write_culvert(start=(24.5, 57.5), end=(20.5, 42.5), diameter=0.8, name="Mill <Lane>")
    _, (crossing,) = run_inflow(0.1, 150, "--culverts", culvert)
    assert (crossing["name"], crossing["x"]) == ("Mill <Lane>", WEST + 22.5)
    assert (crossing["inlet_invert_m"], crossing["outlet_invert_m"]) == pytest.approx((100.1, 99.9), abs=0.02)
    (feature,) = read_features("out/water-crossings.gpkg")
    assert feature["geometry"].GetY(0) > feature["geometry"].GetY(1)

    run_thalweg("breaches", "dem.tif", "breaches.gpkg", "--culverts", culvert)
    assert [cut["source"] for cut in read_features("breaches.gpkg")] == ["burn"]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"Diameter (mm)": 600, "Barrels": 2}, {"shape": "circular", "width_m": 0.6, "barrels": 2}),
        ({"DIAM_IN": 24, "WIDTH": 0, "HEIGHT": 0}, {"shape": "circular", "height_m": 0.6096}),
        ({"dia": "0,45 m"}, {"width_m": 0.45}),
        ({"span": 6, "rise": 4, "units": "ft"}, {"shape": "box", "width_m": 1.8288, "height_m": 1.2192}),
        (
            {"Type": "C", "Width_or_D": 0.9, "Number_of": 3, "US_Invert": -99999},
            {"height_m": 0.9, "barrels": 3},
        ),
        (
            {"diameter": 1, "invert_in": 99.8, "invert_out": 99.5},
            {"inlet_invert_m": 99.8, "outlet_invert_m": 99.5},
        ),
    ],
)
def test_culvert_fields_have_many_names(fields, expected):
    write_road_dem(cell=5)
    _, (crossing,) = run_inflow(0.1, 1, "--culverts", write_culvert(**fields))
    assert {name: crossing[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("fields", "expected_text"),
    [
        ({"name": "A1", "width": 2}, '("A1") of culverts.gpkg has no size'),
        ({"diameter": 600}, "diameter_mm"),
        ({"diameter": "1,200"}, "thousands"),
        ({"diameter (cubits)": 2}, "cubits"),
        ({"diameter": 1, "width": 2, "height": 1}, "both"),
        ({"diameter": 1, "barrels": 1.5}, "whole number"),
        ({"diameter": 1, "manning": 75}, "75 for manning"),
        ({"diameter": 1, "us_invert": 0}, "datum"),
        ({"diameter": 1, "end": (22.5, 300)}, "outside the data"),
    ],
)
def test_invalid_culvert_is_an_error(fields, expected_text):
    options = ["--rain", 5, "--duration", 1, "--culverts", write_culvert(**fields)]
    assert expected_text in run_expecting_error("water-depth", write_road_dem(cell=5), "out.tif", *options)
    assert not Path("out.tif").exists()


def test_storm_on_a_global_raster_uses_its_crossings_and_sea():
    row, column = np.indices((30, 72))
    heights = np.where(row > 24, 0, 300 - 10 * row + 40 * abs(column - 10)) + 100 * (row == 12)
    dem = write_raster("dem.tif", np.float32(heights), transform=(0, 5, 0, 75, 0, -5), crs="EPSG:4326")
    burn = write_features("burn.gpkg", ["LINESTRING (52.5 22.5,52.5 2.5)"], crs="EPSG:4326")
    options = ["--burn", burn, "--rain", 50, "--duration", 600]
    run_thalweg("map", dem, "out", "--products", "water-depth,water-crossings", *options)
    (crossing,) = read_report("out")["water"]["crossings"]
    assert crossing["x"] == 52.5
    np.testing.assert_array_equal(read_raster("out/water-depth.tif") < 1e-3, row > 24)
