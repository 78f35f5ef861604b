"""A property: input boxes, each with an unsafe set that is an OR of ANDs of inequalities over the outputs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from ..errors import InputError


@dataclass(frozen=True, eq=False)
class Condition:
    """One branch of the OR. Outputs y are unsafe when every row has rows·y + offsets ≤ 0.

    Shapes: `rows` [rows, outputs], `offsets` [rows], and the booleans `strict` [rows], which mark the rows
    that need < 0. There is at least one row.
    """

    rows: Tensor
    offsets: Tensor
    strict: Tensor

    def values(self, outputs: Tensor) -> Tensor:
        """Each row's value [batch, rows] for outputs [batch, outputs]."""
        return torch.addmm(self.offsets, outputs, self.rows.T)

    def margin(self, outputs: Tensor) -> Tensor:
        """The largest row [batch]. The outputs are safe where it is positive."""
        return self.values(outputs).amax(dim=1)

    def violated(self, outputs: Tensor) -> Tensor:
        """Whether each of the outputs [batch, outputs] is unsafe."""
        values = self.values(outputs)
        return torch.where(self.strict, values < 0, values <= 0).all(dim=1)


@dataclass(frozen=True, eq=False)
class Region:
    """The input box [lower, upper], each of shape [inputs], and the conditions that must hold on it."""

    lower: Tensor
    upper: Tensor
    conditions: tuple[Condition, ...]

    @cached_property
    def favourite(self) -> int | None:
        """The output that must beat one rival in each condition, if that is all that the conditions ask."""
        if any(len(condition.rows) > 1 or condition.offsets.any() for condition in self.conditions):
            return None
        rows = torch.cat([condition.rows for condition in self.conditions])
        label = int(rows[0].argmax())
        duels = (rows.count_nonzero(dim=1) == 2) & (rows[:, label] > 0) & (rows.sum(dim=1) == 0)
        return label if duels.all() else None


class Statement(Protocol):
    """The file that a property was read from, evaluated as written and not through its regions."""

    @property
    def text(self) -> str:
        """The file as it was read."""

    def violated_by(self, inputs: NDArray[np.float64], outputs: NDArray[np.float64]) -> bool:
        """Whether the flat inputs and outputs lie in the unsafe set, input bounds included.

        A literal stands for its nearest float64, and all arithmetic is exact.
        """


@dataclass(frozen=True, eq=False)
class Property:
    """Holds when no input of any region has outputs that violate one of that region's conditions."""

    regions: tuple[Region, ...]
    statement: Statement | None = None

    @property
    def inputs(self) -> int:
        return len(self.regions[0].lower)

    @property
    def outputs(self) -> int:
        return self.regions[0].conditions[0].rows.shape[1]


def class_wins(lower: Tensor | ArrayLike, upper: Tensor | ArrayLike, label: int, classes: int) -> Property:
    """Output `label` is above every other throughout the box: one condition for each rival class."""
    lower, upper = (
        torch.as_tensor(corner, dtype=torch.float64).detach().cpu().flatten().clone()
        for corner in (lower, upper)
    )
    if len(lower) != len(upper):
        raise InputError(f"the box has {len(lower)} lower bounds and {len(upper)} upper bounds")
    for k in torch.nonzero(~(lower.isfinite() & upper.isfinite() & (lower <= upper)))[:1, 0].tolist():
        raise InputError(
            f"input {k} has the range {lower[k].item()} to {upper[k].item()}: expected finite ends in order"
        )
    if classes < 2:
        raise InputError(f"the number of classes is {classes}: expected at least 2")
    if not 0 <= label < classes:
        raise InputError(f"class {label} does not exist: expected a class from 0 to {classes - 1}")
    unit = torch.eye(classes, dtype=torch.float64)
    zero, loose = torch.zeros(1, dtype=torch.float64), torch.zeros(1, dtype=torch.bool)
    rivals = (Condition((unit[label] - unit[k])[None], zero, loose) for k in range(classes) if k != label)
    return Property((Region(lower, upper, tuple(rivals)),))
