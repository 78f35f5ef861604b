"""A sub-problem reduced to the neurons that matter, for searches that bound it thousands of times.

Everything that is linear in the sub-problem is multiplied out. What is left is a list of *variables*, in
blocks: the inputs that can vary, then the kept neurons of each layer. A kept neuron's variable is
y = max(z, 0), where z is an affine form of the variables of earlier blocks. A LeakyReLU is α·z + (1 - α)·y.
A smooth activation keeps its parallelogram, and its noise symbols form a *free* block, as the inputs do.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor

from ..cancellation import CancelCheck
from ..cores import in_turn
from ..domains.abstractions import TOLERATED, Abstractions
from ..domains.forms import Array, Forms, Indices, widen
from ..domains.generators import Generators, is_wide
from ..domains.subproblem import stack_sides
from ..ops import Parallelogram, Rectifier
from ..specs.property import Condition
from .panels import ROWS

COUNTED_BYTES = 2**25
"""The most that a cache is charged for a search's tables. However large they are, it must not refuse them."""

_DENSE_ABOVE = 0.15
"""The share of coefficients other than 0 from which a dense product is the faster."""


@dataclass(frozen=True, eq=False)
class Rows:
    """Quantities q = constant + matrix·variables ± error, in every real execution. As in `Forms`, the error
    also exceeds the rounding of any one sum over a row's terms or over rows."""

    constant: Array
    entries: Array | sparse.csr_array
    """[rows, variables]. Rows that took more than one backward pass are always sparse."""
    error: Array

    def __len__(self) -> int:
        return len(self.constant)

    @cached_property
    def matrix(self) -> sparse.csr_array:
        return _compressed(self.entries) if isinstance(self.entries, np.ndarray) else self.entries

    @cached_property
    def fast(self) -> Array | sparse.csr_array:
        """The matrix in the form that multiplies faster."""
        rows, columns = self.matrix.shape
        return self.matrix.toarray() if self.matrix.nnz > _DENSE_ABOVE * rows * columns else self.matrix

    def dense(self, columns: int) -> Array:
        return widen(self.entries if isinstance(self.entries, np.ndarray) else self.matrix.toarray(), columns)


@dataclass(frozen=True, eq=False)
class Block:
    """The variables from `start` on, one for each of `positions` in `layer`. `rows` is None if it is free."""

    layer: int
    positions: Indices
    start: int
    rows: Rows | None
    lower: Array
    upper: Array
    """The range of each z, rounding included. In a free block, that of each variable."""
    products: int = 0
    """How many results a product has. They are its variables, though its rows are of the factors."""

    @property
    def variables(self) -> slice:
        return slice(self.start, self.start + len(self.positions))

    @property
    def results(self) -> slice:
        """The variables that later blocks read."""
        return slice(self.start, self.start + self.products) if self.products else self.variables

    @property
    def stop(self) -> int:
        """Where the next block starts. Unused variables, which are 0, fill it up to whole panels."""
        return self.start + -(-max(len(self.positions), self.products) // ROWS) * ROWS


@dataclass(frozen=True, eq=False)
class Reduced:
    """The `blocks` of variables so far. With `whole` it keeps every neuron that can be active."""

    blocks: tuple[Block, ...]
    view: Abstractions
    """The same abstractions, but with the variables for noise symbols. Only its `forms` mean anything."""
    whole: bool
    forward: Generators | None = None
    """In a wide network, the generators of the `view`. They give rows far faster than backward passes do."""

    @staticmethod
    def start(state: Abstractions, whole: bool = False) -> "Reduced":
        """The inputs alone, as their noise symbols. It will keep unstable, split and a few active neurons.

        With `whole` the inputs stand for themselves, and it will keep every neuron that can be active.
        The variable of any other activation than a rectifier is then its result.
        """
        free, view = state.free.numpy(), replace(state, relaxations={})
        lower, upper = -np.ones(len(free)), np.ones(len(free))
        if whole:
            lower, upper = state.lower.numpy()[free], state.upper.numpy()[free]
            view.lower, view.upper = (
                state.lower.index_fill(0, state.free, -1),
                state.upper.index_fill(0, state.free, 1),
            )
        forward = Generators(view, for_rows=True) if is_wide(state.network) and not whole else None
        return Reduced((Block(0, free, 0, None, lower, upper),), view, whole, forward)

    @property
    def size(self) -> int:
        return self.blocks[-1].stop

    @property
    def inputs(self) -> int:
        """How many variables come before the *neurons*, which is the name for all the others."""
        return self.blocks[0].stop

    @property
    def exact(self) -> bool:
        """Whether the inputs determine every variable, so that `run` gives real executions."""
        return not any(block.rows is None and len(block.positions) for block in self.blocks[1:])

    @cached_property
    def ranges(self) -> Array:
        """[2, variables]: each block's `lower` and `upper`."""
        ranges = np.zeros((2, self.size))
        for block in self.blocks:
            ranges[:, block.variables] = block.lower, block.upper
        return ranges

    @cached_property
    def constant(self) -> Array:
        """[variables]: with `matrix`, the form of each z. Both are 0 for any other variable."""
        constant = np.zeros(self.size)
        for block in self.blocks:
            constant[block.variables] = 0 if block.rows is None else block.rows.constant
        return constant

    @cached_property
    def matrix(self) -> sparse.csr_array:
        parts = [
            sparse.csr_array((0, 0)) if block.rows is None else block.rows.matrix.copy()
            for block in self.blocks
        ]
        for block, part in zip(self.blocks, parts, strict=True):
            part.resize((block.stop - block.start, self.size))
        return sparse.vstack(parts, format="csr")

    @cached_property
    def neurons(self) -> Indices:
        """[neurons, 2]: each kept neuron's layer and position, and -1 for any other variable."""
        neurons = np.full((self.size, 2), -1)
        for block in self.blocks:
            if block.rows is not None:
                neurons[block.variables, 0], neurons[block.variables, 1] = block.layer, block.positions
        return neurons[self.inputs :]

    @cached_property
    def unstable(self) -> NDArray[np.bool_]:
        """[neurons]"""
        lower, upper = self.ranges[:, self.inputs :]
        unstable: NDArray[np.bool_] = (lower < 0) & (upper > 0) & (self.neurons[:, 0] >= 0)
        return unstable

    @cached_property
    def sides(self) -> Array:
        """[neurons]: 1 or -1 for those that the sub-problem itself splits, and otherwise 0."""
        lower, upper = self.ranges[:, self.inputs :]
        sides: Array = np.sign(np.sign(lower) + np.sign(upper))
        return sides

    def by_layer(self, values: Array, otherwise: float) -> dict[int, Tensor]:
        """Numbers for the variables as numbers for all the neurons of each layer that has rows."""
        spread = {}
        for block in self.blocks:
            if block.rows is not None:
                layer = np.full(self.view.network.size(block.layer), otherwise)
                layer[block.positions] = values[block.variables]
                spread[block.layer] = torch.from_numpy(layer)
        return spread

    def caught_up(self, state: Abstractions, check_cancelled: CancelCheck) -> "Reduced":
        """The same, with a block added for each activation that `state` has gained."""
        reduced = self
        for layer in list(state.relaxations)[len(self.blocks) - 1 :]:
            reduced = reduced._extended(state, layer, check_cancelled)
        return (
            reduced
            if len(reduced.blocks) <= len(state.network.activations)
            else replace(reduced, forward=None)
        )

    def _extended(self, state: Abstractions, layer: int, check_cancelled: CancelCheck) -> "Reduced":
        relaxation, activation = state.relaxations[layer], state.network.activations[layer]
        parallelogram, rows, kept = relaxation.parallelogram, None, relaxation.noisy
        lower, upper, products = -np.ones(len(kept)), np.ones(len(kept)), 0
        if isinstance(activation, Rectifier):
            others = torch.nonzero(relaxation.upper > 0)[:, 0] if self.whole else kept
            active = torch.nonzero(relaxation.outer[0] > 0)[:, 0]
            if not self.whole and len(active) <= len(kept) / 2 and layer < max(state.network.activations):
                others = torch.cat([others, active])  # Multiplied out, these few would fill every later row.
            kept = torch.from_numpy(np.union1d(others, stack_sides(relaxation.splits)[0]))
            rows = self.of_neurons(state, layer, kept, check_cancelled)
            lower, upper = relaxation.outer[:, kept].numpy()
            parts = zip(parallelogram, (activation.alpha, 0.0, 1 - activation.alpha), strict=True)
            parallelogram = Parallelogram(*(part.index_fill(0, kept, value) for part, value in parts))
        elif self.whole:
            if len(kept) and not activation.elementwise:
                kept, products = torch.arange(len(relaxation.lower)), len(parallelogram.noise)
            rows = self.of_neurons(state, layer, kept, check_cancelled)
            (lower, upper), results = (
                relaxation.outer[:, kept].numpy(),
                torch.arange(products) if products else kept,
            )
            each = zip(parallelogram, (kept, results, results), (0.0, 0.0, 1.0), strict=True)
            parallelogram = Parallelogram(*(part.index_fill(0, own, value) for part, own, value in each))
        block = Block(layer, kept.numpy(), self.size, rows, lower, upper, products)
        noisy = torch.arange(products) if products else kept
        opened = replace(relaxation, parallelogram=parallelogram, noisy=noisy, symbols=block.results)
        view = replace(self.view, relaxations=self.view.relaxations | {layer: opened})
        return Reduced((*self.blocks, block), view, self.whole, self.forward)

    def of_neurons(
        self, state: Abstractions, layer: int, positions: Tensor, check_cancelled: CancelCheck
    ) -> Rows:
        """The values of some neurons of a layer before its activation, as rows over the variables."""
        view = self._view(state)
        if self.forward and len(positions) and not self.forward.has_passed(layer):
            self.forward.state = view
            centre, matrix, error = self.forward.rows(layer, positions, self.size, check_cancelled)
            rows = Rows(centre.numpy(), matrix, error.numpy())
            if rows.error.max() <= TOLERATED * (abs(rows.constant) + abs(matrix).sum(axis=1)).max():
                return rows
        chunks = list(view.chunks(positions))
        parts = in_turn(lambda chunk, _: view.neurons(layer, chunk), chunks, check_cancelled)
        return self._rows(parts, check_cancelled)

    def of_conditions(
        self, state: Abstractions, conditions: Sequence[Condition], check_cancelled: CancelCheck
    ) -> Rows:
        """The rows of all the conditions, end to end."""
        view, depth = self._view(state), state.network.depth
        rows, offsets = torch.cat([c.rows for c in conditions]), torch.cat([c.offsets for c in conditions])
        chunks = view.chunks(torch.arange(len(rows)))
        return self._rows(
            (view.forms(depth, rows[chunk], offsets[chunk]) for chunk in chunks), check_cancelled
        )

    def run(self, free: Array) -> tuple[Array, Array]:
        """Each z and each variable [points, variables], given the free ones in an array of that shape."""
        before, after = free.copy(), free.copy()
        for block in self.blocks:
            if block.rows is not None:
                before[:, block.variables] = after[:, : block.start] @ block.rows.fast.T + block.rows.constant
                after[:, block.variables] = before[:, block.variables].clip(min=0)
        return before, after

    def _view(self, state: Abstractions) -> Abstractions:
        return replace(self.view, slack=state.slack, total_slack=state.total_slack)

    def _rows(self, parts: Iterable[Forms], check_cancelled: CancelCheck) -> Rows:
        rows = [Rows(np.zeros(0), np.zeros((0, self.size)), np.zeros(0))]
        for part in parts:
            check_cancelled()
            rows.append(Rows(part.centre, widen(part.generators, self.size), part.error))
            if len(rows) > 2:
                rows[-2] = replace(rows[-2], entries=rows[-2].matrix)
        if len(rows) <= 2:
            return rows[-1]
        constant, error = (
            np.concatenate([each.constant for each in rows]),
            np.concatenate([each.error for each in rows]),
        )
        return Rows(constant, sparse.vstack([each.matrix for each in rows[1:]], format="csr"), error)


def _compressed(dense: Array) -> sparse.csr_array:
    """Several times faster than scipy's own conversion."""
    used = dense != 0
    starts = np.append(0, used.sum(axis=1).cumsum())
    places = np.broadcast_to(np.arange(dense.shape[1], dtype=np.int32), dense.shape)[used]
    return sparse.csr_array((dense[used], places, starts.astype(np.int32)), shape=dense.shape)
