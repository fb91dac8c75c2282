# GDAL loads a driver only into the minor version that it was built for. This is the release that
# conda-forge's QGIS 3.44 needs; for another, pass `--variant libgdal_core=3.13`.
libgdal_core: ["3.12.2"]
c_compiler_version: ["16"]
cxx_compiler_version: ["16"]
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
