"""Runs one peer's chain from a raw DEM to area, an ordered network and basins, file to file.

bench/landscape.py runs it in a Python that has the peer, from PyPI. It writes seconds.txt, the chain's time
without the imports, beside the outputs.
"""

import argparse
import importlib
import time
from pathlib import Path

#: Cells, which are 1 m2 in the benchmark's DEMs.
CHANNEL_CELL_COUNT = 10_000


def run_whitebox_workflows(dem_path: str, directory: Path) -> None:
    from whitebox_workflows import WbEnvironment

    tools = WbEnvironment()
    dem = tools.hydrology.breach_depressions_least_cost(
        dem=tools.read_raster(dem_path), max_dist=50, fill_deps=True
    )
    pointer = tools.hydrology.d8_pointer(dem=dem)
    area = tools.hydrology.d8_flow_accum(input=pointer, out_type="cells", input_is_pointer=True)
    streams = tools.streams.extract_streams(flow_accumulation=area, threshold=CHANNEL_CELL_COUNT)
    order = tools.streams.strahler_stream_order(d8_pntr=pointer, streams=streams)
    tools.streams.raster_streams_to_vector(
        streams=order, d8_pntr=pointer, output=str(directory / "network.shp")
    )
    basins = tools.hydrology.subbasins(d8_pntr=pointer, streams=streams)
    for name, raster in {"area": area, "basins": basins}.items():
        tools.write_raster(raster, str(directory / f"{name}.tif"), options={"compress": False})


def run_topotoolbox(dem_path: str, directory: Path) -> None:
    import topotoolbox

    flow = topotoolbox.FlowObject(topotoolbox.read_tif(dem_path))
    topotoolbox.write_tif(flow.flow_accumulation(), str(directory / "area.tif"))
    streams = topotoolbox.StreamObject(flow, threshold=CHANNEL_CELL_COUNT)
    streams.streamorder()
    streams.to_shapefile(str(directory / "network.shp"))
    topotoolbox.write_tif(flow.drainagebasins(), str(directory / "basins.tif"))


def run_surtgis(dem_path: str, directory: Path) -> None:
    """SurtGIS gives neither vectors nor the basins of reaches, so this writes a raster of orders."""
    import rasterio
    import surtgis

    with rasterio.open(dem_path) as source:
        heights = source.read(1, masked=True, out_dtype="float64").filled(float("nan"))
        profile = source.profile
    directions = surtgis.flow_direction_d8(surtgis.priority_flood_fill(heights))
    area = surtgis.flow_accumulation_d8(directions)
    order = surtgis.strahler_order_compute(directions, (area >= CHANNEL_CELL_COUNT).astype("uint8"))
    for name, cells in {"area": area, "order": order}.items():
        with rasterio.open(directory / f"{name}.tif", "w", **profile) as output:
            output.write(cells.astype(profile["dtype"]), 1)


#: Each peer's chain, and the modules that it imports.
PEERS = {
    "whitebox-workflows": (run_whitebox_workflows, ["whitebox_workflows"]),
    "topotoolbox": (run_topotoolbox, ["topotoolbox", "pyogrio"]),
    "surtgis": (run_surtgis, ["surtgis", "rasterio", "numpy.ma"]),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("dem")
    parser.add_argument("directory", type=Path)
    arguments = parser.parse_args()
    run_chain, module_names = PEERS[arguments.peer]
    for name in module_names:
        importlib.import_module(name)
    start = time.perf_counter()
    run_chain(arguments.dem, arguments.directory)
    (arguments.directory / "seconds.txt").write_text(f"{time.perf_counter() - start}\n")


if __name__ == "__main__":
    main()
