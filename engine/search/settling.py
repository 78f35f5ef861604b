"""Settling whether a "likely safe" abstraction is safe, so that the critical abstraction becomes a fact.

a_i is safe if the exact rest of the network keeps the margin positive on all of it. Splitting neurons of
layer i and later leaves a_i as it is and makes the rest more exact, so branching on those alone settles it.
Sound; complete, apart from a margin of exactly 0 and the limit on splits.
"""

import math
from collections import deque
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..cancellation import CancelCheck
from ..diagnosis.critical import Diagnosis, Probe, Safety, Witness, diagnose
from ..domains.abstractions import Abstractions
from ..domains.bounds import Bound, bound_conditions, most_blamed
from ..domains.deepz import DEEPZ
from ..domains.domain import Domain, Ranges, Slopes
from ..domains.points import Runner
from ..domains.subproblem import SubProblem
from ..ops import Activation, Parallelogram
from ..proofs.bound_cache import BoundCache
from ..proofs.counterexample import confirm
from ..proofs.fixes import Split
from ..proofs.settings import Author
from ..proofs.snapshot import TreeSnapshot
from ..proofs.tree import Outcome, ProofTree, batch_of_one
from .loop import Branches, Frontier, branch_and_bound

_INWARDS = np.array([[0], [1e-6], [1e-2]])
"""A minimiser lies on the splits' edge, so it is also tried a little way inside."""


def settle(cache: BoundCache, sub: SubProblem, condition: int, splits: int) -> Diagnosis:
    """The diagnosis with its likely safe probes proved or refuted, latest first, by so many splits each.

    A proof covers every earlier abstraction too. A witness that the search missed moves the critical one.
    """
    diagnosis = diagnose(cache, sub, condition)
    probes = list(diagnosis.probes)
    for index in reversed([k for k, probe in enumerate(probes) if probe.safety is Safety.LIKELY]):
        layer = probes[index].layer
        frontier = _Settling(cache, sub, condition, layer)
        deque(branch_and_bound(frontier, splits), maxlen=0)
        if not TreeSnapshot.latest(frontier.tree).open_nodes:
            probes[: index + 1] = (replace(probe, safety=Safety.PROVED) for probe in probes[: index + 1])
        if (found := frontier.witness) is None:
            break
        probes[index:] = (Probe(p.layer, Safety.UNSAFE, min(p.margin, found.margin)) for p in probes[index:])
        real = None if layer else confirm(cache.problem, sub.region, condition, found.values[0].numpy())
        diagnosis = Diagnosis(critical=layer, witness=found, counterexample=real)
    return replace(diagnosis, probes=tuple(probes))


@dataclass(eq=False)
class _DeepZFrom(Domain):
    """`own` up to a_first, and DeepZ from there on, in which splitting a ReLU makes it exact."""

    own: Domain
    first: int

    def slopes(self, activation: Activation, lower: Tensor, upper: Tensor) -> Slopes:
        return self.own.slopes(activation, lower, upper)

    def relax(self, layer: int, activation: Activation, lower: Tensor, upper: Tensor) -> list[Parallelogram]:
        return (self.own if layer < self.first else DEEPZ).relax(layer, activation, lower, upper)

    def ranges(
        self, state: Abstractions, layer: int, lower: Tensor, upper: Tensor, check_cancelled: CancelCheck
    ) -> Ranges:
        return (self.own if layer < self.first else DEEPZ).ranges(state, layer, lower, upper, check_cancelled)


class _Part(NamedTuple):
    node: int
    sub: SubProblem
    state: Abstractions
    bound: Bound


class _Settling(Frontier[_Part, tuple[_Part, Split]]):
    """Depth first, on a tree of its own, for one condition. It ends at the first witness of a_layer."""

    def __init__(self, cache: BoundCache, sub: SubProblem, condition: int, layer: int) -> None:
        super().__init__(ProofTree(cache.problem, below=sub), cache)
        self._sub, self._condition, self._layer = sub, condition, layer
        self._stack: list[_Part] = []
        self.witness: Witness | None = None
        self._domain = _DeepZFrom(cache.domain, layer)
        like = cache.zonotope(sub, condition) if cache.domain is DEEPZ else None
        self.tree.examine_root(self._admit(0, sub, like))

    def __bool__(self) -> bool:
        return bool(self._stack) and self.witness is None

    def take(self, most: float) -> _Part:
        return self._stack.pop()

    def choose(self, part: _Part) -> tuple[_Part, Split] | None:
        self.witness = _witness(self.cache, self._sub, self._condition, self._layer, part.state, part.bound)
        if self.witness or (neuron := most_blamed(part.state, part.bound, self._layer)) is None:
            return None
        return part, Split.at_best(part.state, neuron.layer, [neuron.position])[0]

    def branch(self, choice: tuple[_Part, Split]) -> Branches:
        (node, sub, state, _), split = choice
        outcomes = [self._admit(len(self.tree.bound) + k, split.apply(sub, k), state) for k in (0, 1)]
        return Branches(batch_of_one(node, split, self._condition, outcomes), Author("diagnosis"))

    def _admit(self, node: int, sub: SubProblem, like: Abstractions | None) -> Outcome:
        cache, conditions, value = self.cache, self.cache.conditions(sub), math.inf
        same_box = like if sub.cuts == self._sub.cuts else None
        if not (state := self._domain.propagate(cache.problem, sub, same_box, cache.check_cancelled)).empty:
            (bound,) = bound_conditions(state, [conditions[self._condition]], cache.check_cancelled)
            if (value := bound.value) <= 0:
                self._stack.append(_Part(node, sub, state, bound))
        return Outcome((value,) * len(conditions), math.inf)


def _witness(
    cache: BoundCache, sub: SubProblem, condition: int, layer: int, state: Abstractions, bound: Bound
) -> Witness | None:
    """The branch's minimiser, if as a point of the sub-problem's own a_layer it leads to a violation."""
    whole, goal = cache.zonotope(sub, condition), cache.conditions(sub)[condition]
    points, shared = bound.minimiser + _INWARDS * (state.inside - bound.minimiser), whole.symbols(layer)
    symbols = torch.zeros(len(points), whole.symbols(), dtype=torch.float64)
    symbols[:, :shared] = torch.from_numpy(points[:, :shared])
    if len(state.free) == len(whole.free) and not state.radius.equal(
        whole.radius
    ):  # An input has been split.
        inputs = Runner(state).inputs(symbols)
        symbols[:, : len(whole.free)] = ((inputs - whole.centre) / whole.radius)[:, whole.free]
    runner = Runner(whole)
    values = runner.run(symbols, torch.full((len(symbols),), layer))
    for k in torch.nonzero(goal.violated(values[-1]) & (runner.breach(values) == 0))[:1, 0].tolist():
        path = tuple(values[tensor][k].clone() for tensor in whole.network.tensors)
        return Witness(symbols[k].clone(), path, float(goal.margin(values[-1])[k]))
    return None
