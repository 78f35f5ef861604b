"""What a proof tree records beside its nodes: who made each decision, and how witnesses were sought."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

from ..errors import InputError

MOST_NEURONS_A_FIX = 6


@dataclass(frozen=True)
class Author:
    """Who made a decision. `name` is free text: a strategy's, or that of another tool."""

    name: str
    k: int = 1
    beta: int = 0
    """The settings of `surgeon`."""
    by_hand: bool = False
    """Whether a person chose, with that strategy's ranking on screen."""
    code: Any = field(default=None, repr=False)
    """What runs a user's strategy in this process. It is never saved."""


@dataclass(frozen=True)
class Search:
    """How witnesses are sought. The defaults are those of the SURGEON paper."""

    seed: int = 0
    starts: int = 8
    steps: int = 400
    step_size: float = 0.005

    def __post_init__(self) -> None:
        check_count("the seed", self.seed, 0, 2**63 - 1)
        check_count("the number of starts", self.starts, 1, 1024)
        check_count("the number of steps", self.steps, 1, 100_000)
        _within("the step size", self.step_size, 1e-9, 2)


def variant_names(variants: Sequence[tuple[str, str, int]]) -> list[str]:
    """Of runs that each have a strategy, a domain and a seed. A name has only what tells them apart."""
    seeded, names = len({seed for *_, seed in variants}) > 1, []
    for strategy, domain, seed in variants:
        name = domain if strategy == "deepz" else strategy + f" with {domain}" * (domain != "deepz")
        names.append(name + f", seed {seed}" * seeded)
    return names


def check_count(name: str, value: int, least: int, most: int) -> None:
    if not isinstance(value, Integral):
        raise InputError(f"{name} is {value!r}: expected a whole number")
    _within(name, value, least, most)


def _within(name: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        raise InputError(f"{name} is {value}: expected a number from {least} to {most}")
