"""A pytest plugin that turns every skip into a failure, unless its reason is in ALLOWED_SKIP_REASONS.

Without it, a missing package or a stale condition would remove tests from a run that still passes.
"""

import re

import pytest

# Each pattern must match the whole reason.
ALLOWED_SKIP_REASONS = [
    # Third-party data is not in the repository.
    r"no \.\./shared beside the checkout",
    # scripts/test-newest runs these tests.
    r"needs GDAL \d+\.\d+",
    # The ordinary build runs these tests.
    r"needs a build without sanitizers",
    # The test needs a job that is within the size limits and still exceeds the free space.
    r"needs a disk with less than 230 GB free",
]


def fail_unless_skip_is_allowed(report):
    if not report.skipped:
        return
    if hasattr(report, "wasxfail"):
        reason = f"xfail: {report.wasxfail}"
        del report.wasxfail  # pytest leaves a report with this attribute out of the exit status.
    else:
        reason = report.longrepr[2].removeprefix("Skipped: ")
    if not any(re.fullmatch(pattern, reason) for pattern in ALLOWED_SKIP_REASONS):
        report.outcome = "failed"
        report.longrepr = f"skipped for a reason that tests/skip_policy.py does not allow: {reason}"


# `tryfirst` makes these the outermost wrappers, so that they see the final outcome.
@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    fail_unless_skip_is_allowed((yield).get_result())


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_make_collect_report():
    fail_unless_skip_is_allowed((yield).get_result())
