"""Settling whether a "likely safe" abstraction is safe, so that the critical abstraction becomes a fact.

a_i is safe if the exact rest of the network keeps the margin positive on all of it. Splitting neurons of
layer i and later leaves a_i as it is and makes the rest more exact, so branching on those alone settles it.
Sound; complete for ReLUs, apart from a margin of exactly 0 and the limit on splits.
"""

from dataclasses import replace

import numpy as np
import torch

from ..diagnosis.critical import Diagnosis, Probe, Safety, Witness
from ..domains.abstractions import Abstractions
from ..domains.bounds import Bound, bound_conditions, most_blamed
from ..domains.points import Runner
from ..domains.propagation import abstract
from ..domains.subproblem import SubProblem
from ..proofs.bound_cache import BoundCache
from ..proofs.counterexample import confirm
from ..proofs.fixes import Split

_INWARDS = np.array([[0], [1e-6], [1e-2]])
"""A minimiser lies on the splits' edge, so it is also tried a little way inside."""


def settle(cache: BoundCache, sub: SubProblem, condition: int, splits: int) -> Diagnosis:
    """The diagnosis with its likely safe probes proved or refuted, latest first, by so many splits each.

    A proof covers every earlier abstraction too. A witness that the search missed moves the critical one.
    """
    diagnosis = cache.diagnosis(sub, condition)
    probes = list(diagnosis.probes)
    for index in reversed([k for k, probe in enumerate(probes) if probe.safety is Safety.LIKELY]):
        layer = probes[index].layer
        found = _branch(cache, sub, condition, layer, splits)
        if found is Safety.PROVED:
            probes[: index + 1] = (replace(probe, safety=Safety.PROVED) for probe in probes[: index + 1])
        if not isinstance(found, Witness):
            break
        probes[index:] = (Probe(p.layer, Safety.UNSAFE, min(p.margin, found.margin)) for p in probes[index:])
        real = None if layer else confirm(cache.problem, sub.region, condition, found.values[0].numpy())
        diagnosis = Diagnosis(critical=layer, witness=found, counterexample=real)
    return replace(diagnosis, probes=tuple(probes))


def _branch(cache: BoundCache, sub: SubProblem, condition: int, layer: int, splits: int) -> Safety | Witness:
    """PROVED, a witness of a_layer, or LIKELY if neither is reached."""
    goal, whole = cache.conditions(sub)[condition], cache.zonotope(sub, condition)
    waiting, outcome = [(sub, whole)], Safety.PROVED
    while waiting:
        part, parent = waiting.pop()
        state = abstract(cache.problem, part, parent, cache.check_cancelled)
        if state.empty or (bound := bound_conditions(state, [goal], cache.check_cancelled)[0]).value > 0:
            continue
        if witness := _witness(cache, sub, condition, layer, state, bound):
            return witness
        if (neuron := most_blamed(state, bound, layer)) is None:
            outcome = Safety.LIKELY
        elif (splits := splits - 1) < 0:
            return Safety.LIKELY
        else:
            waiting += [(Split((neuron,)).apply(part, branch), state) for branch in (0, 1)]
    return outcome


def _witness(
    cache: BoundCache, sub: SubProblem, condition: int, layer: int, state: Abstractions, bound: Bound
) -> Witness | None:
    """The branch's minimiser, if as a point of the sub-problem's own a_layer it leads to a violation."""
    whole, goal = cache.zonotope(sub, condition), cache.conditions(sub)[condition]
    points, shared = bound.minimiser + _INWARDS * (state.inside - bound.minimiser), whole.symbols(layer)
    symbols = torch.zeros(len(points), whole.symbols(), dtype=torch.float64)
    symbols[:, :shared] = torch.from_numpy(points[:, :shared])
    runner = Runner(whole)
    values = runner.run(symbols, torch.full((len(symbols),), layer))
    for k in torch.nonzero(goal.violated(values[-1]) & (runner.breach(values) == 0))[:1, 0].tolist():
        path = tuple(values[tensor][k].clone() for tensor in whole.network.tensors)
        return Witness(symbols[k].clone(), path, float(goal.margin(values[-1])[k]))
    return None
