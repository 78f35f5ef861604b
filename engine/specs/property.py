"""A property: input boxes, each with an unsafe set that is an OR of ANDs of inequalities over the outputs."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import chain
from typing import Literal, Protocol

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from ..errors import InputError
from ..graph.network import Network
from ..ops import Dense
from .balls import Ball
from .composition import Composition
from .declarations import Declaration, DeclaredNetwork
from .input_groups import Array, InputGroup
from .joining import join

TIE = sys.float_info.min
"""The bound that stands for a margin which is at least 0, where only one below 0 would be unsafe."""


@dataclass(frozen=True, eq=False)
class Condition:
    """One branch of the OR. Outputs y are unsafe when every row has rows·y + offsets ≤ 0.

    Shapes: `rows` [rows, outputs], `offsets` [rows], and the booleans `strict` [rows], which mark the rows
    that need < 0. There is at least one row.
    """

    rows: Tensor
    offsets: Tensor
    strict: Tensor
    rounded: Tensor | None = None
    """[rows]: those whose value may be a rounding above the file's, so that 0 is not known to be a tie."""

    @cached_property
    def ties(self) -> Tensor:
        """[rows]: those for which a value of exactly 0 is safe."""
        return self.strict if self.rounded is None else self.strict & ~self.rounded

    def values(self, outputs: Tensor) -> Tensor:
        """Each row's value [batch, rows] for outputs [batch, outputs]."""
        return torch.addmm(self.offsets, outputs, self.rows.T)

    def margin(self, outputs: Tensor) -> Tensor:
        """The largest row [batch]. The outputs are safe where it is positive."""
        return self.values(outputs).amax(dim=1)

    def violated(self, outputs: Tensor) -> Tensor:
        """Whether each of the outputs [batch, outputs] is unsafe."""
        values = self.values(outputs)
        return torch.where(self.ties, values < 0, values <= 0).all(dim=1)

    def bound(self, outputs: Tensor) -> float:
        """A sound lower bound of the margin over the box `outputs` [2, outputs], or `TIE`."""
        least = float(Dense(self.rows, bias=self.offsets).interval(outputs)[0].max())
        if least <= 0:
            for row, offset in zip(self.rows[self.ties], self.offsets[self.ties], strict=True):
                weights, ends = row[row != 0], outputs[0].where(row > 0, outputs[1])[row != 0]
                terms = zip([*weights.tolist(), 1], [*ends.tolist(), offset.item()], strict=True)
                if (
                    ends.isfinite().all()
                    and sum(Fraction(weight) * Fraction(end) for weight, end in terms) >= 0
                ):
                    return TIE
        return least


@dataclass(frozen=True, eq=False)
class Region:
    """The input box [lower, upper], each of shape [inputs], and the conditions that must hold on it.

    An end that a file gives as a decimal lies within two float64s of it. Proofs hold for the ends rounded
    outwards, and counterexamples keep to the ends rounded inwards. With `groups`, the box is their hull.
    """

    lower: Tensor
    upper: Tensor
    conditions: tuple[Condition, ...]
    outer: Tensor | None = None
    inner: Tensor | None = None
    """[2, inputs], or None where the ends are exact. A range that holds no float64 has the nearest one."""
    groups: tuple[InputGroup, ...] = ()
    ball: Ball | None = None

    @cached_property
    def has_ties(self) -> bool:
        """Whether a margin of exactly 0 is safe in some row."""
        return any(condition.ties.any() for condition in self.conditions)

    def outer_ends(self, lower: Tensor, upper: Tensor) -> Tensor:
        """[2, inputs]: the ends of a part of the box, rounded outwards."""
        ends = torch.stack([lower, upper])
        if self.outer is None:
            return ends
        away = torch.tensor([[-torch.inf], [torch.inf]], dtype=torch.float64)
        own = ends == torch.stack([self.lower, self.upper])
        return self.outer.where(own, ends.nextafter(away).nextafter(away))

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

    @property
    def networks(self) -> tuple[DeclaredNetwork, ...]:
        """Those that VNN-LIB 2.0 declares. Version 1.0 has none."""

    @property
    def tensors(self) -> tuple[Declaration, ...]:
        """Those of all the networks in turn."""

    def violated_by(self, inputs: NDArray[np.float64], outputs: NDArray[np.float64]) -> bool:
        """Whether the declared inputs and outputs, flat, lie in the unsafe set, input bounds included.

        Literals and arithmetic are exact.
        """

    def violated_in(
        self, dtype: np.dtype[np.floating], inputs: NDArray[np.float64], outputs: NDArray[np.float64]
    ) -> bool:
        """The same with every number and every operation rounded to `dtype`."""


class Spec(ABC):
    """A claim about one or more networks. The search never sees it, but only what it compiles into."""

    @abstractmethod
    def compile(self, *networks: Network) -> tuple[Network, "Property"]:
        """One network, and a property of it with boxes in and margins out, that holds if the claim does.

        Raises:
            InputError: the networks do not suit the claim.
        """


@dataclass(frozen=True, eq=False)
class Property(Spec):
    """Holds when no input of any region has outputs that violate one of that region's conditions."""

    regions: tuple[Region, ...]
    statement: Statement | None = None
    restates: "Property | None" = None
    """Where `pose` has moved the conditions to the inputs of a final activation, the property as given."""
    composition: Composition | None = None
    """What its inputs and outputs are, unless they are just those of one network."""
    input_names: tuple[str, ...] = ()
    output_names: tuple[str, ...] = ()
    """For a person to read. Empty for x₀, x₁, … and y₀, y₁, …."""

    def compile(self, *networks: Network) -> tuple[Network, "Property"]:
        """It takes one network for each that it declares, with any hidden tensors among its outputs."""
        parts = self.composition.parts if self.composition else ()
        if len(networks) != (count := len(parts) or 1):
            expected = f"{count} networks" if count > 1 else "one network"
            raise InputError(f"the property is of {expected}, but {len(networks)} are given")
        for part, network in zip(parts, networks, strict=False):
            check_sizes(network, part.inputs, part.outputs, part.name if count > 1 else "")
        return join(self.composition, networks, networks) if self.composition else networks[0], self

    @property
    def networks(self) -> tuple[str, ...]:
        """The names of the networks that need a file, as they are not `equal-to` another. "" is unnamed."""
        declared = self.statement.networks if self.statement else ()
        return tuple(each.name for each in declared if not each.equal_to) or ("",)

    def declared(self, inputs: Array, outputs: Array) -> tuple[Array, Array]:
        """The values of the variables that its file declares, from those of a counterexample."""
        if self.composition is None:
            return inputs, outputs
        return self.composition.declared_inputs(inputs), outputs[
            : len(outputs) - len(self.composition.extras)
        ]

    @property
    def given(self) -> "Property":
        """The property of the outputs of the network's file. Its boxes and conditions are numbered alike."""
        return self.restates or self

    @property
    def stated(self) -> "Property":
        """`given`, in which a condition that was restated as several is listed once again."""
        if self.restates is None:
            return self
        regions = (replace(r, conditions=tuple(dict.fromkeys(r.conditions))) for r in self.restates.regions)
        return replace(self.restates, regions=tuple(regions))

    @property
    def inputs(self) -> int:
        return len(self.regions[0].lower)

    @property
    def outputs(self) -> int:
        return self.regions[0].conditions[0].rows.shape[1]


def check_sizes(network: Network, inputs: int, outputs: int, name: str = "") -> None:
    """Raise InputError unless the network has as many inputs and outputs as a property declares."""
    for kind, declared, actual in (
        ("input", inputs, network.size(0)),
        ("output", outputs, network.size(network.depth)),
    ):
        if declared != actual:
            subject = f"the network {name}".rstrip()
            raise InputError(
                f"the property declares {declared} {kind} variables, but {subject} has {actual} {kind}s"
            )


def class_wins(lower: Tensor | ArrayLike, upper: Tensor | ArrayLike, label: int, classes: int) -> Property:
    """Output `label` is above every other throughout the box: one condition for each rival class.

    The corners are tensors, arrays or lists, and are flattened.
    """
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


def differing_part(first: Property, second: Property) -> Literal["boxes", "conditions"] | None:
    """The first part in which the numbers of two properties differ, as they were given."""

    def boxes(region: Region) -> list[ArrayLike]:
        return [
            region.lower,
            region.upper,
            *(part for each in region.groups for part in (each.positions, each.ends)),
        ]

    def conditions(region: Region) -> list[ArrayLike]:
        return [part for each in region.conditions for part in (each.rows, each.offsets, each.strict)]

    def same(numbers: Callable[[Region], list[ArrayLike]]) -> bool:
        these, those = ([numbers(region) for region in each.stated.regions] for each in (first, second))
        lengths = list(map(len, these)) == list(map(len, those))
        return lengths and all(map(np.array_equal, chain(*these), chain(*those)))

    if not same(boxes):
        return "boxes"
    return None if same(conditions) and first.given.composition == second.given.composition else "conditions"
