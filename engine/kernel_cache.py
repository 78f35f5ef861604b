"""A folder for numba's compiled kernels, where neither the install nor the user's home can hold them.

numba refuses to define a cached kernel unless it can write somewhere, and it unpickles what it finds there.
So the folder is a new one with a random name, which only this user can enter, and it goes with the process.
"""

import atexit
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import platformdirs

_SETTING = "NUMBA_CACHE_DIR"
_SHARED_MEMORY = "/dev/shm"
"""In a container with a read-only root, this is the one place that can be written."""


def provide_kernel_cache() -> None:
    """Give numba a temporary cache if it has none, before any kernel is defined. Workers inherit it."""
    if has_kernel_cache():
        return
    for parent in (None, _SHARED_MEMORY):
        with suppress(OSError):
            folder = os.environ[_SETTING] = tempfile.mkdtemp(prefix="zonoscope-kernels-", dir=parent)
            atexit.register(shutil.rmtree, folder, ignore_errors=True)
            if "numba" in sys.modules:
                sys.modules["numba"].config.reload_config()
            return


def has_kernel_cache() -> bool:
    """Whether one of the places that numba tries can be written."""
    if os.environ.get(_SETTING) and _all_writable(lambda: [Path(os.environ[_SETTING]).absolute()]):
        return True
    return _all_writable(lambda: [platformdirs.user_cache_path("numba", appauthor=False)]) or _all_writable(
        lambda: [package.with_name("__pycache__") for package in Path(__file__).parent.glob("*/__init__.py")]
    )


def _all_writable(folders: Callable[[], list[Path]]) -> bool:
    """Whether each can be written, or made. A user without a home has no absolute path to one."""
    with suppress(OSError, RuntimeError):
        return all(folder.is_absolute() and _is_writable(folder) for folder in folders())
    return False


def _is_writable(folder: Path) -> bool:
    nearest = next((place for place in (folder, *folder.parents) if place.exists()), folder)
    return nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)
