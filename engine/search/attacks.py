"""Attacks: searches for real inputs with small margins. They find counterexamples, and never prove."""

import torch

from ..domains.pgd import is_large, pgd_on_inputs, shrinking_steps
from ..domains.subproblem import SubProblem
from ..graph.network import Network
from ..proofs.bound_cache import BoundCache
from ..proofs.minimisers import AttackResult, minimisers, try_symbols, weakest
from ..proofs.steps import bound_roots, note_real_cause
from ..proofs.tree import ProofTree

_POINTS, _NEURONS_AT_ONCE = 48, 2**19
_FIRST = "attack"
_STEPS = shrinking_steps(50, first=0.5, last=0.01)


def points_for(network: Network, usual: int) -> int:
    """How many starts an attack takes: fewer than `usual` in a very large network."""
    return min(max(_NEURONS_AT_ONCE // max(network.neurons, 1), 4), usual)


def attack(cache: BoundCache, sub: SubProblem, seed: str = _FIRST) -> AttackResult:
    """PGD inside a sub-problem, on the conditions with the weakest bounds, from a few starts each."""

    def compute() -> AttackResult:
        state, bounds = cache.abstractions(sub), cache.bounds(sub)
        aims, inputs = weakest(bounds), len(state.free)
        each = min(max(points_for(state.network, _POINTS) // len(aims), 3), 16)
        if sub.splits and is_large(state.network) and seed == _FIRST:
            each = 2  # Random starts seldom reach the splits, and the root has had them.
        starts = cache.random(sub, seed).uniform(-1, 1, (len(aims), each, inputs))
        starts[:, 0] = [bounds[k].minimiser[:inputs] for k in aims]
        starts[:, 1] = (starts[:, 0] + state.inside[:inputs]) / 2
        goals = [cache.conditions(sub)[k] for k in aims for _ in range(each)]
        found = pgd_on_inputs(
            state, torch.from_numpy(starts).flatten(0, 1), goals, _STEPS, cache.check_cancelled
        )
        return try_symbols(cache.problem, sub.region, state, torch.cat([found, minimisers(state, bounds)]))

    return cache.store.remember((seed, sub), compute)


def attack_node(trace: ProofTree, cache: BoundCache, node: int) -> None:
    """`attack` a node, and record what it finds."""
    found = attack(cache, trace.subproblem(node))
    trace.observe(node, float(found.margins.min()), found.counterexample)


def examine_roots(trace: ProofTree, cache: BoundCache) -> None:
    """Bound each input box that has no bound yet, then attack those that are not proved."""
    bound_roots(trace, cache)
    for root in range(trace.roots):
        if trace.refutation is None and trace.is_open(root):
            attack_node(trace, cache, root)
    note_real_cause(trace)
