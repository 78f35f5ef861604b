"""The options of a run. They are passed around, never global, as two browser tabs share one process."""

from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, NamedTuple

from ..errors import InputError, expect
from .own import Own, Strategy

STRATEGIES = ("deepz", "surgeon", "random", "gradient", "auto")
MOST_NEURONS_A_FIX = 6
MOST_LAYERS_BACK = 3
PAPER_FIXES, PAPER_SECONDS = 256, 120.0
CHECK_SECONDS = 300.0
"""A check may take half as long again as the run did, and the trace of any default run should fit."""
DEFAULT_MEGABYTES = 2048

_UNSET: Any = object()


@dataclass(frozen=True, init=False)
class Tactic:
    """A strategy and its settings. `surgeon` splits `k` neurons, `beta` layers before the root cause.

    A user's strategy is given as an object. A name never imports anything, so it may come from anywhere.
    """

    strategy: str = "surgeon"
    k: int = 1
    beta: int = 0
    own: Own | None = field(default=None, repr=False)
    """What goes with the name of a user's strategy."""

    def __init__(
        self, strategy: str | Strategy = "surgeon", k: int = 1, beta: int = 0, *, own: Own | None = None
    ) -> None:
        if not isinstance(strategy, str):
            own = Own.of(strategy)
            strategy = own.name
        elif strategy in STRATEGIES:
            own = None
        elif own is None or own.name != strategy:
            raise InputError(
                f"unknown strategy {strategy!r}: expected one of {', '.join(STRATEGIES)}, or your own "
                "(--strategy module:Name or file.py:Name, and in Python an object or load_strategy(name))"
            )
        _count("k", k, 1, MOST_NEURONS_A_FIX)
        _count("beta", beta, 0, MOST_LAYERS_BACK)
        vars(self).update(strategy=strategy, k=k, beta=beta, own=own)

    @property
    def loaded(self) -> bool:
        """Whether it can rank. A user's strategy that is only named by a file cannot."""
        return self.own is None or self.own.code is not None


class Author(NamedTuple):
    """Who made a decision: a strategy, or a person who had that strategy's ranking on screen."""

    tactic: Tactic
    by_hand: bool = False


@dataclass(frozen=True)
class Search:
    """How witnesses are sought. The defaults are those of the SURGEON paper."""

    seed: int = 0
    starts: int = 8
    steps: int = 400
    step_size: float = 0.005

    def __post_init__(self) -> None:
        _count("the seed", self.seed, 0, 2**63 - 1)
        _count("the number of starts", self.starts, 1, 1024)
        _count("the number of steps", self.steps, 1, 100_000)
        _within("the step size", self.step_size, 1e-9, 2)


@dataclass(frozen=True)
class Options:
    """A limit of None is no limit. `timeout` is in seconds, and `memory` in megabytes that the run may add.

    Unless it is given, `max_fixes` is the paper's 256, and None for `auto`.
    """

    tactic: Tactic = field(default_factory=lambda: AUTO)
    search: Search = field(default_factory=Search)
    max_fixes: int | None = _UNSET
    timeout: float | None = PAPER_SECONDS
    memory: int | None = DEFAULT_MEGABYTES

    def __post_init__(self) -> None:
        expect("the tactic", self.tactic, Tactic)
        expect("the search", self.search, Search)
        if self.max_fixes is _UNSET:
            object.__setattr__(self, "max_fixes", None if self.tactic.strategy == "auto" else PAPER_FIXES)
        if self.memory is not None and not self.memory >= 1:
            raise InputError(f"the memory budget is {self.memory}: expected 1 or more megabytes")
        if self.max_fixes is not None and (not self.max_fixes >= 0 or self.max_fixes % 1 > 0):
            raise InputError(f"the fix limit is {self.max_fixes}: expected 0 or more whole fixes")
        check_time_limit(self.timeout)


def check_time_limit(seconds: float | None) -> None:
    if seconds is not None and not seconds >= 0:
        raise InputError(f"the time limit is {seconds}: expected 0 or more seconds")


def _count(name: str, value: int, least: int, most: int) -> None:
    if not isinstance(value, Integral):
        raise InputError(f"{name} is {value!r}: expected a whole number")
    _within(name, value, least, most)


def _within(name: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        raise InputError(f"{name} is {value}: expected a number from {least} to {most}")


AUTO: Tactic = Tactic("auto")
