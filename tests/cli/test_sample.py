"""The default settings find what the sample DEM was built to show."""

import pytest
from helpers import read_features, run_thalweg


def test_default_map_finds_the_lake_the_sea_and_every_culvert(sample_dem):
    run_thalweg("map", sample_dem, "map")
    levels = {body["kind"]: body["level_m"] for body in read_features("map/network.gpkg", "water_bodies")}
    assert levels == {"lake": 11.5, "sea": 0}
    breaches = read_features("map/network.gpkg", "breaches")
    culverts = read_features(sample_dem.with_name("sample_culverts.geojson"))
    assert len(breaches) == len(culverts) == 6
    for culvert in culverts:
        assert min(culvert["geometry"].Distance(breach["geometry"]) for breach in breaches) < 5


def test_the_road_has_a_crossing_at_every_culvert(sample_dem):
    road_path = sample_dem.with_name("sample_road.geojson")
    run_thalweg("watersheds", sample_dem, "out.gpkg", "--crossings", road_path, "--crossing-area", 5000)
    crossings = read_features("out.gpkg", "watersheds")
    culverts = read_features(sample_dem.with_name("sample_culverts.geojson"))
    assert len(crossings) == len(culverts)
    for crossing, culvert in zip(crossings, culverts):
        midpoint = culvert["geometry"].Centroid().GetPoint_2D()
        assert (crossing["outlet_x"], crossing["outlet_y"]) == pytest.approx(midpoint, abs=12)


def test_the_gauges_lie_on_streams(sample_dem):
    run_thalweg(
        "watersheds", sample_dem, "out.gpkg", "--points", sample_dem.with_name("sample_gauges.geojson")
    )
    gauges = read_features("out.gpkg", "watersheds")
    assert len({gauge["name"] for gauge in gauges}) == 5
    for gauge in gauges:
        assert gauge["snapped_m"] < 3
        assert gauge["area_m2"] > 20_000
        assert not gauge["snap_ambiguous"]
