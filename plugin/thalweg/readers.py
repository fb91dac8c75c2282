"""Decides whether the engine can open a raster. A self-contained engine has fewer formats than QGIS."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from xml.etree import ElementTree

from osgeo import gdal

from .engine import query_readers

#: Every build of GDAL reads a local GeoTIFF with one of these, so the engine need not be asked.
UNIVERSAL_COMPRESSIONS = ("NONE", "LZW", "DEFLATE", "PACKBITS")


def _open_quietly(name: str) -> gdal.Dataset | None:
    gdal.PushErrorHandler("CPLQuietErrorHandler")
    try:
        return gdal.OpenEx(name, gdal.OF_RASTER)
    except RuntimeError:  # Another plugin may have enabled GDAL's exceptions.
        return None
    finally:
        gdal.PopErrorHandler()


def _list_file_systems(name: str) -> list[str]:
    prefixes = [f"{prefix}/" for prefix in re.findall(r"(?:^|(?<=[/{\":>]))/vsi[a-z0-9_]+(?=[/?])", name)]
    return [*prefixes, "/vsicurl/"] if re.match(r"(https?|ftp)://", name) else prefixes


def _list_vrt_sources(name: str, dataset: gdal.Dataset) -> Iterator[str]:
    """GetFileList() would omit the sources that are connection strings."""
    directory = re.sub(r"[^/\\]+$", ".", name)  # pathlib would collapse the "//" of /vsizip//data.zip.
    for element in ElementTree.fromstring(dataset.GetMetadata("xml:VRT")[0]).iter():
        if element.tag in ("SourceFilename", "SourceDataset") and (source := element.text):
            if element.get("relativeToVRT") != "1":
                yield source
                continue
            # In a connection string such as HDF5:"a.h5"://z, the quoted part is the relative path.
            prefix, quote, path = source.partition('"') if '"' in source else ("", "", source)
            yield f"{prefix}{quote}{directory}/{path}"


def _is_listed(item: str, category: str) -> bool:
    """An engine that lists no readers is assumed to have QGIS's."""
    readers = query_readers()
    return category not in readers or item in readers[category]


def _are_dependencies_readable(name: str, visited: set[str]) -> bool:
    visited.add(os.path.normpath(name))
    if not all(_is_listed(prefix, "file_systems") for prefix in _list_file_systems(name)):
        return False
    if name.upper().startswith("THALWEG:"):  # Opening it would compute the product.
        return _is_listed("THALWEG", "drivers")
    dataset = _open_quietly(name)
    if dataset is None:
        return True  # The engine reports the cause.
    driver = dataset.GetDriver().ShortName
    if driver == "VRT":
        return all(
            os.path.normpath(source) in visited or _are_dependencies_readable(source, visited)
            for source in _list_vrt_sources(name, dataset)
        )
    if driver == "GTiff":
        # The metadata of a JPEG codec is "YCbCr JPEG".
        compression = (dataset.GetMetadataItem("COMPRESSION", "IMAGE_STRUCTURE") or "NONE").split()[-1]
        return compression in UNIVERSAL_COMPRESSIONS or _is_listed(compression, "tiff_compressions")
    return _is_listed(driver, "drivers")


def can_engine_read(name: str) -> bool:
    """Returns whether the engine has the file systems, driver and codec of `name` and of its sources."""
    return _are_dependencies_readable(name, set())
