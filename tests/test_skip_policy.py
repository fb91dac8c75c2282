"""The project's pytest configuration prints allowed skips, and fails on other skips and unknown markers."""

import shutil

import pytest
from helpers import ROOT

ALLOWED_REASON = "needs GDAL 99.1"
PASSING_TEST = "def test_passing(): pass"
SKIPPING_MODULES = {
    "body": "def test_skipped(): pytest.skip({reason!r})",
    "marker": "@pytest.mark.skipif(True, reason={reason!r})\ndef test_skipped(): pass",
    "fixture": "@pytest.fixture\ndef data(): pytest.skip({reason!r})\ndef test_skipped(data): pass",
    "collection": "pytest.importorskip('absent_module', reason={reason!r})",
}


@pytest.fixture
def run_pytest(pytester):
    """Returns a function that runs a passing test and the module `source` with the project's settings."""
    shutil.copy(ROOT / "pyproject.toml", pytester.path)
    test_directory = pytester.mkdir("tests")
    for name in ("conftest.py", "helpers.py", "skip_policy.py"):
        shutil.copy(ROOT / "tests" / name, test_directory)
    (test_directory / "test_passing.py").write_text(PASSING_TEST)

    def run_module(source, *options):
        (test_directory / "test_subject.py").write_text(f"import pytest\n{source}\n")
        return pytester.runpytest_subprocess(*options, timeout=120)

    return run_module


@pytest.mark.parametrize(
    ("skip_location", "worker_count"),
    [*((location, 0) for location in SKIPPING_MODULES), ("body", 1), ("collection", 1)],
)
@pytest.mark.parametrize(
    ("reason", "is_allowed"),
    [(ALLOWED_REASON, True), (f"{ALLOWED_REASON} and more", False)],
    ids=["allowed", "not allowed"],
)
def test_skip_is_printed_and_fails_the_run_unless_allowed(
    run_pytest, skip_location, worker_count, reason, is_allowed
):
    result = run_pytest(SKIPPING_MODULES[skip_location].format(reason=reason), f"-n{worker_count}")
    if is_allowed:
        assert result.ret == pytest.ExitCode.OK
        result.stdout.fnmatch_lines([f"SKIPPED*test_subject.py*{reason}"])
    else:
        assert result.ret in (pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.INTERRUPTED)
        result.stdout.fnmatch_lines([f"*does not allow: {reason}"])


def test_expected_failure_fails_the_run(run_pytest):
    result = run_pytest("@pytest.mark.xfail(reason='known bug')\ndef test_broken(): assert False")
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.stdout.fnmatch_lines(["*does not allow: xfail: known bug"])


def test_misspelled_marker_fails_the_run(run_pytest):
    result = run_pytest("@pytest.mark.sanitise\ndef test_marked(): pass")
    assert result.ret == pytest.ExitCode.INTERRUPTED
    result.stdout.fnmatch_lines(["*'sanitise' not found in*"])
