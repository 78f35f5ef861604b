"""The values that a fact can take, and whether a goal's demand meets any of them."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ....views.learn.prose import Fact
from ....views.numbers import listed
from .answers import ROUNDING
from .format import Demand

_SLACK = 1e-6
"""Relative. The ends of a span are exact, but the facts are computed in floating point."""


def as_typed(value: Fact) -> str:
    """As a lesson's file would have it."""
    if isinstance(value, bool):
        return str(value).lower()
    return "none" if value is None else repr(value[:60]) if isinstance(value, str) else f"{value:.12g}"


@dataclass(frozen=True)
class Span:
    """Any number from `low` to `high`, or only the `whole` ones. `note` says why there are no more."""

    low: float = -math.inf
    high: float = math.inf
    whole: bool = False
    note: str = ""

    def meets(self, demand: Demand) -> bool:
        if isinstance(demand.equals, str):
            return False
        exact = [] if demand.equals is None else [demand.equals]
        least = max(self.low - _SLACK * (1 + abs(self.low)), max([demand.at_least, *exact]) - ROUNDING)
        most = min(self.high + _SLACK * (1 + abs(self.high)), min([demand.at_most, *exact]) + ROUNDING)
        return (math.ceil(least) if self.whole and math.isfinite(least) else least) <= most

    def __str__(self) -> str:
        if self.low == self.high:
            return as_typed(self.low)
        ends = {"at least": self.low, "at most": self.high}
        limits = " and ".join(f"{word} {as_typed(end)}" for word, end in ends.items() if math.isfinite(end))
        return f"a {'whole ' * self.whole}number{', ' * bool(limits)}{limits}"


@dataclass(frozen=True)
class OneOf:
    values: tuple[Fact, ...]
    note: str = ""

    def meets(self, demand: Demand) -> bool:
        return any(map(demand.met_by, self.values))

    def __str__(self) -> str:
        words = [as_typed(value) for value in dict.fromkeys(self.values)]
        if words == ["none"]:
            return "none, which meets no goal"
        return words[0] if len(words) == 1 else f"one of {listed(words)}"


@dataclass(frozen=True)
class Words:
    """Any text that `fits`."""

    fits: Callable[[str], bool]
    meaning: str
    note: str = ""

    def meets(self, demand: Demand) -> bool:
        return isinstance(demand.equals, str) and self.fits(demand.equals)

    def __str__(self) -> str:
        return self.meaning


Range = Span | OneOf | Words
Ranges = Mapping[str, Range]

EITHER = OneOf((True, False))


def always(value: Fact, note: str = "") -> OneOf:
    return OneOf((value,), note)
