"""Thalweg: streamlines, channels, basins, water and light from a raw DEM.

Every product is a function, such as `area(heights, cell_size=2)`. A `Job` shares work between products.
"""

from pythalweg._engine import version as _version
from pythalweg.errors import DeviceError as DeviceError
from pythalweg.errors import Error as Error
from pythalweg.errors import Notice as Notice
from pythalweg.errors import OptionError as OptionError
from pythalweg.job import Job as Job
from pythalweg.products import *  # noqa: F403
from pythalweg.results import GeoArray as GeoArray

__version__: str = _version
