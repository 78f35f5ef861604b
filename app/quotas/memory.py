"""Handing the memory of closed tabs back to the system. Only glibc has to be asked."""

import ctypes
import gc
import platform

import psutil

from .limits import MEGABYTE

_M_ARENA_MAX = -8
_RESERVE = 256 * MEGABYTE


def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def prepare_memory() -> None:
    """Call it once the libraries are loaded, so that no collection has to go through them again.

    Each thread would have a heap of its own, which keeps what it frees. Taking turns, they can share one.
    """
    gc.collect()
    gc.freeze()
    if libc := _glibc():
        libc.mallopt(_M_ARENA_MAX, 1)


def release_memory() -> None:
    gc.collect()  # A tab and its benches refer to each other.
    if libc := _glibc():
        libc.malloc_trim(0)


def short_of_memory() -> bool:
    return bool(psutil.virtual_memory().available < _RESERVE)
