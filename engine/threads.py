"""Keeps the numerical libraries to one thread during a call of the API, and then restores their counts.

The engine alternates between numpy and torch on small matrices, and each one's idle threads spin on the cores
that the other needs.
"""

import ctypes
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import scipy.linalg  # noqa: F401  (Its BLAS must be loaded to be found.)
import torch
from threadpoolctl import LibController, OpenBLASController, ThreadpoolController


def torch_threads_are_chosen() -> bool:
    """Whether OMP_NUM_THREADS asks for more than one thread, which a large network may gain from."""
    return os.environ.get("OMP_NUM_THREADS", "") not in ("", "1")


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit BLAS and torch to one thread, as a context or a decorator. Calls may nest, and may overlap.

    torch is limited through OpenMP and MKL, for the calling thread alone. `torch.set_num_threads` would also
    give its count, for good, to any thread of the caller's that first used torch meanwhile.
    """
    torch.get_num_threads()  # A thread's first use of torch sets its count, which would undo the limit.
    with ExitStack() as stack:
        for library in _PER_THREAD:
            if library.user_api == "blas" or not torch_threads_are_chosen():
                stack.callback(library.set_num_threads, library.num_threads)
                library.set_num_threads(1)
        if _SET_TORCH_MKL and not torch_threads_are_chosen():
            stack.callback(_SET_TORCH_MKL, _SET_TORCH_MKL(1))
        stack.enter_context(_PROCESS_WIDE.limited())
        yield


class _SharedPools:
    """Libraries with one count for the whole process. The first call limits them, and the last restores."""

    def __init__(self, libraries: Sequence[LibController]) -> None:
        self._libraries = libraries
        self._lock = threading.Lock()
        self._calls: set[object] = set()
        self._counts: list[int] = []

    @contextmanager
    def limited(self) -> Iterator[None]:
        call = object()
        try:
            with self._lock:
                self._calls.add(call)
                if not self._counts:
                    self._counts = [library.num_threads for library in self._libraries]
                    self._set([1] * len(self._libraries))
            yield
        finally:
            with self._lock:
                self._calls.discard(call)
                if self._counts and not self._calls:
                    self._set(self._counts)
                    self._counts = []

    def _set(self, counts: Sequence[int]) -> None:
        """threadpoolctl heeds only the thread that last set OpenBLAS's count, unless that is cleared."""
        OpenBLASController.clear_controlling_thread(force=True)
        for library, count in zip(self._libraries, counts, strict=True):
            library.set_num_threads(count)
        OpenBLASController.clear_controlling_thread()


def _counts_per_thread(library: LibController) -> bool:
    if library.user_api == "openmp":
        return bool(library.prefix != "vcomp")
    return bool(library.internal_api == "mkl" or library.info().get("threading_layer") == "openmp")


_SET_TORCH_MKL = getattr(ctypes.CDLL(torch._C.__file__), "MKL_Set_Num_Threads_Local", None)
"""It returns the thread's earlier count. threadpoolctl does not see an MKL that is linked into torch."""
_LIBRARIES = ThreadpoolController().lib_controllers
_PER_THREAD = [library for library in _LIBRARIES if _counts_per_thread(library)]
_PROCESS_WIDE = _SharedPools([library for library in _LIBRARIES if not _counts_per_thread(library)])
