"""DeepZ bounds of one network over many input sets at once.

Graphs of linear operations and activations of bounded slope take the compiled pass in `sparse`. Every other
network, and any set for which that pass's cruder account of rounding would show in the result, goes through
`DeepZ.propagate`.
"""

from dataclasses import dataclass

import numpy as np
import torch

from ..cancellation import CancelCheck, never_cancel
from ..domains.abstractions import Abstractions
from ..domains.deepz import DEEPZ
from ..domains.forms import Array, Forms
from ..domains.subproblem import SubProblem
from ..graph.network import Network, Node
from ..ops import Dense, Select, Sum
from ..ops.op import ULP
from ..specs.problem import Problem
from ..specs.property import Condition, Property, Region
from .sparse import Room, propagate
from .stage_tables import as_tables

__all__ = ["BatchedDeepZ", "RowBounds"]

_FIRST_ROOM, _MOST_ROOM = 1 << 16, 1 << 24
"""How many coefficients one stage of one set may have: at first, and at most."""
_TOLERATED, _TOLERATED_OF_REST = 1e-5, 1e-2
"""The compiled pass may report a rounding error up to either share: of the outputs, or of a set's `rest`."""


@dataclass(frozen=True, eq=False)
class RowBounds:
    """Each quantity is within `rest` + `error` of centre + v·shared, at the input's own shared symbols v.

    `shared` has shape [sets, symbols, rows], and the others [sets, rows]. `error` is for rounding. Where
    nothing finite could be proved, `rest` is infinite.
    """

    centre: Array
    shared: Array
    rest: Array
    error: Array

    def minus(self, centre: Array, shared: Array, rest: Array) -> "RowBounds":
        """The difference from other quantities in the same shared symbols."""
        sizes = (np.abs(c) + np.abs(s).sum(axis=1) for c, s in ((centre, shared), (self.centre, self.shared)))
        error = self.error + 4 * ULP * sum(sizes, self.rest + rest)
        return RowBounds(self.centre - centre, self.shared - shared, self.rest + rest, error)

    def ends(self) -> tuple[Array, Array]:
        """Sound lower and upper bounds [sets, rows]."""
        radius = np.abs(self.shared).sum(axis=1) + self.rest + self.error
        radius += (self.shared.shape[1] + 4) * ULP * (np.abs(self.centre) + radius)
        return self.centre - radius, self.centre + radius


class BatchedDeepZ:
    """Any number of threads may use one at once. `typical` is a finite input like those that will follow."""

    def __init__(self, network: Network, typical: Array) -> None:
        self.network = network
        self._tables = as_tables(network, typical)
        self._idle: dict[int, Room] = {}
        """By the number of shared symbols, a room of the first size that no thread is using."""
        self._typical_size = np.abs(typical).max()
        self._typical_outputs: Array = network(torch.tensor(typical)[None])[0].numpy()

    @property
    def compiled(self) -> bool:
        return self._tables is not None

    def bound(
        self,
        lower: Array,
        upper: Array,
        rows: Array,
        shared: Array | None = None,
        check_cancelled: CancelCheck = never_cancel,
    ) -> RowBounds:
        """Sound bounds of rows·y, for the outputs y over each {x + v·shared : lower ≤ x ≤ upper, |v| ≤ 1}.

        Shapes: `lower` and `upper` [sets, inputs], `rows` [rows, outputs], `shared` [sets, symbols, inputs].
        The ends of a box may each be off by one rounding.
        """
        shared = np.zeros((len(lower), 0, lower.shape[1])) if shared is None else shared
        forms, error, doubtful = self._compiled(lower, upper, shared, rows)
        for item in np.flatnonzero(doubtful):
            check_cancelled()
            forms[item], error[item] = _general(self.network, lower[item], upper[item], shared[item], rows)
        lost = ~np.isfinite(forms.sum(axis=1) + error)
        forms.transpose(0, 2, 1)[lost], error[lost] = 0, 0
        forms[:, -1][lost] = np.inf
        return RowBounds(forms[:, 0], forms[:, 1:-1], forms[:, -1], error)

    def sources(
        self, lower: Array, upper: Array, shared: Array | None, row: Array
    ) -> tuple[float, list[tuple[str, float]]]:
        """The parts of one set's `rest` for one row: that of its box, and by name its activations'."""
        shared = np.zeros((0, len(lower))) if shared is None else shared
        state, found = _propagated(self.network, lower, upper, shared, row[None])
        sizes, names = np.abs(found.generators[0]), state.network.activation_names
        layers = [(names[k], float(sizes[each.symbols].sum())) for k, each in state.relaxations.items()]
        return float(sizes[len(shared) : len(state.free)].sum()), layers

    def outputs(self, inputs: Array) -> Array:
        """The network's outputs [points, outputs] in float64, for inputs [points, inputs]."""
        nothing = np.zeros((len(inputs), 0, inputs.shape[1]))
        forms, error, doubtful = self._compiled(inputs, inputs, nothing, np.eye(len(self._typical_outputs)))
        # Beside a reference of no greater size, differences from it are as exact as a plain run.
        small = np.abs(inputs[doubtful]).max(axis=1) < self._typical_size / 4
        doubtful[doubtful] = small | ~np.isfinite(error[doubtful, 0])
        if doubtful.any():
            forms[doubtful, 0] = self.network(torch.from_numpy(inputs[doubtful])).numpy()
        return forms[:, 0]

    @np.errstate(all="ignore")
    def _compiled(
        self, lower: Array, upper: Array, shared: Array, rows: Array
    ) -> tuple[Array, Array, np.typing.NDArray[np.bool_]]:
        """The forms as `propagate` lays them out, their errors, and the sets that it did not settle."""
        inputs, outputs = self.network.size(0), len(self._typical_outputs)
        found = lower.shape, upper.shape, shared.shape[::2], rows.shape[1:]
        if found != ((len(lower), inputs),) * 3 + ((outputs,),):  # The compiled pass checks no index.
            raise ValueError(f"the shapes {found} do not suit {inputs} inputs and {outputs} outputs")
        forms, errors = np.zeros((len(lower), shared.shape[1] + 2, len(rows))), np.full(len(lower), np.inf)
        if self._tables is not None:
            # Every call has the same types, so that there is one compilation.
            lower, upper, shared, columns = (
                np.require(array, np.float64, ["C", "A", "W"]) for array in (lower, upper, shared, rows.T)
            )
            symbols = shared.shape[1]
            least = max(_FIRST_ROOM, 4 * self.network.widest, (symbols + 2) * inputs)
            done, capacity = 0, least
            room = self._idle.pop(symbols, None)
            while done < len(lower) and capacity <= _MOST_ROOM:
                used, room = room or Room.of(self._tables, symbols, capacity), None
                sets, first = (lower[done:], upper[done:], shared[done:]), capacity == least
                done += propagate(self._tables, used, *sets, columns, forms[done:], errors[done:])
                if first and done == len(lower):  # One that ran out is left in disorder.
                    self._idle[symbols] = used
                capacity *= 4
        forms[:, 0] += rows @ self._typical_outputs
        error = errors[:, None] * np.abs(rows).sum(axis=1)
        magnitude = np.abs(forms).sum(axis=1).max(initial=0, where=np.isfinite(error))
        tolerated = np.maximum(_TOLERATED * magnitude, _TOLERATED_OF_REST * forms[:, -1])
        return forms, error, ~((error <= tolerated) & np.isfinite(error)).all(axis=1)


@np.errstate(all="ignore")
def _general(network: Network, lower: Array, upper: Array, shared: Array, rows: Array) -> tuple[Array, Array]:
    """One set's forms [symbols + 2, rows] and their errors [rows], by backward passes."""
    symbols = len(shared)
    if not np.isfinite(lower.sum() + upper.sum() + shared.sum()):
        return np.zeros((symbols + 2, len(rows))), np.full(len(rows), np.inf)
    _, found = _propagated(network, lower, upper, shared, rows)
    rest = np.abs(found.generators[:, symbols:]).sum(axis=1)
    return np.vstack([found.centre, found.generators[:, :symbols].T, rest]), 2 * found.error


def _propagated(
    network: Network, lower: Array, upper: Array, shared: Array, rows: Array
) -> tuple[Abstractions, Forms]:
    if symbols := len(shared):
        network = _behind_zonotope(network, torch.tensor(shared))
    low, high = (
        torch.tensor(np.r_[np.full(symbols, sign), end]) for sign, end in ((-1.0, lower), (1.0, upper))
    )
    asked = Condition(torch.tensor(rows), torch.zeros(len(rows)), torch.zeros(len(rows), dtype=torch.bool))
    state = DEEPZ.propagate(Problem(network, Property((Region(low, high, (asked,)),))), SubProblem())
    return state, state.forms(network.depth, asked.rows)


def _behind_zonotope(network: Network, shared: torch.Tensor) -> Network:
    """The network that takes (v, x) to the outputs for x + v·shared."""
    symbols, inputs = shared.shape
    front = (
        Node("", Select(torch.arange(symbols), symbols + inputs), (0,), (symbols,)),
        Node("", Dense(shared.T), (1,), (inputs,)),
        Node("", Select(symbols + torch.arange(inputs), symbols + inputs), (0,), (inputs,)),
        Node("", Sum(2), (2, 3), network.input_shape),
    )
    moved = (node.renumbered(lambda tensor: tensor + len(front)) for node in network.nodes)
    return Network((symbols + inputs,), (*front, *moved))
