"""Tasks and their shared arguments, and how a worker runs them. Only the worker unpickles them."""

import hashlib
import os
import pickle
import threading
import traceback
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

from ..cancellation import CancelCheck
from ..errors import InputError

_ONE_AT_A_TIME = threading.Lock()
"""Tasks that shared a process would take each other's time and memory, and a row has limits on both."""
_thread = threading.local()


class Abandoned(Exception):
    """Raised by `check_cancelled` once nobody waits for a task. Unlike `Interrupted`, it is no verdict."""


class Supply:
    """An argument that many tasks share. It is sent to each worker once, and built there on first use."""

    def __init__(self, pickled: bytes) -> None:
        self.pickled = pickled

    @classmethod
    def of(cls, make: Callable[..., object], *arguments: object) -> Self:
        """The supply whose value is `make(*arguments)`."""
        return cls(pickle.dumps((make, arguments)))

    def __reduce__(self) -> tuple[type["Supply"], tuple[bytes]]:
        return Supply, (self.pickled,)

    @cached_property
    def key(self) -> bytes:
        return hashlib.sha256(self.pickled).digest()

    @cached_property
    def value(self) -> object:
        try:
            make, arguments = pickle.loads(self.pickled)
        except Exception as error:  # Unpickling may import a user's code.
            raise InputError(f"a worker cannot load what it was sent: {error}") from None
        return make(*arguments)


class Task(NamedTuple):
    """The call `function(*values, argument, check_cancelled)`, with the values of the supplies."""

    function: Callable[..., object]
    supplies: tuple[Supply, ...]
    argument: object

    def request(self) -> bytes:
        return pickle.dumps((self.function, self.argument))


def serve(request: bytes, supplies: Sequence[Supply], check_cancelled: CancelCheck) -> bytes:
    """In a worker: run a pickled task, and return its pickled (result, error)."""
    with _ONE_AT_A_TIME:
        try:
            check_cancelled()
            _keep_to_one_thread()
            values = [supply.value for supply in supplies]
            function, argument = pickle.loads(request)
            return pickle.dumps((function(*values, argument, check_cancelled), None))
        except InputError as error:
            return pickle.dumps((None, InputError(str(error))))
        except Exception:
            return pickle.dumps((None, RuntimeError(f"a worker failed:\n{traceback.format_exc()}")))


def unpack_reply(reply: bytes) -> Any:
    """The result in a reply of `serve`. Raises the task's error, if it had one."""
    value, error = pickle.loads(reply)
    if error is not None:
        raise error
    return value


def _keep_to_one_thread() -> None:
    """OpenMP's limit belongs to the calling thread, and a Dask worker may have several."""
    if not hasattr(_thread, "limited"):
        for library in ("OMP", "OPENBLAS", "MKL"):  # For those that are loaded later.
            os.environ[f"{library}_NUM_THREADS"] = "1"

        import threadpoolctl
        import torch

        threadpoolctl.threadpool_limits(1)
        torch.set_num_threads(1)
        _thread.limited = True
