"""Real counterexamples. An input becomes one only after the original file has confirmed it."""

from dataclasses import dataclass

import numpy as np
import torch

from ..domain.forms import Array
from ..model.problem import Problem


@dataclass(frozen=True, eq=False)
class Counterexample:
    """`outputs` are the original file's own, and they violate the given condition of the given input box."""

    region: int
    condition: int
    inputs: Array
    outputs: Array


def confirm(problem: Problem, region: int, condition: int, candidate: Array) -> Counterexample | None:
    """The counterexample at or next to `candidate`, if the network's file and the property's file agree."""
    box, original = problem.property.regions[region], problem.network.original
    lower, upper = box.lower.numpy(), box.upper.numpy()
    inputs = candidate.clip(lower, upper)
    if original is None:
        outputs = problem.network(torch.from_numpy(inputs)[None])[0].numpy()
    else:
        inputs = _representable(inputs, lower, upper, original.dtype)
        outputs = original(inputs)
    if not (np.isfinite(inputs).all() and np.isfinite(outputs).all()):
        return None
    violated = bool(box.conditions[condition].violated(torch.from_numpy(outputs)[None])[0])
    statement = problem.property.statement
    if violated and (statement is None or statement.violated_by(inputs, outputs)):
        return Counterexample(region, condition, inputs, outputs)
    return None


def _representable(inputs: Array, lower: Array, upper: Array, dtype: np.dtype[np.floating]) -> Array:
    """The nearest numbers of the file's type inside the box. An input whose range holds none is kept."""
    with np.errstate(over="ignore"):
        cast = inputs.astype(dtype)
    cast = np.where(cast < lower, np.nextafter(cast, dtype.type(np.inf)), cast)
    cast = np.where(cast > upper, np.nextafter(cast, dtype.type(-np.inf)), cast)
    return np.where((lower <= cast) & (cast <= upper), cast.astype(np.float64), inputs)
