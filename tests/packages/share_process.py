"""Usage: share_process.py rasterio|qgis. Uses the wheel in a process that has loaded another GDAL globally.

A program such as QGIS has its libraries in the global symbol scope, where they could replace the wheel's own.
"""

import os
import sys

import numpy as np

default_flags = sys.getdlopenflags()
sys.setdlopenflags(os.RTLD_GLOBAL | os.RTLD_NOW)

if sys.argv[1] == "qgis":
    from qgis.core import QgsApplication, QgsRasterLayer

    application = QgsApplication([], False)
    application.initQgis()

    def read_cells(path):
        layer = QgsRasterLayer(path)
        assert layer.crs().isValid()
        block = layer.dataProvider().block(1, layer.extent(), layer.width(), layer.height())
        return np.frombuffer(bytes(block.data()), np.float32).reshape(layer.height(), layer.width())

else:
    import rasterio

    def read_cells(path):
        with rasterio.open(path) as dataset:
            assert dataset.crs.to_epsg()
            return dataset.read(1)


sys.setdlopenflags(default_flags)
read_cells("sample_dem.tif")

import pythalweg  # noqa: E402

job = pythalweg.Job("sample_dem.tif")
job.map(sys.argv[1])
area = read_cells(f"{sys.argv[1]}/area.tif")
assert np.nanmax(area) > 1e4
np.testing.assert_array_equal(np.asarray(job.compute("area")), area)
try:
    pythalweg.area("missing.tif")
    sys.exit("a missing DEM raised no error")
except pythalweg.Error:
    pass
