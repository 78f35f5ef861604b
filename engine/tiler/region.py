"""A part of the state space in which a network does worst."""

from typing import NamedTuple


class Region(NamedTuple):
    output: int
    low: tuple[float, ...]
    high: tuple[float, ...]
    seen: float
    """The greatest real error that has been found in it, which is at `state`."""
    state: tuple[float, ...]
    bound: float
    """No state in it has a greater error. It is ∞ if that is not certified."""
    causes: tuple[tuple[str, float], ...] = ()
    """The slack, from `seen` up to `bound`, shared out among the enclosure and the network's layers."""
