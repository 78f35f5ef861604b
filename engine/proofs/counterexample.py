"""Real counterexamples. An input becomes one only after the original file has confirmed it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..domains.forms import Array
from ..specs.input_groups import nearest_allowed
from ..specs.problem import Problem
from ..specs.property import Condition, Region

_MOST_CONFIRMATIONS = 6


@dataclass(frozen=True, eq=False)
class Counterexample:
    """`outputs` are the original file's own, and they violate the given condition of the given input box."""

    region: int
    condition: int
    inputs: Array
    outputs: Array
    by_hand: bool = False
    """Whether a person tried this input, as against a search that came upon it."""


def confirm(problem: Problem, region: int, condition: int, candidate: Array) -> Counterexample | None:
    """The counterexample at or next to `candidate`, if the network's file and the property's file agree."""
    box, original = problem.property.given.regions[region], problem.network.original
    lower, upper = _inner_box(box, candidate)
    inputs = candidate.clip(lower, upper)
    if original is None:
        outputs = problem.network(torch.from_numpy(inputs)[None])[0].numpy()
    else:
        for part, dtype in original.parts:
            inputs[part] = _representable(inputs[part], lower[part], upper[part], dtype)
        outputs = original(inputs)
    if not (np.isfinite(inputs).all() and np.isfinite(outputs).all()):
        return None
    violated = bool(box.conditions[condition].violated(torch.from_numpy(outputs)[None])[0])
    statement = problem.property.statement
    if violated and (statement is None or statement.violated_by(inputs, outputs)):
        return Counterexample(region, condition, inputs, outputs)
    return None


def margins_of(conditions: Sequence[Condition], outputs: Tensor) -> Array:
    """[points, conditions], for outputs [points, outputs]. A margin that is not a number is ∞."""
    margins: Array = torch.stack([condition.margin(outputs) for condition in conditions], dim=1).numpy()
    margins[np.isnan(margins)] = np.inf
    return margins


def first_confirmed(
    problem: Problem, region: int, inputs: Array, margins: Array, preferred: NDArray[np.bool_] | None = None
) -> tuple[int, Counterexample] | None:
    """The deepest violation that the files confirm, and which input it is. The `preferred` go first."""
    least = margins.min(axis=1, initial=np.inf)
    suspects = np.flatnonzero(least <= 0)
    keys = (least[suspects],) if preferred is None else (least[suspects], ~preferred[suspects])
    for point in suspects[np.lexsort(keys)][:_MOST_CONFIRMATIONS].tolist():
        if found := confirm(problem, region, int(margins[point].argmin()), inputs[point]):
            return point, found
    return None


def try_inputs(
    problem: Problem, region: int, inputs: Array
) -> tuple[Array, tuple[int, Counterexample] | None]:
    """Run `inputs` [points, inputs]: their margins [points, conditions], and their `first_confirmed`."""
    box = problem.property.regions[region]
    inputs = nearest_allowed(box.groups, inputs, box.lower.numpy(), box.upper.numpy())
    margins = margins_of(box.conditions, problem.network(torch.from_numpy(inputs)))
    return margins, first_confirmed(problem, region, inputs, margins)


def _inner_box(region: Region, point: Array) -> Array:
    """[2, inputs]: the box rounded inwards, with each group at its alternative nearest to the point."""
    ends = (
        (torch.stack([region.lower, region.upper]) if region.inner is None else region.inner).numpy().copy()
    )
    for group in region.groups:
        own = point[group.positions]
        ends[:, group.positions] = group.inner[:, np.abs(own.clip(*group.ends) - own).sum(axis=1).argmin()]
    return ends


def _representable(inputs: Array, lower: Array, upper: Array, dtype: np.dtype[np.floating]) -> Array:
    """The nearest numbers of the file's type inside the box. An input whose range holds none is kept."""
    with np.errstate(over="ignore"):
        cast = inputs.astype(dtype)
    cast = np.where(cast < lower, np.nextafter(cast, dtype.type(np.inf)), cast)
    cast = np.where(cast > upper, np.nextafter(cast, dtype.type(-np.inf)), cast)
    return np.where((lower <= cast) & (cast <= upper), cast.astype(np.float64), inputs)
