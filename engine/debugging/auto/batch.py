"""What one round of a search adds to a trace."""

from typing import NamedTuple

import numpy as np
import torch

from ...domain.abstractions import Abstractions
from ...domain.forms import Array
from ...model.problem import Problem
from ..counterexample import Counterexample, confirm
from ..trace import Halvings

_MOST_CONFIRMATIONS = 4


class Batch(NamedTuple):
    """A search numbers its own nodes: first those that it was given, then the branches as they come."""

    fixes: Halvings
    found: tuple[int, Counterexample] | None
    """With the place of its branch in this batch."""
    least: float
    """The smallest margin of any real input that it met, whichever branch that lies in."""


def inputs_at(state: Abstractions, symbols: Array) -> Array:
    """The inputs [points, inputs] that choices of the symbols [points, symbols or more] stand for."""
    inputs, free = np.tile(state.centre.numpy(), (len(symbols), 1)), state.free.numpy()
    inputs[:, free] += symbols[:, : len(free)] * state.radius.numpy()[free]
    within: Array = inputs.clip(state.lower.numpy(), state.upper.numpy())
    return within


def margins_at(problem: Problem, region: int, inputs: Array) -> Array:
    """The real margins [points, conditions]. One that is not a number is ∞."""
    outputs = problem.network(torch.from_numpy(inputs))
    conditions = problem.property.regions[region].conditions
    margins: Array = torch.stack([condition.margin(outputs) for condition in conditions], dim=1).numpy()
    margins[np.isnan(margins)] = np.inf
    return margins


def first_confirmed(
    problem: Problem, region: int, inputs: Array, margins: Array
) -> tuple[int, Counterexample] | None:
    """The deepest violation that the files confirm, and which of the inputs it is."""
    least = margins.min(axis=1, initial=np.inf)
    suspects = np.flatnonzero(least <= 0)
    for point in suspects[np.argsort(least[suspects], kind="stable")][:_MOST_CONFIRMATIONS].tolist():
        if found := confirm(problem, region, int(margins[point].argmin()), inputs[point]):
            return point, found
    return None
