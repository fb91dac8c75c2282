"""Helpers that render outputs in QGIS and read images."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from osgeo import gdal

RIVER_BLUE = "#1259a8"
HEAD_ORANGE = "#e0621e"


def read_rgba(path):
    """Returns an array indexed by row, column and RGBA channel."""
    indexed = gdal.Open(str(path)).RasterCount == 1
    image = gdal.Translate("", str(path), format="MEM", rgbExpand="rgba" if indexed else None)
    return np.moveaxis(image.ReadAsArray(), 0, -1).astype(int)


def render_in_qgis(*layers):
    """Returns what render_with_qgis.py prints for each of `layers`."""
    script = Path(__file__).with_name("render_with_qgis.py")
    environment = {**os.environ, "QT_QPA_PLATFORM": "offscreen"}
    output = subprocess.check_output([sys.executable, script, *layers], env=environment, timeout=120)
    return list(json.loads(output).values())
