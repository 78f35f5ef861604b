"""The attacks of `auto`. They grow as the work on a proof does, so neither starves the other."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from ...domains.abstractions import Abstractions
from ...domains.balls import FEW_INPUTS, BallInBox
from ...domains.forms import Array
from ...domains.pgd import pgd_on_inputs, shrinking_steps
from ...domains.points import Runner
from ...domains.subproblem import SubProblem
from ...graph.network import Network
from ...proofs.bound_cache import BoundCache
from ...proofs.counterexample import margins_of, try_inputs
from ...proofs.minimisers import MOST_CONDITIONS
from ...proofs.tree import ProofTree
from ..attacks import points_for

LAST_WAVE = 6
_SAMPLES, _GROWING_WAVES = 512, 4
"""Later waves sample no more than that one, since by then the search has tried as many inputs itself."""
_STARTS, _STEPS = 32, shrinking_steps(60, first=0.5, last=0.005)
_FIRST_STARTS, _FIRST_STEPS = 8, shrinking_steps(25, first=0.7, last=0.05)
_SLOW_TO_BOUND = 30_000
_NUMBERS_AT_ONCE = 2**19


class Waves:
    """The attacks of one run. Each input box gets each wave at most once."""

    def __init__(self, trace: ProofTree, cache: BoundCache) -> None:
        self._trace, self._cache, self._had = trace, cache, set[tuple[int, int]]()

    def launch(self, node: int, wave: int, lead: Array | None) -> None:
        """Attack the input box of `node`, partly from near the input `lead`."""
        trace, cache, root = self._trace, self._cache, self._trace.subproblem(node).region
        if (root, wave) not in self._had:
            self._had.add((root, wave))
            if wave and cache.tightened.suits_boxes(root):
                sample(trace, cache, root, min(wave, LAST_WAVE) + 1)
            if trace.refutation is None:
                pgd_attack(trace, cache, node, min(wave, LAST_WAVE), lead)

    def schedule(self, node: int, fixes: int) -> Callable[[Array | None], None]:
        """A function to call often with a lead. It launches after so many fixes, then four times as many."""
        first, wave = self._trace.fixes, 0

        def when_due(lead: Array | None) -> None:
            nonlocal wave
            if self._trace.fixes - first >= fixes << 2 * wave:
                wave += 1
                self.launch(node, wave, lead)

        return when_due


def sample(trace: ProofTree, cache: BoundCache, root: int, wave: int = 0) -> None:
    """Random inputs, which suit a box of few. Violations are often on its faces, so many samples are too."""
    state = cache.abstractions(SubProblem(root))
    runner, random = Runner(state), cache.random(SubProblem(root), f"samples {wave}")
    wave = min(wave, _GROWING_WAVES if len(state.free) <= FEW_INPUTS else _GROWING_WAVES - 2)
    count = _SAMPLES * (8 if wave > 2 else 1)
    for _ in range(_SAMPLES * 4**wave // count):
        cache.check_cancelled()
        symbols = random.uniform(-1, 1, (count, len(state.free))) * random.uniform(1, 3, (count, 1))
        _inspect(trace, root, runner.inputs(torch.from_numpy(symbols.clip(-1, 1))))
        if trace.refutation is not None:
            return


def pgd_attack(trace: ProofTree, cache: BoundCache, node: int, wave: int, lead: Array | None = None) -> None:
    """PGD over the node's whole input box, on the conditions that are open in it.

    Each wave has twice the starts of the one before. Half of them lie near the input `lead`, if it is given.
    """
    root = trace.subproblem(node).region
    state, conditions = cache.abstractions(SubProblem(root)), cache.conditions(SubProblem(root))
    random, bounds = cache.random(SubProblem(root), f"wave {wave} of {node}"), trace.outcome(node).bounds
    weakest = [k for k in np.argsort(bounds, kind="stable").tolist() if bounds[k] <= 0][
        : MOST_CONDITIONS << wave
    ]
    at_once, free = max(_NUMBERS_AT_ONCE // state.network.widest, 1), state.free.numpy()
    aims = np.resize(weakest, max(points_for(state.network, _STARTS) << wave, len(weakest)))
    for start in range(0, len(aims), at_once):
        goals = [conditions[k] for k in aims[start : start + at_once]]
        starts = random.uniform(-1, 1, (len(goals), len(free)))
        corners = random.random(len(goals)) < 0.5
        starts[corners] = np.sign(starts[corners])
        if lead is not None:
            near = random.random(len(goals)) < 0.5
            symbols = (lead - state.centre.numpy())[free] / state.radius.numpy()[free]
            starts[near] = (symbols + starts[near] * random.random((near.sum(), 1))).clip(-1, 1)
        found = pgd_on_inputs(state, torch.from_numpy(starts), goals, _STEPS, cache.check_cancelled)
        _inspect(trace, root, Runner(state).inputs(found))
        if trace.refutation is not None:
            return


def is_slow(network: Network) -> bool:
    """Whether one bound costs more than an attack does, and far too much for bisecting box by box."""
    return network.neurons > _SLOW_TO_BOUND


def attack_before_bounds(trace: ProofTree, cache: BoundCache, root: int) -> None:
    """PGD on the conditions nearest to failing at the centre, for a network that is slow to bound."""
    network, region = trace.problem.network, trace.problem.property.regions[root]
    free, ends = torch.nonzero(region.lower < region.upper)[:, 0], (region.lower, region.upper)
    ball = BallInBox.of(trace.problem.property, root, *(end.numpy() for end in ends))
    state = Abstractions(network, *ends, free, 0, region.groups, ball=ball)
    nearest = np.argsort(margins_of(region.conditions, network(state.centre[None]))[0], kind="stable")
    goals = [region.conditions[k] for k in np.resize(nearest, points_for(network, _FIRST_STARTS))]
    starts = cache.random(SubProblem(root), "first attack").uniform(-1, 1, (len(goals), len(free)))
    found = pgd_on_inputs(state, torch.from_numpy(starts), goals, _FIRST_STEPS, cache.check_cancelled)
    _inspect(trace, root, Runner(state).inputs(found))


def _inspect(trace: ProofTree, root: int, inputs: Tensor) -> None:
    margins, found = try_inputs(trace.problem, root, inputs.numpy())
    trace.observe(root, float(margins.min()), found and found[1])
