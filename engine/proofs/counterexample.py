"""Real counterexamples. An input becomes one only after the original file has confirmed it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..cancellation import never_cancel
from ..cores import spread
from ..domains.forms import Array
from ..specs.input_groups import nearest_allowed
from ..specs.problem import Problem
from ..specs.property import Condition, Region

_POINTS_A_PIECE = 2048
_MOST_CONFIRMATIONS = 6
_INWARDS = 2.0**-30, 2.0**-20, 2.0**-14, 2.0**-8
"""Shares of a ball's radius, one of which makes up for the rounding of a point on its surface."""


@dataclass(frozen=True, eq=False)
class Counterexample:
    """`outputs` are the original file's own, and they violate the given condition of the given input box.

    Both are as the problem numbers them. `Property.declared` gives the variables of the property's file.
    """

    region: int
    condition: int
    inputs: Array
    outputs: Array
    by_hand: bool = False
    """Whether a person tried this input, as against a search that came upon it."""


def confirm(problem: Problem, region: int, condition: int, candidate: Array) -> Counterexample | None:
    """The counterexample at or next to `candidate`, if the networks' files and the property's file agree.

    It is one of `condition` if it violates that, and otherwise of the first condition that it does.
    """
    property = problem.property
    box, statement = property.given.regions[region], property.statement
    for inputs in _readable(problem, box, candidate):
        if not np.isfinite(inputs).all():
            return None
        if not np.isfinite(outputs := _run(problem, inputs)).all():
            return None
        numbers = (condition, *range(len(box.conditions)))
        violated = next(
            (k for k in numbers if box.conditions[k].violated(torch.from_numpy(outputs)[None])), None
        )
        if violated is not None and (
            not statement or statement.violated_by(*property.declared(inputs, outputs))
        ):
            return Counterexample(region, violated, inputs, outputs)
    return None


def as_the_file_reads(problem: Problem, region: int, candidate: Array) -> tuple[Array, Array]:
    """The nearest input of a box in the files' types, and the files' outputs for it."""
    *_, inputs = _readable(problem, problem.property.given.regions[region], candidate)
    return inputs, _run(problem, inputs)


def _run(problem: Problem, inputs: Array) -> Array:
    original = problem.network.original
    return original(inputs) if original else problem.network(torch.from_numpy(inputs)[None])[0].numpy()


def _readable(problem: Problem, region: Region, candidate: Array) -> Iterator[Array]:
    """The nearest input of the box in the files' types. If it is on a ball's surface, then some inside."""
    ends, ball = _inner_box(region, candidate), region.ball
    yield (first := _in_file_types(problem, candidate, ends))
    if ball is None:
        return
    centre = np.where(ends[0] < ends[1], ball.centre.numpy(), first)
    if (distance := np.linalg.norm(first - centre, ball.norm)) > ball.radius * (1 - _INWARDS[0]):
        for share in _INWARDS:
            yield _in_file_types(
                problem, centre + (first - centre) * (ball.radius / distance * (1 - share)), ends
            )


def _in_file_types(problem: Problem, point: Array, ends: Array) -> Array:
    """For an offset, it is the sum with its base that a file reads."""
    point, composition = point.clip(*ends), problem.property.composition
    if (original := problem.network.original) is None:
        return point

    def rounded(values: Array, lower: Array, upper: Array) -> Array:
        pieces = (
            _representable(values[part], lower[part], upper[part], dtype) for part, dtype in original.parts
        )
        return np.concatenate(list(pieces))

    inputs = rounded(point, *ends)
    if composition and composition.inputs.bases:
        offsets, bases = (list(each) for each in zip(*composition.inputs.bases.items(), strict=True))
        base, wanted = np.zeros_like(point), point.copy()
        base[offsets], wanted[offsets] = inputs[bases], point[offsets] + point[bases]
        lower, upper = base + ends
        lower = np.where(lower - base < ends[0], np.nextafter(lower, np.inf), lower)
        upper = np.where(upper - base > ends[1], np.nextafter(upper, -np.inf), upper)
        inputs[offsets] = (rounded(wanted.clip(lower, upper), lower, upper) - base)[offsets]
    return inputs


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
    # A product's rounding depends on its size, so these pieces are the same on any number of cores.
    pieces = np.array_split(inputs, max(len(inputs) // _POINTS_A_PIECE, 1))
    outputs = spread(lambda own, _: problem.network(torch.from_numpy(own)), pieces, never_cancel)
    margins = margins_of(box.conditions, torch.cat(outputs))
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
