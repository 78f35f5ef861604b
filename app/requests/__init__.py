"""What the page can ask of its tab. Arguments come from a browser, so each is checked before it is used.

Importing a module enters its requests in the registry.
"""

from . import (  # noqa: F401
    addressing,
    challenging,
    comparing,
    dialogs,
    drafting,
    dropping,
    exploring,
    learning,
    moving,
    opening,
    playing,
    restoring,
    selecting,
    tiler_maps,
    tiler_runs,
)
from .registry import handle

__all__ = ["handle"]
