"""Functions that run the command, write its inputs and read its outputs."""

import json
import os
import signal
import subprocess
from pathlib import Path

import numpy as np
from osgeo import gdal, gdal_array, ogr, osr

gdal.UseExceptions()
ogr.UseExceptions()

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("THALWEG_BUILD", ROOT / "build")).resolve()
THALWEG = BUILD / "bin" / "thalweg"
# The `sanitize` preset builds in build-sanitize.
IS_SANITIZED = "sanitize" in BUILD.name

# The upper left corner of test rasters, in UTM zone 33N.
WEST, NORTH = 500_000, 5_000_000


def run_thalweg(*arguments, status=0, env=None, **options):
    """Runs the command, with `env` added to the environment, and checks its exit status."""
    result = subprocess.run(
        [THALWEG, *map(str, arguments)],
        capture_output=True,
        text=True,
        errors="replace",
        env={**os.environ, **(env or {})},
        timeout=300,
        check=False,
        **options,
    )
    assert result.returncode == status, result.stderr
    return result


def run_expecting_error(*arguments, **options):
    """Runs the command, checks that it exits with 1 and prints one error line, and returns that line."""
    lines = run_thalweg(*arguments, status=1, **options).stderr.splitlines()
    assert len(lines) == 1, lines
    assert "unexpected failure" not in lines[0]
    return lines[0]


def start_and_pause_at_stage(stage, *arguments):
    """Starts the command, sends it SIGSTOP when it reports `stage`, and returns the process."""
    job = subprocess.Popen(
        [THALWEG, *map(str, arguments), "--progress", "json"], stdout=subprocess.PIPE, text=True
    )
    assert any(json.loads(line).get("stage") == stage for line in job.stdout)
    job.send_signal(signal.SIGSTOP)
    return job


def compute_raster(product, dem, *options):
    """Writes the raster `product` to the working directory, and returns its cells."""
    run_thalweg(product, dem, f"{product}.tif", "--overwrite", *options)
    return read_raster(f"{product}.tif")


def create_valley(size):
    """Returns a V-shaped valley of odd `size` that drains to the middle of its last row."""
    row, column = np.indices((size, size))
    return (0.1 * (size - 1 - row) + abs(column - (size - 1) / 2)).astype(np.float32)


def get_cell_centre(column, row):
    """Returns the coordinates of a cell's centre, in a raster with write_raster's defaults."""
    return WEST + column + 0.5, NORTH - row - 0.5


def create_spatial_reference(definition):
    crs = osr.SpatialReference()
    crs.SetFromUserInput(definition)
    crs.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return crs


def write_raster(path, values, *, cell=1.0, transform=None, crs="EPSG:32633", nodata=None, options=()):
    """Writes a GeoTIFF of the array's type, with one band or several."""
    bands = np.asarray(values).reshape(-1, *np.shape(values)[-2:])
    band_count, rows, columns = bands.shape
    data_type = gdal_array.NumericTypeCodeToGDALTypeCode(bands.dtype)
    dataset = gdal.GetDriverByName("GTiff").Create(
        str(path), columns, rows, band_count, data_type, list(options)
    )
    dataset.SetGeoTransform(transform or (WEST, cell, 0, NORTH, 0, -cell))
    if crs:
        dataset.SetSpatialRef(create_spatial_reference(crs) if isinstance(crs, str) else crs)
    for number, band in enumerate(bands, 1):
        dataset.GetRasterBand(number).WriteArray(band)
        if nodata is not None:
            dataset.GetRasterBand(number).SetNoDataValue(nodata)
    return Path(path)


def read_raster(path):
    """Returns the cells as float64, with NaN for nodata. Several bands add a leading axis."""
    dataset = gdal.Open(str(path))
    values = dataset.ReadAsArray().astype(np.float64)
    nodata = dataset.GetRasterBand(1).GetNoDataValue()
    return values if nodata is None else np.where(values == nodata, np.nan, values)


def write_features(path, geometries, *, crs="EPSG:32633", driver="GPKG", **fields):
    """Writes WKT geometries, with a list of values for each named field."""
    dataset = ogr.GetDriverByName(driver).CreateDataSource(str(path))
    layer = dataset.CreateLayer("features", create_spatial_reference(crs) if crs else None)
    types = {int: ogr.OFTInteger64, float: ogr.OFTReal, str: ogr.OFTString}
    for name, values in fields.items():
        layer.CreateField(ogr.FieldDefn(name, types[type(values[0])]))
    for index, wkt in enumerate(geometries):
        feature = ogr.Feature(layer.GetLayerDefn())
        feature.SetGeometry(ogr.CreateGeometryFromWkt(wkt))
        for name, values in fields.items():
            feature.SetField(name, values[index])
        layer.CreateFeature(feature)
    return Path(path)


def read_features(path, layer=0):
    """Returns each feature as a dict of its fields, with its geometry under "geometry"."""
    dataset = ogr.Open(str(path))
    return [
        {**feature.items(), "geometry": feature.geometry().Clone() if feature.geometry() else None}
        for feature in dataset.GetLayer(layer)
    ]


def create_rough_hills(rows, columns, seed=1):
    """Returns noisy valleys at three scales, tilted north-west, with depressions, flats and nodata."""
    random = np.random.default_rng(seed)
    row, column = np.indices((rows, columns))
    heights = 100 + 0.03 * row + 0.02 * column + 0.03 * random.random((rows, columns))
    for wavelength in (30, 70, 190):
        phases = 6 * random.random(2)
        heights += (
            wavelength
            / 25
            * np.sin(6 * row / wavelength + phases[0])
            * np.sin(6 * column / wavelength + phases[1])
        )
    heights[100:300, :60] = np.round(heights[100:300, :60])
    heights[120:140, 100:110] = heights[250:260, -5:] = np.nan
    return heights.astype(np.float32)


def assert_same_maps(actual_directory, expected_directory):
    """Asserts that two `map` outputs have bit-identical products and equal results in report.json."""
    file_names = sorted(path.name for path in Path(actual_directory).iterdir())
    assert sorted(path.name for path in Path(expected_directory).iterdir()) == file_names
    for name in file_names:
        if name.endswith(".tif"):
            actual, expected = (
                gdal.Open(f"{directory}/{name}") for directory in (actual_directory, expected_directory)
            )
            assert actual.ReadRaster() == expected.ReadRaster(), name
        elif name.endswith(".gpkg"):
            actual, expected = (
                ogr.Open(f"{directory}/{name}") for directory in (actual_directory, expected_directory)
            )
            for layer in (layer.GetName() for layer in actual if layer.GetGeomType() != ogr.wkbNone):
                actual_features, expected_features = (
                    [
                        (feature.items(), feature.geometry().ExportToIsoWkb())
                        for feature in dataset.GetLayer(layer)
                    ]
                    for dataset in (actual, expected)
                )
                assert actual_features == expected_features, (name, layer)
    reports = [read_report(directory) for directory in (actual_directory, expected_directory)]
    for key in (reports[0].keys() | reports[1].keys()) - {"seconds", "tiling", "notices", "options"}:
        assert reports[0].get(key) == reports[1].get(key), key


def read_report(directory):
    return json.loads(Path(directory, "report.json").read_text())
