"""One condition of one sub-problem, as a program or a user's strategy sees it.

It hands out copies and plain numbers only, so nothing that is done to them reaches a bound.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from numbers import Integral, Real
from typing import TYPE_CHECKING, Literal

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from ..diagnosis.critical import diagnose
from ..diagnosis.graphs import dependency_graph
from ..diagnosis.influence import influences
from ..diagnosis.records import Diagnosis, Fix, Zonotope
from ..domains.abstractions import Abstractions
from ..domains.bounds import blame, input_blame
from ..domains.forms import Array, widen
from ..domains.optimise import minimise, minimise_largest
from ..domains.subproblem import SubProblem
from ..errors import InputError
from ..ops import Linear
from ..proofs import fixes
from ..proofs.bound_cache import BoundCache
from ..proofs.steps import preview
from ..proofs.tree import Outcome
from ..threads import one_thread

if TYPE_CHECKING:
    import networkx as nx

_MOST_GENERATOR_ENTRIES = 2**27


class Node:
    """One condition of one sub-problem, computed on demand. `Run.node` makes one, and a strategy gets one.

    Arrays are numpy's, and the caller's own copies. In a tightened node each condition has its own zonotopes.
    """

    def __init__(self, cache: BoundCache, sub: SubProblem, condition: int) -> None:
        self._cache, self._sub, self._condition = cache, sub, condition

    def __repr__(self) -> str:
        return f"<Node: condition {self._condition}, {len(self._sub.cuts)} cuts, {len(self.splits)} splits>"

    @property
    def condition(self) -> int:
        return self._condition

    @property
    def layers(self) -> int:
        """Layer 0 is the input, and the last is the output."""
        return self._cache.problem.network.depth + 1

    @property
    def splits(self) -> tuple[tuple[int, int, bool], ...]:
        """The layer and position of each split neuron, and whether it is on the upper side.

        They are in the order of a zonotope's `constraints`.
        """
        sides = sorted(self._sub.splits, key=lambda side: side.neuron.layer)
        return tuple((*side.neuron, side.above) for side in sides)

    @property
    def tightenings(self) -> int:
        """How many there are on the path from the root."""
        return len(self._sub.tightenings)

    @property
    @one_thread()
    def empty(self) -> bool:
        """Whether the splits are known to contradict each other. Then it has no zonotopes or graph."""
        return self._cache.abstractions(self._sub).empty

    @property
    @one_thread()
    def bound(self) -> float:
        """The sound bound that this node's own abstractions give. An ancestor's may be higher."""
        return math.inf if self.empty else self._cache.bounds(self._sub)[self._condition].value

    @cached_property
    @one_thread()
    def fixes(self) -> tuple[Fix, ...]:
        """Every fix that applies: the splits by layer and position, then the bisections, then tightening."""
        tightening = (Fix("tighten"),) * self._cache.can_tighten(self._sub)
        if self.empty:
            return tightening
        state, bound = self._cache.abstractions(self._sub), self._cache.bounds(self._sub)[self._condition]
        gradients = influences(self._cache, self._sub, self._condition)

        def offer(
            kind: Literal["split", "bisect"], layer: int, positions: Tensor, *columns: Tensor | Array
        ) -> list[Fix]:
            chosen = positions.numpy()
            rows = np.column_stack([np.asarray(each)[chosen] for each in (*columns, gradients[layer])])
            return [Fix(kind, layer, k, *row) for k, row in zip(chosen.tolist(), rows.tolist(), strict=True)]

        offered: list[Fix] = []
        for layer, each in state.relaxations.items():
            offered += offer(
                "split", layer, state.splittable(layer), each.lower, each.upper, blame(state, bound, layer)
            )
        offered += offer("bisect", 0, state.divisible, state.lower, state.upper, input_blame(state, bound))
        return (*offered, *tightening)

    @one_thread()
    def preview(self, fix: Fix) -> Array:
        """The condition's bound in each branch [branches], if the fix were made. It is ∞ in an empty one."""
        conditions = len(self._cache.conditions(self._sub))
        own = [math.inf] * conditions if self.empty else [b.value for b in self._cache.bounds(self._sub)]
        made = engine_fix(fix, self._cache.abstractions(self._sub))
        outcomes = preview(self._cache, self._sub, Outcome(tuple(own), math.inf), made)
        return np.array([outcome.bounds[self._condition] for outcome in outcomes])

    @one_thread()
    def zonotope(self, layer: int = -1, neurons: Sequence[int] | None = None) -> Zonotope:
        """A layer's abstraction, or the rows of some of its neurons. All layers share the same symbols.

        A matrix of over 1 GB is refused. In DeepPoly it holds every real execution, but only `support`
        describes the domain's own set.
        """
        state, layer = self._state(), index("the layer", layer, self.layers)
        size, symbols = state.network.size(layer), state.symbols()
        wanted = range(size) if neurons is None else [index("the neuron", k, size) for k in neurons]
        if len(wanted) * symbols > _MOST_GENERATOR_ENTRIES:
            raise InputError(
                f"{len(wanted):,} neurons with {symbols:,} generators need over 1 GB: name fewer `neurons`"
            )
        positions = torch.tensor(wanted, dtype=torch.long)
        centre, generators, done = np.zeros(len(wanted)), np.zeros((len(wanted), symbols)), 0
        for chunk in state.chunks(positions):
            self._cache.check_cancelled()
            forms, rows = state.neurons(layer, chunk), slice(done, done := done + len(chunk))
            centre[rows], generators[rows, : forms.symbols] = forms.centre, forms.generators
        lower, upper = self._ranges(state, layer, positions).numpy()
        splits = state.constraints
        constraints = widen(splits.generators, symbols).copy()
        return Zonotope(centre, generators, lower, upper, constraints, splits.centre.copy())

    @one_thread()
    def support(self, directions: ArrayLike, layer: int = -1) -> Array:
        """Sound upper bounds [count] of d·x over a layer's abstraction, for `directions` [count, size]."""
        state, layer = self._state(), index("the layer", layer, self.layers)
        rows, size = torch.tensor(np.atleast_2d(directions), dtype=torch.float64), state.network.size(layer)
        if rows.shape[1:] != (size,):
            raise InputError(f"the directions have the shape {tuple(rows.shape)}: expected (count, {size})")
        return -minimise(state.lower_forms(layer, -rows)[0], state.constraints).bound

    @one_thread()
    def weights(self, layer: int, neurons: Sequence[int] | None = None) -> tuple[Array, Array]:
        """The matrix [neurons, size before] and the bias [neurons] that make a layer from the one before.

        A convolution is written out as a matrix. What a skip connection adds from an older layer is left out.
        """
        network, layer = self._cache.problem.network, index("the layer", layer, self.layers)
        if not layer or layer - 1 in network.activations:
            raise InputError(f"layer {layer} is the input or an activation's result, so it has no weights")
        size, before = network.size(layer), network.size(layer - 1)
        wanted = range(size) if neurons is None else [index("the neuron", k, size) for k in neurons]
        if len(wanted) * network.widest > _MOST_GENERATOR_ENTRIES:
            raise InputError(f"the weights of {len(wanted):,} neurons need over 1 GB: name fewer `neurons`")
        unit = torch.zeros(len(wanted), size, dtype=torch.float64)
        unit[range(len(wanted)), wanted] = 1
        rows, bias = {network.tensors[layer]: unit}, unit.new_zeros(len(wanted))
        for tensor in reversed(network.steps[layer - 1].tensors):
            node = network.nodes[tensor - 1]
            if tensor in rows and isinstance(operation := node.operation, Linear):
                own = rows.pop(tensor)
                bias += 0 if operation.bias is None else own @ operation.bias
                for source, part in zip(node.inputs, operation.transpose(own), strict=True):
                    rows[source] = rows.get(source, 0) + part
        return rows.get(network.tensors[layer - 1], unit.new_zeros(len(wanted), before)).numpy(), bias.numpy()

    @one_thread()
    def slopes(self, layer: int) -> Array:
        """[2, neurons]: of the lower and the upper linear bound of the activation that reads a layer.

        In a zonotope the two are the same.
        """
        state, layer = self._state(), index("the layer", layer, self.layers)
        if (each := state.relaxations.get(layer)) is None:
            raise InputError(f"no activation reads layer {layer}: expected one of {list(state.relaxations)}")
        return np.stack([(each.below or each.parallelogram).slope, each.parallelogram.slope])

    @one_thread()
    def multipliers(self) -> Array:
        """[splits]: the Lagrange multiplier of each split in the bound. A split that does not bind has 0."""
        state, condition = self._state(), self._cache.conditions(self._sub)[self._condition]
        forms, _ = state.lower_forms(state.network.depth, condition.rows, condition.offsets)
        found = minimise_largest(forms, state.constraints)[0].multipliers
        return np.zeros(len(state.constraints)) if found is None else found[0].copy()

    @one_thread()
    def diagnosis(self) -> Diagnosis:
        """The search that `surgeon` goes by. "unsafe" is a fact, and "likely safe" only a failed search."""
        self._state()
        found = diagnose(self._cache, self._sub, self._condition)
        margins = np.full(self.layers, np.inf)
        for probe in found.probes:
            margins[probe.layer :] = probe.margin
        safety = np.array([found.safety(layer).value for layer in range(self.layers)])
        witness = tuple(value.numpy().copy() for value in found.witness.values) if found.witness else None
        return Diagnosis(found.critical, found.root_cause, safety, margins, witness)

    @one_thread()
    def graph(self) -> "nx.DiGraph[str]":
        """The dependency graph: `Pre` → `a0` → `f0` → `a1` … → `¬Post`, and an edge for each skip connection.

        Nodes have a `kind`. An `abstraction` has `layer`, `neurons`, `safety` and `critical`, and a `step`
        has `layer`, `operation`, `undecided` and `root_cause`.
        """
        return dependency_graph(self._state(), self.diagnosis())

    def _state(self) -> Abstractions:
        if self.empty:
            raise InputError("this sub-problem is empty, so it has no abstractions")
        return self._cache.zonotope(self._sub, self._condition)

    def _ranges(self, state: Abstractions, layer: int, positions: Tensor) -> Tensor:
        """[2, positions], with their rounding error."""
        if layer in state.relaxations:
            return state.relaxations[layer].outer[:, positions]
        if layer == 0:
            return torch.stack([state.lower, state.upper])[:, positions]
        lower, upper, error = state.ranges(layer, positions, self._cache.check_cancelled)
        return torch.stack([lower - error, upper + error])


def engine_fix(fix: Fix, state: Abstractions) -> fixes.Fix:
    """The engine's fix for a kind, a neuron and `at`. Whether it applies is checked when it is made."""
    if not isinstance(fix, Fix) or fix.kind not in ("split", "bisect", "tighten"):
        raise InputError(f"the fix is {fix!r}: expected a Fix of the kind split, bisect or tighten")
    if fix.kind == "tighten":
        return fixes.Tighten()
    layer = index("the layer", fix.layer, state.network.depth + 1 if fix.kind == "split" else 1, least=0)
    position = index("the position", fix.position, state.network.size(layer), least=0)
    if fix.at is not None:
        if not isinstance(fix.at, Real):
            raise InputError(f"the fix's `at` is {fix.at!r}: expected a number")
        return fixes.Split(layer, position, float(fix.at))
    if fix.kind == "split":
        return fixes.Split.at_best(state, layer, [position])[0]
    return fixes.Split.bisecting(state, position)


def index(name: str, value: object, count: int, least: int | None = None) -> int:
    """One of `count` things. A negative number counts from the end, as far as `least`."""
    if not isinstance(value, Integral) or not (-count if least is None else least) <= int(value) < count:
        raise InputError(f"{name} is {value!r}: expected a whole number from 0 to {count - 1}")
    return int(value) % count
