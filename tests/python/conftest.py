"""Imports pythalweg from the build directory."""

import sys

from helpers import BUILD

sys.path.insert(0, str(BUILD / "python"))
