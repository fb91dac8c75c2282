#!/usr/bin/env python3
"""Times jobs that do not fit in memory: one against the same job in memory, and one past 2^31 cells."""

import argparse
import json
import shutil
from pathlib import Path

from harness import CACHE_DIRECTORY, THALWEG, get_benchmark_dem, run_once, time_commands
from osgeo import gdal

THREE_PRODUCTS = ["--products", "area,network,basins", "--channel-area", "10000"]


def are_rasters_equal(first: Path, second: Path) -> bool:
    return all(
        gdal.Open(str(path)).ReadRaster() == gdal.Open(str(second / path.name)).ReadRaster()
        for path in first.glob("*.tif")
    )


def compare_tiled_with_in_memory(size: int, memory: str, repeats: int) -> None:
    print(f"\n| {size}² | In memory | `--memory {memory}` | Ratio | Scratch, bytes a cell | Same bits |")
    print("|---|---|---|---|---|---|")
    in_memory_directory, tiled_directory = CACHE_DIRECTORY / "in_memory", CACHE_DIRECTORY / "tiled"
    for name, options in [("Three products", THREE_PRODUCTS), ("Default map", [])]:
        job: list[str | Path] = [THALWEG, "map", get_benchmark_dem(size), "--overwrite", *options]
        in_memory_timing = time_commands([*job, in_memory_directory], repeats=repeats)
        tiled_timing = time_commands([*job, tiled_directory, "--memory", memory], repeats=repeats)
        scratch_bytes = json.loads((tiled_directory / "report.json").read_text())["tiling"]["scratch_bytes"]
        equality = "yes" if are_rasters_equal(in_memory_directory, tiled_directory) else "NO"
        ratio = tiled_timing.seconds / in_memory_timing.seconds
        timings = f"{in_memory_timing} | {tiled_timing} | {ratio:.2f}"
        print(f"| {name} | {timings} | {scratch_bytes / size**2:.0f} | {equality} |")
        shutil.rmtree(in_memory_directory)
        shutil.rmtree(tiled_directory)


def build_mosaic(size: int, copy_size: int = 8192) -> Path:
    """Writes a VRT of copies of the benchmark DEM, raised to continue its tilt so that rivers cross them."""
    source = get_benchmark_dem(copy_size)
    path = CACHE_DIRECTORY / f"mosaic_{size}.vrt"
    source_dataset = gdal.Open(str(source))
    dataset = gdal.GetDriverByName("VRT").Create(str(path), size, size, 1, gdal.GDT_Float32)
    dataset.SetGeoTransform(source_dataset.GetGeoTransform())
    dataset.SetSpatialRef(source_dataset.GetSpatialRef())
    for top in range(0, size, copy_size):
        for left in range(0, size, copy_size):
            extent = f'xSize="{min(copy_size, size - left)}" ySize="{min(copy_size, size - top)}"'
            dataset.GetRasterBand(1).SetMetadataItem(
                "source",
                f"<ComplexSource><SourceFilename>{source}</SourceFilename><SourceBand>1</SourceBand>"
                f"<ScaleOffset>{0.10 * left + 0.15 * top}</ScaleOffset><ScaleRatio>1</ScaleRatio>"
                f'<SrcRect xOff="0" yOff="0" {extent}/><DstRect xOff="{left}" yOff="{top}" {extent}/>'
                "</ComplexSource>",
                "new_vrt_sources",
            )
    dataset.FlushCache()
    return path


def time_huge_job(size: int, memory: str) -> None:
    directory = CACHE_DIRECTORY / "huge"
    timing = run_once(
        [
            THALWEG,
            "map",
            build_mosaic(size),
            directory,
            "--products",
            "area",
            "--memory",
            memory,
            "--overwrite",
        ]
    )
    report = json.loads((directory / "report.json").read_text())
    shutil.rmtree(directory)
    cell_count = size**2
    print(f"\n`area` on {size}² cells ({cell_count / 2**31:.3f} x 2^31) with `--memory {memory}`: {timing}")
    print(
        f"A cell: {1e9 * timing.seconds / cell_count:.0f} ns,",
        f"{1e6 * timing.peak_mb / cell_count:.2f} bytes of memory,",
        f"{report['tiling']['scratch_bytes'] / cell_count:.1f} bytes of scratch",
    )
    print(f"Area: {report['area_total_m2']!r} m² in all, {report['area_drained_m2']!r} m² at the outlets")
    print("Seconds:", report["seconds"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument(
        "--huge", metavar="SIZE", type=int, help="only the large job; 46400 takes 62 GB of disk"
    )
    parser.add_argument("--memory", help="by default 512M, or 4G for the large job")
    arguments = parser.parse_args()
    if arguments.huge:
        time_huge_job(arguments.huge, arguments.memory or "4G")
    else:
        compare_tiled_with_in_memory(8192, arguments.memory or "512M", arguments.repeats)


if __name__ == "__main__":
    main()
