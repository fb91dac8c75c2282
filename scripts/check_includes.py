"""Checks that every #include follows the order of layers in docs/architecture.md. Prints each violation."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A layer may include itself and the layers before it.
LIBRARY_LAYERS = [
    "include",
    "platform",
    "storage",
    "device",
    "grid",
    "execution",
    "algorithms/drainage",
    "algorithms/fields",
    "algorithms/channels",
    "algorithms/hillslopes",
    "algorithms/streamlines",
    "algorithms/water",
    "algorithms/rays",
    "io/common",
    "io/table",
    "io/vector",
    "io/raster",
    "io/files",
    "pipeline",
    "products",
    "presentation",
    "job",
]
# kernels/common belongs to the grid layer. Files directly in algorithms/ are shared by all algorithms.
LAYER_ALIASES = {"common": "grid", "algorithms": "algorithms/drainage"}
FRONT_ENDS = ["cli", "gdal_driver", "python", "tests/consumer"]
GDAL_HEADER = re.compile(r"(gdal|cpl_|ogr)")
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


def get_layer_index(path: Path) -> int:
    """Returns the index in LIBRARY_LAYERS of a path relative to lib/ or kernels/."""
    for directory in path.parents:
        layer = LAYER_ALIASES.get(directory.as_posix(), directory.as_posix())
        if layer in LIBRARY_LAYERS:
            return LIBRARY_LAYERS.index(layer)
    raise SystemExit(f"{path} is in no layer; add its directory to {Path(__file__).name}")


def list_includes(directory: Path) -> Iterator[tuple[Path, str]]:
    for source in sorted(directory.rglob("*")):
        if source.suffix in (".cpp", ".hpp", ".cl", ".h"):
            for header in INCLUDE.findall(source.read_text(encoding="utf-8")):
                yield source, header


def is_private_header(root: Path, header: str) -> bool:
    return (root / "lib" / header).is_file() or (root / "kernels" / header).is_file()


def find_violations(root: Path) -> Iterator[str]:
    for tree in (root / "lib", root / "kernels"):
        for source, header in list_includes(tree):
            name = source.relative_to(root)
            layer_index = get_layer_index(source.relative_to(tree))
            # A program's root file joins the kernels of several algorithms.
            is_program_root = source.suffix == ".cl" and source.parent.name == "algorithms"
            if header.startswith("."):
                yield f"{name}: includes {header} by a relative path"
            elif GDAL_HEADER.match(header) and layer_index < LIBRARY_LAYERS.index("io/common"):
                yield f"{name}: includes GDAL's {header} below the io layer"
            elif is_private_header(root, header) and not is_program_root:
                header_index = get_layer_index(Path(header))
                if header_index > layer_index:
                    yield f"{name}: includes {header} from the later layer {LIBRARY_LAYERS[header_index]}"
    for front_end in FRONT_ENDS:
        for source, header in list_includes(root / front_end):
            if header.startswith(".") or is_private_header(root, header):
                yield f"{source.relative_to(root)}: a front end includes the private header {header}"


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[1]
    violations = list(find_violations(root))
    for violation in violations:
        print(violation, file=sys.stderr)
    return 1 if violations else 0


if __name__ == "__main__":
    sys.exit(main())
