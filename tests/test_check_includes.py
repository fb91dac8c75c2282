"""scripts/check_includes.py, on small source trees with one #include each."""

import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT

HEADERS = [
    "lib/include/thalweg/job.hpp",
    "lib/grid/shape.hpp",
    "lib/job/plan.hpp",
    "kernels/algorithms/rays/ray.h",
]


def check_include(source_path, header):
    """Runs the script on a tree of HEADERS and the file `source_path`, which includes `header`."""
    for path, text in {**dict.fromkeys(HEADERS, ""), source_path: f"#include {header}\n"}.items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(text)
    command = [sys.executable, ROOT / "scripts" / "check_includes.py", Path.cwd()]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)


@pytest.mark.parametrize(
    ("source_path", "header"),
    [
        ("lib/job/run.cpp", '"grid/shape.hpp"'),
        ("lib/job/run.cpp", '"job/plan.hpp"'),
        ("lib/io/raster/reader.cpp", "<gdal_priv.h>"),
        ("cli/main.cpp", "<thalweg/job.hpp>"),
    ],
)
def test_include_in_layer_order_passes(source_path, header):
    result = check_include(source_path, header)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("source_path", "header", "expected_text"),
    [
        ("lib/grid/grid.cpp", '"job/plan.hpp"', "from the later layer job"),
        ("lib/include/thalweg/array.hpp", '"grid/shape.hpp"', "from the later layer grid"),
        ("kernels/algorithms/drainage/fill.cl", '"algorithms/rays/ray.h"', "later layer algorithms/rays"),
        ("lib/grid/grid.cpp", '"../job/plan.hpp"', "by a relative path"),
        ("lib/grid/grid.cpp", "<gdal_priv.h>", "below the io layer"),
        ("cli/main.cpp", '"job/plan.hpp"', "private header job/plan.hpp"),
        ("gdal_driver/driver.cpp", "<grid/shape.hpp>", "private header grid/shape.hpp"),
        ("tests/consumer/main.cpp", '"../../lib/job/plan.hpp"', "private header"),
    ],
)
def test_forbidden_include_fails_and_names_its_file(source_path, header, expected_text):
    result = check_include(source_path, header)
    assert result.returncode == 1
    assert result.stderr.startswith(f"{source_path}: ")
    assert expected_text in result.stderr


def test_directory_outside_every_layer_fails():
    result = check_include("lib/unlisted/file.cpp", "<vector>")
    assert result.returncode == 1
    assert "unlisted/file.cpp is in no layer" in result.stderr
