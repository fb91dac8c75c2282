"""The internal overviews of large styled rasters."""

from pathlib import Path

import numpy as np
import pytest
from helpers import create_rough_hills, read_raster, run_thalweg, write_raster
from numpy.testing import assert_array_equal
from osgeo import gdal

# Neither side is a multiple of an overview's factor.
ROW_COUNT, COLUMN_COUNT = 37, 2101


def read_overviews(path, band_number=1):
    """Returns each overview by its factor, with NaN for nodata."""
    dataset = gdal.Open(str(path))
    band = dataset.GetRasterBand(band_number)
    levels = [band.GetOverview(index).ReadAsArray() for index in range(band.GetOverviewCount())]
    return {
        round(band.XSize / cells.shape[1]): np.where(cells == band.GetNoDataValue(), np.nan, cells)
        for cells in levels
    }


def split_into_blocks(cells, factor):
    """Returns an array indexed by block row, block column and cell, padded with NaN."""
    padded = np.pad(cells, [(0, -size % factor) for size in cells.shape], constant_values=np.nan)
    blocks = padded.reshape(padded.shape[0] // factor, factor, -1, factor).swapaxes(1, 2)
    return blocks.reshape(*blocks.shape[:2], -1)


def assert_overviews_hold_maxima(path, factors, band_number=1):
    cells = read_raster(path).reshape(-1, ROW_COUNT, COLUMN_COUNT)[band_number - 1]
    overviews = read_overviews(path, band_number)
    assert list(overviews) == factors
    for factor, overview in overviews.items():
        assert_array_equal(overview, np.fmax.reduce(split_into_blocks(cells, factor), axis=-1))


def write_dem(seed=1, **options):
    heights = create_rough_hills(ROW_COUNT, COLUMN_COUNT, seed)
    heights[:11, 100:131] = np.nan
    return write_raster("dem.tif", heights, **options)


@pytest.mark.parametrize(
    ("transform", "options"),
    [
        pytest.param(None, [], marks=pytest.mark.sanitize),
        ((500_000, 1, 0, 5_000_000, 0, 1), ["--tile-rows=16", "--co=COMPRESS=ZSTD"]),
    ],
)
def test_overviews_keep_channels_and_average_nothing(transform, options):
    products = "--products=area,channels,basins,hand"
    run_thalweg("map", write_dem(transform=transform), "map", products, "--channel-area=60", *options)
    assert_overviews_hold_maxima("map/channels.tif", [2, 4, 8])
    assert_overviews_hold_maxima("map/area.tif", [4, 8])
    for path in ("map/basins.tif", "map/hand.tif"):
        overviews = read_overviews(path)
        assert list(overviews) == [4, 8]
        for factor, overview in overviews.items():
            blocks, samples = split_into_blocks(read_raster(path), factor), overview[..., None]
            assert ((blocks == samples) | np.isnan(blocks) & np.isnan(samples)).any(axis=-1).all()
            assert np.isnan(overview).mean() < 0.5
    assert {path.suffix for path in Path("map").iterdir()} == {".tif", ".qml", ".png", ".html", ".json"}


def test_overwriting_leaves_no_stale_overview():
    run_thalweg("area", write_dem(seed=1), "area.tif", "--qml")
    gdal.Translate("area.tif.ovr", "area.tif", format="GTiff", width=1051, height=19)
    run_thalweg("area", write_dem(seed=2), "area.tif", "--qml", "--overwrite")
    assert_overviews_hold_maxima("area.tif", [4, 8])
    run_thalweg("area", "dem.tif", "area.tif", "--overwrite")
    assert read_overviews("area.tif") == {}


@pytest.mark.parametrize("interleaving", ["BAND", "PIXEL"])
def test_every_frame_has_overviews(interleaving):
    storm = "--rain=100", "--duration=2", "--frame-interval=1"
    run_thalweg("water-frames", write_dem(), "frames.tif", "--qml", f"--co=INTERLEAVE={interleaving}", *storm)
    band_count = gdal.Open("frames.tif").RasterCount
    assert band_count > 1
    for band_number in range(1, band_count + 1):
        assert_overviews_hold_maxima("frames.tif", [4, 8], band_number)
