"""How the engine's kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])


def kernel(
    reorder: bool = False, entry: bool = False, allocates: bool = False, inline: bool = False
) -> Callable[[F], F]:
    """The numba decorator of a kernel. An `entry` is called from Python and cached, and others are helpers.

    With `reorder`, sums may be taken in any order. Infinities and NaN keep their meaning either way.
    Unless it `allocates` arrays it counts no references to them, which saves time. A helper of an inner loop
    is best compiled `inline`.
    """
    options: dict[str, Any] = {
        "no_cpython_wrapper": not entry,
        "cache": entry,
        "nogil": entry,
        "_nrt": allocates,
        "forceinline": inline,
    }
    fastmath = {"contract", "reassoc", "nsz"} if reorder else {"contract"}
    return cast("Callable[[F], F]", njit(fastmath=fastmath, error_model="numpy", **options))
