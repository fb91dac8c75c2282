"""An output format stores the product exactly, or the job is rejected before it computes."""

import os
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    NORTH,
    THALWEG,
    WEST,
    compute_raster,
    create_spatial_reference,
    create_valley,
    get_cell_centre,
    read_raster,
    run_expecting_error,
    run_thalweg,
    write_features,
    write_raster,
)
from numpy.testing import assert_allclose, assert_array_equal
from osgeo import gdal

# A job that reaches its computation fails with a different message.
ABSENT_DEVICE = "--device=99"
ROTATED = (WEST, 8, 6, NORTH, 6, -8)
SOUTH_UP = (WEST, 10, 0, NORTH, 0, 10)
NON_SQUARE = (WEST, 10, 0, NORTH, 0, -20)
ARC_SECONDS = (11.123456789, 1 / 3600, 0, 46.987654321, 0, -1 / 3600)


def write_dem(data_type=np.float32, **options):
    """Writes a valley with a hole of nodata. As Float64, its heights do not fit Float32."""
    heights = (create_valley(21).astype(np.float64) + 1000 + 1e-9).astype(data_type)
    heights[2:4, 3:6] = np.nan
    return write_raster("dem.tif", heights, **options)


def list_files(directory="."):
    return sorted(path.name for path in Path(directory).iterdir())


def assert_same_raster(actual_path, expected_path):
    actual, expected = gdal.Open(str(actual_path)), gdal.Open(str(expected_path))
    assert_array_equal(read_raster(actual_path), read_raster(expected_path), str(actual_path))
    assert_allclose(actual.GetGeoTransform(), expected.GetGeoTransform(), rtol=0, atol=1e-7)
    # ESRI's WKT has no axis order, which a .prj file cannot keep.
    actual_crs, expected_crs = (
        create_spatial_reference(dataset.GetSpatialRef().ExportToWkt(["FORMAT=WKT1_ESRI"]))
        for dataset in (actual, expected)
    )
    assert actual_crs.IsSame(expected_crs), actual_path


def get_required_arguments(product):
    x, y = get_cell_centre(10, 15)
    Path("points.csv").write_text(f"x,y\n{x},{y}\n")
    values = {"points": "points.csv", "gauges": "points.csv", "duration": 2, "level": 1005, "runoff": 50}
    arguments = [
        f"--{option['name']}={values[option['name']]}" for option in product["options"] if option["required"]
    ]
    if any(option["name"] == "rain" for option in product["options"]):
        arguments.append("--rain=50")
    if product["name"].startswith("wave-"):
        arguments.append(f"--initial={write_raster('initial.tif', np.full((21, 21), 0.1))}")
    if product["name"] == "shadow":
        arguments.append("--time=2024-12-21T12:00Z")
    if any(option["name"] == "channel-area" for option in product["options"]):
        arguments.append("--channel-area=30")
    return arguments


def test_default_geotiff_is_deflate_without_predictor():
    """WhiteboxTools aborts on ZSTD and on predictor 3, and misreads floats under predictor 2."""
    for data_type in (np.float32, np.float64):
        compute_raster("filled", write_dem(data_type))
        structure = gdal.Open("filled.tif").GetMetadata("IMAGE_STRUCTURE")
        assert (structure["COMPRESSION"], structure.get("PREDICTOR", "1")) == ("DEFLATE", "1")
    compute_raster("filled", "dem.tif", "--co", "COMPRESS=ZSTD")
    assert gdal.Open("filled.tif").GetMetadataItem("COMPRESSION", "IMAGE_STRUCTURE") == "ZSTD"


def test_listed_raster_extensions_store_each_product(catalogue):
    """Each product's data type and band count is tested once with each list of extensions."""
    dem, tested_layouts = write_dem(np.float64), set()
    for product in catalogue["products"]:
        name, extensions = product["name"], product["extensions"]
        if product["storage"] == "vector":
            assert extensions == []
            continue
        assert extensions[0] == product["extension"]
        arguments = get_required_arguments(product)
        run_thalweg(name, dem, f"{name}.tif", *arguments)
        expected = gdal.Open(f"{name}.tif")
        layout = (expected.GetRasterBand(1).DataType, expected.RasterCount > 1, *extensions)
        if layout in tested_layouts:
            continue
        tested_layouts.add(layout)
        for extension in extensions[1:]:
            path = Path(f"private-{name}-{extension}", f"output.{extension}")
            run_thalweg(name, dem, path, *arguments)
            assert_same_raster(path, f"{name}.tif")
            for file in path.parent.iterdir():
                assert file.name.startswith("output.")
                for text in (b"private-", b".thalweg-", b".intermediate-"):
                    assert text not in file.read_bytes(), file


def test_listed_vector_extensions_store_each_product(catalogue):
    heights = create_valley(21)
    heights[:14] += 5
    heights[5:8, 14:17] -= 12
    dem = write_raster("dem.tif", heights)
    write_raster("lake.tif", np.uint8(heights < 0))
    write_features(
        "culvert.gpkg",
        ["LINESTRING({} {},{} {})".format(*get_cell_centre(10, 2), *get_cell_centre(10, 9))],
        diameter=[0.6],
    )
    feature_sources = {
        "water-bodies": ["--water-bodies=lake.tif"],
        "breaches": ["--burn=culvert.gpkg"],
        "water-crossings": ["--culverts=culvert.gpkg"],
    }
    for product in catalogue["products"]:
        name, extensions = product["name"], product["vector_extensions"]
        arguments = get_required_arguments(product) + feature_sources.get(name, [])
        assert bool(extensions) == (product["storage"] == "vector" or product["also_vector"])
        feature_counts = set()
        for extension in extensions:
            run_thalweg(name, dem, f"{name}.{extension}", *arguments)
            dataset = gdal.OpenEx(f"{name}.{extension}", gdal.OF_VECTOR)
            feature_counts.add(dataset.GetLayer(0).GetFeatureCount())
        assert len(feature_counts) <= 1, name
        assert 0 not in feature_counts, name


@pytest.mark.parametrize("product", ["area", "channels", "basins"])
def test_geopackage_of_several_tiles_is_exact(product):
    """The tiles of 256 x 256 cells are full, partial or entirely nodata."""
    heights = np.random.default_rng(1).random((270, 530), np.float32)
    heights[:256, :256] = np.nan
    arguments = [] if product == "area" else ["--channel-area", 50]
    compute_raster(product, write_raster("dem.tif", heights), *arguments)
    run_thalweg(product, "dem.tif", "output.gpkg", *arguments)
    assert_same_raster("output.gpkg", f"{product}.tif")


@pytest.mark.parametrize("data_type", [np.float32, np.float64])
def test_ascii_grid_has_numeric_nodata_that_no_height_equals(data_type):
    heights = read_raster(write_dem(data_type))
    heights[-1, 10] = -9999
    dem = write_raster("dem.tif", heights.astype(data_type), nodata=float("nan"))
    expected = compute_raster("filled", dem)
    run_thalweg("filled", dem, "filled.asc")
    lines = Path("filled.asc").read_text().splitlines()
    key, nodata = lines[5].split()
    values = np.loadtxt(lines[6:])
    assert key == "NODATA_value"
    assert np.isfinite(values).all()
    assert_array_equal(np.where(values == float(nodata), np.nan, values), expected)


@pytest.mark.parametrize(
    ("product", "extension", "dem_options", "expected_cause"),
    [
        ("filled", "asc", {"transform": ROTATED}, "a rotated grid"),
        ("filled", "sdat", {"transform": ROTATED}, "a rotated grid"),
        ("filled", "gpkg", {"transform": ROTATED}, "a rotated grid"),
        ("filled", "nc", {"transform": SOUTH_UP}, "a south-up grid"),
        ("filled", "rst", {"transform": SOUTH_UP}, "a south-up grid"),
        ("filled", "asc", {"transform": NON_SQUARE}, "size 10 x 20"),
        ("filled", "sdat", {"transform": NON_SQUARE}, "size 10 x 20"),
        ("filled", "gtx", {}, "the CRS"),
        ("filled", "gpkg", {"data_type": np.float64}, "Float64"),
        ("filled", "png", {}, "Float32"),
        ("filled", "xyz", {}, "nodata"),
        ("filled", "pix", {}, "local path"),
        ("channels", "jpg", {}, "Byte"),
        ("horizon", "asc", {}, "16 bands"),
        ("horizon", "gpkg", {}, "16 bands"),
    ],
)
def test_lossy_format_is_rejected_before_computing(product, extension, dem_options, expected_cause):
    message = run_expecting_error(product, write_dem(**dem_options), f"output.{extension}", ABSENT_DEVICE)
    assert f"cannot write output.{extension}" in message
    assert expected_cause in message
    assert "disk" not in message
    assert list_files() == ["dem.tif"]


@pytest.mark.parametrize(
    ("extension", "dem_options"),
    [
        ("img", {"transform": ROTATED}),
        ("nc", {"transform": NON_SQUARE}),
        ("sdat", {"transform": (WEST, 5, 0, NORTH, 0, -5 - 1e-13)}),
        *[(extension, {"transform": ARC_SECONDS, "crs": "EPSG:4326"}) for extension in ("asc", "rst", "nc")],
        *[(extension, {"crs": "EPSG:2193"}) for extension in ("asc", "img", "sdat")],
        *[(extension, {"crs": "EPSG:32633+5773"}) for extension in ("asc", "gpkg")],
    ],
)
def test_format_keeps_unusual_grid_or_crs(extension, dem_options):
    compute_raster("filled", write_dem(**dem_options))
    run_thalweg("filled", "dem.tif", f"filled.{extension}")
    assert_same_raster(f"filled.{extension}", "filled.tif")


def test_creation_option_may_round_values_but_not_lose_nodata():
    expected = compute_raster("filled", write_dem())
    run_thalweg("filled", "dem.tif", "filled.asc", "--co", "SIGNIFICANT_DIGITS=9")
    assert_allclose(read_raster("filled.asc"), expected, atol=1e-4)
    rounded = compute_raster("filled", "dem.tif", "--co", "DISCARD_LSB=10")
    assert_allclose(rounded, expected, atol=0.1)
    assert "NBITS=1" in run_expecting_error(
        "channels", "dem.tif", "output.tif", "--co", "NBITS=1", ABSENT_DEVICE
    )
    assert "JPEG" in run_expecting_error(
        "filled", "dem.tif", "output.tif", "--co", "COMPRESS=JPEG", ABSENT_DEVICE
    )


def test_disk_error_during_probe_names_the_disk():
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    for extension in ("asc", "gpkg", "nc"):
        message = run_expecting_error(
            "filled", write_dem(), f"output.{extension}", preexec_fn=limit_file_size
        )
        assert "free space" in message


def test_pixel_interleaved_tiles_are_written_once():
    """A tile that is rewritten for each band leaves its earlier versions in the file."""
    dem = write_raster("dem.tif", np.random.default_rng(1).random((70, 90), np.float32))
    expected = compute_raster("horizon", dem, "--azimuths", 90)
    assert_array_equal(compute_raster("horizon", dem, "--azimuths", 90, "--co", "INTERLEAVE=PIXEL"), expected)
    dataset = gdal.Open("horizon.tif")
    assert dataset.GetMetadataItem("INTERLEAVE", "IMAGE_STRUCTURE") == "PIXEL"
    assert dataset.GetRasterBand(2).GetMetadataItem("AZIMUTH") == "4"
    assert Path("horizon.tif").stat().st_size < 1.1 * 4 * expected.size
    assert list_files() == ["dem.tif", "horizon.tif"]


def measure_peak_megabytes(*arguments):
    process = subprocess.Popen([THALWEG, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0
    return usage.ru_maxrss / 1024


def test_copied_formats_do_not_buffer_the_raster():
    """The product is 256 MB, and GDAL's block cache could hold all of it."""
    dem = write_raster("dem.tif", np.zeros((1000, 1000), np.float32))
    options = ("--azimuths", 64, "--radius", 2, "--overwrite")
    run_thalweg("horizon", dem, "horizon.tif", *options)  # Compiles the kernels.
    baseline = measure_peak_megabytes("horizon", dem, "horizon.tif", *options)
    for output in (["horizon.nc"], ["horizon.img"], ["horizon.tif", "--co", "INTERLEAVE=PIXEL"]):
        assert measure_peak_megabytes("horizon", dem, *output, *options) < baseline + 128, output
