"""An attempt: what one session has done in a challenge. It is kept when the student leaves."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch

from ...engine.challenges import Challenge
from ...engine.challenges.challenge import Goal
from ...engine.challenges.par import Solution
from ...engine.domains.forms import Array
from ...engine.search.options import Tactic
from ...engine.specs.problem import Problem
from ...views.debug.models.node import HiddenHints
from ..session.choices import Choices
from ..session.history import History, Moment

HINTS = 2
MOST_SLIDERS = 8
NOTCHES = 200
"""Along each input's range."""
_MOST_TRIES_KEPT = 300


class Try(NamedTuple):
    """One input that a student has run through the network."""

    region: int
    inputs: Array
    margin: float
    condition: int
    """The one with the smallest margin, unless another is violated."""
    violates: bool

    @staticmethod
    def at(problem: Problem, region: int, shares: Array) -> "Try":
        """`shares` say how far along its range each input is."""
        box, notched = problem.property.regions[region], (shares.clip(0, 1) * NOTCHES).round() / NOTCHES
        lower, upper = box.lower.numpy(), box.upper.numpy()
        inputs = (lower * (1 - notched) + upper * notched).clip(lower, upper)
        outputs = problem.network(torch.from_numpy(inputs)[None])
        harmless, margin, condition = min(
            (not each.violated(outputs)[0], float(each.margin(outputs)), k)
            for k, each in enumerate(box.conditions)
        )
        return Try(region, inputs, margin, condition, not harmless)


def shares_of(problem: Problem, region: int, inputs: Array) -> Array:
    box = problem.property.regions[region]
    lower, widths = box.lower.numpy(), (box.upper - box.lower).numpy()
    shares: Array = (inputs - lower) / np.where(widths > 0, widths, 1)
    return shares


@dataclass(eq=False)
class Attempt:
    challenge: Challenge
    moment: Moment
    history: History = field(default_factory=History)
    choices: Choices = field(default_factory=lambda: Choices(Tactic()))
    hints: int = 0
    solution: Solution | None = None
    """The engine's own, once a hint has needed it."""
    tries: list[Try] = field(default_factory=list)

    @property
    def hidden(self) -> HiddenHints:
        """Any diagnosis of a false property is a counterexample, so there the card gives the hints itself."""
        return (
            HiddenHints(HiddenHints.DIAGNOSIS - self.hints)
            if self.challenge.goal is Goal.PROVE
            else HiddenHints.DIAGNOSIS
        )

    def sliders(self, region: int) -> list[int]:
        """The inputs that can be set by hand."""
        box = self.challenge.problem.property.regions[region]
        free: list[int] = np.flatnonzero((box.lower < box.upper).numpy()).tolist()
        return free if self.challenge.goal is Goal.REFUTE and len(free) <= MOST_SLIDERS else []

    def latest(self, region: int) -> Try | None:
        return next((each for each in reversed(self.tries) if each.region == region), None)

    def try_moving(self, region: int, moved: dict[int, float]) -> Try:
        """Move some inputs to these shares of their ranges. The others stay, or start in the middle."""
        problem, last = self.challenge.problem, self.latest(region)
        shares = shares_of(problem, region, last.inputs) if last else np.full(problem.network.size(0), 0.5)
        shares[list(moved)] = list(moved.values())
        self.tries = [*self.tries[1 - _MOST_TRIES_KEPT :], Try.at(problem, region, shares)]
        return self.tries[-1]
