"""A design: a ReLU network small enough to edit by hand, with an input box and a claim about its outputs.

Its neurons stand in columns. Column 0 holds the inputs, the last the outputs, and a ReLU follows each of the
others. Every edit gives a new design, or raises InputError.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

import numpy as np

from ..errors import InputError
from ..formats.onnx import read_onnx
from ..formats.onnx.writer import Affine, network_bytes
from ..ops import Dense, ReLU
from ..specs.problem import Problem
from .ranges import ranges_problem, read_conditions, write_conditions

T = TypeVar("T")
Row = tuple[float, ...]
"""One neuron's weights, and then its bias."""

MOST_NEURONS, MOST_HIDDEN_LAYERS = 4, 3
LEAST_SIZE, LARGEST_SIZE = 1e-9, 1000
"""Of any number but 0."""
LONGEST_CLAIM = 200


class Slot(NamedTuple):
    """The address of one number in a design: entry `term` of neuron `position` in `column`.

    An input's entries are its lower and upper bounds. Any other neuron's are its weights and then its bias.
    """

    column: int
    position: int
    term: int


@dataclass(frozen=True)
class Design:
    """`box` is [inputs, 2], and each of `layers` is [neurons, neurons before + 1], with the bias last.

    Each number is stored as the shortest decimal that reads back as its nearest float32.
    """

    box: tuple[Row, ...]
    layers: tuple[tuple[Row, ...], ...]
    claim: str
    """Inequalities over the outputs, on one line, as `read_conditions` takes them."""

    def __post_init__(self) -> None:
        if not 1 <= len(self.layers) <= MOST_HIDDEN_LAYERS + 1:
            raise InputError(f"a design has from 0 to {MOST_HIDDEN_LAYERS} hidden layers")
        if not all(1 <= width <= MOST_NEURONS for width in self.widths):
            raise InputError(f"a layer of a design has from 1 to {MOST_NEURONS} neurons")
        object.__setattr__(self, "box", _as_float32(self.box))
        object.__setattr__(self, "layers", tuple(map(_as_float32, self.layers)))
        for k, (low, high) in enumerate(self.box):
            if low > high:
                raise InputError(f"x{k} would range from {low:g} to {high:g}: expected the lower end first")
        if len(self.claim) > LONGEST_CLAIM or len(self.claim.splitlines()) > 1:
            raise InputError(f"the property must fit one line of {LONGEST_CLAIM} characters")
        read_conditions(self.claim, self.widths[-1])

    @property
    def columns(self) -> tuple[tuple[Row, ...], ...]:
        return (self.box, *self.layers)

    @property
    def widths(self) -> tuple[int, ...]:
        return tuple(map(len, self.columns))

    def __getitem__(self, slot: Slot) -> float:
        return self.columns[slot.column][slot.position][slot.term]

    def with_number(self, slot: Slot, value: float) -> "Design":
        rows = self.columns[slot.column]
        rows = _replaced(rows, slot.position, _replaced(rows[slot.position], slot.term, value))
        return self._with_columns(_replaced(self.columns, slot.column, rows))

    def widened(self, column: int) -> "Design":
        """The design with one more neuron in `column`. Nothing reads it yet, so the old outputs stay."""
        columns, width = self.columns, self.widths[column]
        fresh = (*((-1.0) ** (k * width) for k in range(self.widths[column - 1])), 0) if column else (-1, 1)
        return self._with_columns(_reconnected(_replaced(columns, column, (*columns[column], fresh))))

    def narrowed(self, column: int) -> "Design":
        """The design without the last neuron of `column`."""
        return self._with_columns(_reconnected(_replaced(self.columns, column, self.columns[column][:-1])))

    def deepened(self) -> "Design":
        """The design with an identity as a new last hidden layer. After a ReLU, that changes nothing."""
        width = self.widths[-2]
        copy = tuple(map(tuple, np.eye(width, width + 1).tolist()))
        return self._with_columns((*self.columns[:-1], copy, self.columns[-1]))

    def flattened(self) -> "Design":
        """The design without its last hidden layer."""
        if len(self.layers) == 1:
            raise InputError("there is no hidden layer to remove")
        return self._with_columns(_reconnected((*self.columns[:-2], self.columns[-1])))

    def _with_columns(self, columns: Sequence[tuple[Row, ...]]) -> "Design":
        return replace(self, box=columns[0], layers=tuple(columns[1:]))

    def problem(self, name: str) -> "Designed":
        """The design as a problem. Its network is read from ONNX, so what is analysed is what is saved."""
        layers = [Affine(rows[:, :-1], rows[:, -1]) for rows in map(np.array, self.layers)]
        network = read_onnx(network_bytes("playground", [1, len(self.box)], layers))
        # A range such as [0.1, 0.1] holds no input that the file could be given, and so no counterexample.
        box = [(low, high) if low < high else (float(np.float32(low)),) * 2 for low, high in self.box]
        posed = ranges_problem(network, box, self.claim, name)
        return Designed(posed.network, posed.property, name, design=self)


@dataclass(frozen=True, eq=False)
class Designed(Problem):
    """A problem with the design that it was made from."""

    design: Design = field(kw_only=True)


def design_of(problem: Problem) -> Design | None:
    """The design that is equivalent to the problem, or None if no design can express it."""
    if isinstance(problem, Designed):
        return problem.design
    network, regions = problem.network, problem.property.regions
    operations = [node.operation for node in network.nodes]
    dense = [operation for operation in operations[::2] if isinstance(operation, Dense)]
    if not (
        len(regions) == 1
        and len(regions[0].conditions) <= LONGEST_CLAIM
        and network.widest <= MOST_NEURONS
        and len(operations) == 2 * len(dense) - 1
        and all(isinstance(operation, ReLU) for operation in operations[1::2])
        and all(node.inputs == (k,) for k, node in enumerate(network.nodes))
    ):
        return None
    box = np.column_stack([regions[0].lower, regions[0].upper])
    layers = [
        np.column_stack([each.weight, np.zeros(len(each.weight)) if each.bias is None else each.bias])
        for each in dense
    ]
    lines = write_conditions(regions[0].conditions).splitlines()
    claim = " and ".join(f"({line})" if " or " in line and len(lines) > 1 else line for line in lines)
    try:
        design = Design(box.tolist(), tuple(rows.tolist() for rows in layers), claim)
    except InputError:
        return None
    same_box = ((box == design.box) | (box == box.astype(np.float32))).all()
    return design if same_box and all((rows == rows.astype(np.float32)).all() for rows in layers) else None


def _as_float32(rows: Sequence[Sequence[float]]) -> tuple[Row, ...]:
    for value in (value for row in rows for value in row):
        if value and not 0.999 * LEAST_SIZE <= abs(value) <= LARGEST_SIZE:
            raise InputError(
                f"{value:g} is out of range: expected 0, or a size from {LEAST_SIZE:g} to {LARGEST_SIZE}"
            )
    return tuple(tuple(float(str(np.float32(value))) + 0.0 for value in row) for row in rows)


def _replaced(items: tuple[T, ...], index: int, item: T) -> tuple[T, ...]:
    return (*items[:index], item, *items[index + 1 :])


def _reconnected(columns: Sequence[tuple[Row, ...]]) -> list[tuple[Row, ...]]:
    """Each neuron gets one weight for each neuron of the column before. New weights are 0."""
    joined = [columns[0]]
    for rows in columns[1:]:
        width = len(joined[-1])
        joined.append(tuple((*(*row[:-1], *[0.0] * width)[:width], row[-1]) for row in rows))
    return joined
