context:
  version: "0.1.0"

package:
  name: thalweg
  version: ${{ version }}

source:
  path: ../..

build:
  number: 0
  skip: not linux
  script:
    - cmake --preset release -B build-conda ${CMAKE_ARGS} -DCMAKE_INSTALL_PREFIX="${PREFIX}" -DCMAKE_INSTALL_LIBDIR=lib -DTHALWEG_STATIC_RUNTIME=OFF
    - cmake --build build-conda --parallel "${CPU_COUNT}"
    - cmake --install build-conda --strip

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - ${{ stdlib('c') }}
    - clang 22.*
    - cmake >=4.4
    - ninja
  host:
    - cli11
    - isa-l
    - libgdal-core
    - nlohmann_json
    - opencl-headers
    - tbb-devel
  run:
    - ocl-icd
    # Lets conda's OpenCL loader see the system's graphics drivers.
    - ocl-icd-system

tests:
  - script:
      - thalweg --version | grep -F "${{ version }}"
      - thalweg map "${PREFIX}/share/thalweg/sample_dem.tif" map
      - gdalinfo -stats "THALWEG:area:${PREFIX}/share/thalweg/sample_dem.tif"

about:
  summary: Streamlines, channels, basins, water and light from a raw DEM
  license: MIT
  license_file: LICENSE
