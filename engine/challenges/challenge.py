"""A challenge: a problem, what is to be shown of it, by which moves, and in how many."""

from dataclasses import dataclass
from enum import StrEnum

from ..specs.problem import Problem
from .moves import USUAL_MOVES, Moves


class Goal(StrEnum):
    PROVE = "prove"
    REFUTE = "refute"


@dataclass(frozen=True, eq=False)
class Challenge:
    title: str
    summary: str
    goal: Goal
    par: int
    """The fixes in which the engine's search closes every sub-problem, or comes upon a counterexample."""
    problem: Problem
    least: bool = False
    """Whether that search has ruled out every shorter way."""
    moves: Moves = USUAL_MOVES
    moral: str = ""
    """What it teaches. A student reads it after solving it."""
