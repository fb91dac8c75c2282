"""Shows a job's progress on one line of standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pythalweg.argument_types import Progress

# Seconds. By default, shorter jobs show nothing.
DISPLAY_DELAY = 1.0
LINE_WIDTH = 50


@contextmanager
def open_progress(progress: Progress | None) -> Iterator[Callable[[float, str], object]]:
    """Yields the job's callback. With None, progress is shown in a terminal or a notebook."""
    if callable(progress):
        yield progress
        return
    is_interactive = sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)
    is_enabled = is_interactive if progress is None else progress
    display_time = time.monotonic() + (DISPLAY_DELAY if progress is None else 0)
    is_shown = False

    def show_progress(fraction: float, stage: str) -> None:
        nonlocal is_shown
        if is_enabled and time.monotonic() >= display_time:
            is_shown = True
            print(f"\r{fraction:4.0%} {stage}".ljust(LINE_WIDTH), end="", file=sys.stderr, flush=True)

    try:
        yield show_progress
    finally:
        if is_shown:
            print("\r".ljust(LINE_WIDTH), end="\r", file=sys.stderr, flush=True)
