"""The streamlines product, and the fields that `--method trace` computes."""

from pathlib import Path

import numpy as np
import pytest
from helpers import (
    NORTH,
    WEST,
    compute_raster,
    create_valley,
    get_cell_centre,
    read_features,
    read_raster,
    run_expecting_error,
    run_thalweg,
    write_raster,
)
from osgeo import gdal

TRACE_OPTIONS = ["--method", "trace"]


def compute_lines(dem, *options, output_name="lines.gpkg"):
    run_thalweg("streamlines", dem, output_name, "--overwrite", *options)
    return read_features(output_name)


def get_vertices(line):
    return np.array(line["geometry"].GetPoints())


def write_points(*coordinates):
    Path("points.csv").write_text(
        "x,y,name,ending\n" + "".join(f"{x},{y},spill {i},mine\n" for i, (x, y) in enumerate(coordinates))
    )
    return "points.csv"


@pytest.fixture
def ramp_dem():
    """A plane of 20 rows and 40 columns that descends eastwards by 0.1 m per cell."""
    return write_raster("ramp.tif", np.tile(100 - 0.1 * np.arange(40, dtype=np.float32), (20, 1)))


@pytest.mark.parametrize("output_name", ["lines.gpkg", "lines.fgb", "lines.shp", "lines.geojson"])
def test_line_has_heights_measurements_and_seed_attributes(ramp_dem, output_name):
    [line] = compute_lines(ramp_dem, "--points", write_points(get_cell_centre(9, 5)), output_name=output_name)
    expected_ends = [[*get_cell_centre(9, 5), 99.1], [WEST + 40, NORTH - 5.5, 96.05]]
    assert get_vertices(line)[[0, -1]] == pytest.approx(np.array(expected_ends), abs=1e-3)
    assert (line["length_m"], line["drop_m"]) == pytest.approx((30.5, 3.05), abs=0.02)
    assert (line["seed"], line["direction"], line["steps"], line["ending"]) == (1, "down", 31, "outlet")
    assert line["name"] == "spill 0"


def test_both_directions_each_stop_at_the_limit_or_the_edge(ramp_dem):
    down, up = compute_lines(
        ramp_dem, "--points", write_points(get_cell_centre(9, 5)), "--direction", "both", "--max-length", 12
    )
    assert (down["direction"], down["ending"], down["length_m"]) == ("down", "max-length", 12)
    assert (up["direction"], up["ending"]) == ("up", "edge")
    assert get_vertices(up)[-1, 0] == WEST
    assert up["input_ending"] == "mine"


def test_lengths_are_metres_and_heights_keep_the_dems_unit():
    heights = np.tile(100 - 0.1 * np.arange(40, dtype=np.float32), (20, 1))
    dem = write_raster("feet.tif", heights, transform=(6_500_000, 1, 0, 1_900_000, 0, -1), crs="EPSG:2229")
    [line] = compute_lines(dem, "--points", write_points((6_500_009.5, 1_899_994.5)), "--z-unit", "ft")
    assert (line["length_m"], line["drop_m"]) == pytest.approx((30.5 * 0.3048, 3.05 * 0.3048), rel=1e-3)
    assert get_vertices(line)[0, 2] == pytest.approx(99.1, abs=1e-3)


def test_seed_grid_omits_nodata_and_a_seed_point_on_nodata_is_an_error():
    heights = create_valley(21)
    heights[:, :7] = -9999
    dem = write_raster("cut.tif", heights, nodata=-9999)
    assert len(compute_lines(dem, "--spacing", 7)) == 6
    message = run_expecting_error(
        "streamlines",
        dem,
        "none.gpkg",
        "--points",
        write_points(get_cell_centre(9, 9), get_cell_centre(2, 2)),
    )
    assert "spill 1" in message
    assert not Path("none.gpkg").exists()


def test_lines_keep_their_order_across_batches(ramp_dem):
    lines = compute_lines(ramp_dem, "--spacing", 0.8, "--direction", "both")
    seed_count = len(lines) // 2
    assert seed_count > 1024
    assert [(line["seed"], line["direction"]) for line in lines] == [
        (seed, direction) for seed in range(1, seed_count + 1) for direction in ("down", "up")
    ]


def test_default_lines_cover_the_map_and_run_downhill(sample_dem):
    lines = compute_lines(sample_dem)
    assert 100 < len(lines) < 5000
    assert {"outlet", "other-line"} <= {line["ending"] for line in lines}
    for line in lines:
        assert (np.diff(get_vertices(line)[:, 2]) <= 0).all()
        assert line["length_m"] == pytest.approx(line["geometry"].Length(), rel=2e-3)


def test_default_lines_cross_a_strip_narrower_than_their_separation():
    strip = write_raster("strip.tif", np.tile(np.arange(1, 7, dtype=np.float32)[:, None], (1, 1000)))
    lengths = [line["length_m"] for line in compute_lines(strip)]
    assert len(lengths) > 50
    assert lengths == pytest.approx([6] * len(lengths), abs=0.01)


def test_line_length_to_the_channel_matches_channel_distance(sample_dem):
    lines = compute_lines(sample_dem, "--spacing", 20, "--stop-at-channel")
    stopped_lines = [line for line in lines if line["ending"] == "channel"]
    assert len(stopped_lines) > len(lines) / 2
    inverse_transform = gdal.InvGeoTransform(gdal.Open(str(sample_dem)).GetGeoTransform())

    def sample_raster(raster, points):
        columns, rows = np.array(
            [gdal.ApplyGeoTransform(inverse_transform, *point[:2]) for point in points]
        ).T
        return raster[rows.astype(int), columns.astype(int)]

    assert (
        sample_raster(
            compute_raster("channels", sample_dem), [get_vertices(line)[-1] for line in stopped_lines]
        )
        > 0
    ).all()
    distances = sample_raster(
        compute_raster("channel-distance", sample_dem), [get_vertices(line)[0] for line in stopped_lines]
    )
    # A seed beside a divide may lie in a cell whose centre drains off the DEM.
    assert np.isnan(distances).mean() < 0.005
    assert np.nanmedian(abs(distances - [line["length_m"] for line in stopped_lines])) < 1.5


def test_every_line_on_real_dems_ends_at_an_outlet_or_a_kept_sink(shared):
    for dem in sorted((shared / "dems").iterdir()):
        if dem.suffix == ".hdr":
            continue
        options = ["--crs", "EPSG:4326"] if "no_crs" in dem.name else []
        spacing = {"rome": 400, "srtm": 200, "pozo": 150, "seabed": 20}.get(dem.name.split("_")[0], 40)
        endings = {
            line["ending"]
            for line in compute_lines(dem, "--spacing", spacing, *options, output_name="lines.fgb")
        }
        if "athens" in dem.name:
            endings.discard("sink")  # One courtyard is closed, and few lines start in it.
        assert endings == ({"outlet", "sink"} if "potholes" in dem.name else {"outlet"}), dem.name


@pytest.mark.parametrize(
    ("options", "expected_text"),
    [
        (["--spacing", 5, "--separation", 5], "only one"),
        (["--spacing", 1e-6], "the maximum is 100 GB"),
        (["--separation", 1], "three cells"),
        (["--direction", "up", "--stop-at-channel"], "downhill"),
        (["--jitter", 1], "--jitter"),
    ],
)
def test_invalid_streamline_options_are_errors(valley_dem, options, expected_text):
    assert expected_text in run_expecting_error("streamlines", valley_dem, "lines.gpkg", *options)


@pytest.mark.parametrize(
    "options",
    [
        ["--spacing", 0.02],
        ["--spacing", 0.01, "--max-length", 1],
        ["--spacing", 0.02, "--stop-at-channel"],
        ["--spacing", 0.12, "--direction", "both"],
        # An estimate from the DEM's size alone is within the limit, but every line reaches the east edge.
        ["--spacing", 0.11],
    ],
)
def test_output_over_the_size_limit_is_refused(options):
    dem = write_raster("plane.tif", np.tile(np.linspace(60, 9, 512, dtype=np.float32), (512, 1)))
    message = run_expecting_error("streamlines", dem, "lines.gpkg", *options)
    assert f"--spacing {options[1]} would write" in message
    assert "the maximum is 100 GB" in message
    assert not Path("lines.gpkg").exists()


def test_points_over_the_size_limit_are_refused():
    dem = write_raster("strip.tif", np.tile(np.linspace(3000, 0, 30_000, dtype=np.float32), (3, 1)))
    Path("seeds.csv").write_text("x,y\n" + f"{WEST + 0.5},{NORTH - 1.5}\n" * 150_000)
    assert "lines from --points would write" in run_expecting_error(
        "streamlines", dem, "lines.gpkg", "--points", "seeds.csv"
    )


def test_every_traced_field_matches_closed_form_on_a_plane(ramp_dem):
    # A cell counts the particles that enter it, so the limit reaches half a cell farther at its centre.
    expected = {
        "area": 11,
        "specific-area": 10.5,
        "mean-length": 5.25,
        "length-sum": 10.5 * 5.25,
        "dispersal-area": 10.5,
        "dispersal-length": 5.25,
        "wetness": np.log(105),
    }
    options = ["--max-length", 10, "--seeds-per-cell", 16]
    run_thalweg("map", ramp_dem, "map", "--products", ",".join(expected), *TRACE_OPTIONS, *options)
    for product, value in expected.items():
        assert read_raster(f"map/{product}.tif")[10, 20] == pytest.approx(value, rel=0.01), product


def test_tracing_sums_weights(ramp_dem):
    weights = write_raster("weights.tif", np.full((20, 40), 3, np.float32))
    area = compute_raster("area", ramp_dem, "--weights", weights, *TRACE_OPTIONS, "--max-length", 10)
    assert area[10, 20] == pytest.approx(33)


def test_jitter_depends_on_its_seed_and_not_on_threads(valley_dem):
    def compute_area_bytes(seed, thread_count):
        options = [*TRACE_OPTIONS, "--jitter", 1, "--random-seed", seed, "--overwrite"]
        run_thalweg("area", valley_dem, "area.tif", *options, env={"THALWEG_NUM_THREADS": str(thread_count)})
        return read_raster("area.tif").tobytes()

    assert (
        compute_area_bytes(1, thread_count=1)
        == compute_area_bytes(1, thread_count=3)
        != compute_area_bytes(2, thread_count=3)
    )


@pytest.mark.parametrize(
    ("product", "option"),
    [
        ("area", "--jitter"),
        ("wetness", "--max-length"),
        ("mean-length", "--seeds-per-cell"),
        ("dispersal-length", "--random-seed"),
    ],
)
def test_tracing_options_require_method_trace(valley_dem, product, option):
    assert "add --method trace" in run_expecting_error(product, valley_dem, "out.tif", option, 1)
