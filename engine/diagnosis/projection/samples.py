"""Points to draw inside the polygons: real executions, and other points of an abstraction."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from ...domains.abstractions import Abstractions
from ...domains.forms import Array
from ...domains.pgd import PgdResult, is_large, pgd, shrinking_steps
from ...domains.points import Runner
from ...domains.subproblem import SubProblem
from ...graph.network import Network
from ...proofs.bound_cache import BoundCache

_UNIFORM = 64
_REPAIR, _QUICK_REPAIR = shrinking_steps(40, first=0.25, last=0.01), shrinking_steps(10, first=0.5, last=0.05)


def executions(cache: BoundCache, sub: SubProblem, extremes: Array) -> list[Tensor]:
    """Each layer's values [executions, size] for real inputs that meet the splits. None found is not empty.

    Uniform inputs crowd into the centre when there are many, so others lean towards `extremes`, the symbols
    of the polygons' corners. Those that break a split are moved inside by descent.
    """
    state, random = cache.abstractions(sub), cache.random(sub, "leaning")
    symbols = cache.store.remember(("uniform", sub), lambda: _uniform(cache, sub))
    if len(extremes) and (len(symbols) or not is_large(state.network)):
        inputs, lean = len(state.free), np.sqrt(random.random((len(extremes), 1)))
        leaning = lean * extremes[:, :inputs] + (1 - lean) * random.uniform(-1, 1, (len(extremes), inputs))
        symbols = torch.cat([symbols, _inside(cache, sub, torch.from_numpy(leaning))])
    runner = Runner(state)
    values = runner.run(runner.allowed(symbols), torch.zeros(len(symbols), dtype=torch.long))
    inside = runner.breach(values) == 0
    return [values[tensor][inside] for tensor in state.network.tensors]


def _uniform(cache: BoundCache, sub: SubProblem) -> Tensor:
    """The inputs' symbols that all the pictures of a sub-problem share."""
    state, random = cache.abstractions(sub), cache.random(sub, "executions")
    count = _UNIFORM // 2 if is_large(state.network) else _UNIFORM
    plenty = max(count, min(2**16 // state.network.widest, 2048)) if sub.splits else count
    uniform = torch.from_numpy(random.uniform(-1, 1, (plenty, len(state.free))))
    if plenty > 2 * _UNIFORM:
        uniform = uniform[_repaired(cache, _up_to_splits(state), uniform, []).margins.argsort(stable=True)]
    return _inside(cache, sub, uniform[:count])


def _inside(cache: BoundCache, sub: SubProblem, symbols: Tensor) -> Tensor:
    """Those of the inputs' symbols that can be moved into the ball and the splits, once they are."""
    state = cache.abstractions(sub)
    if state.ball:
        symbols = torch.from_numpy(state.ball.pulled_in(symbols.numpy()))
    if not sub.splits:
        return symbols
    steps = _QUICK_REPAIR if is_large(state.network) else _REPAIR
    found = _repaired(cache, _up_to_splits(state), symbols, steps)
    return found.symbols[found.margins.isfinite()]


def _repaired(cache: BoundCache, state: Abstractions, symbols: Tensor, steps: list[float]) -> PgdResult:
    return pgd(
        state, symbols, torch.zeros(len(symbols), dtype=torch.long), None, steps, cache.check_cancelled
    )


def _up_to_splits(state: Abstractions) -> Abstractions:
    """Without the layers after the last split, which have no say in whether a real input meets them."""
    last = max((layer for layer, each in state.relaxations.items() if each.splits), default=None)
    if last is None:
        return state
    network = Network(state.network.input_shape, state.network.nodes[: state.network.tensors[last] + 1])
    kept = {layer: each for layer, each in state.relaxations.items() if layer <= last}
    return replace(state, network=network, relaxations=kept)


def abstract_points(
    cache: BoundCache, sub: SubProblem, condition: int, layer: int, extremes: Array, count: int = 80
) -> tuple[Tensor, Tensor]:
    """Points of a_layer [points, size] that meet the splits, and whether each leads to a violation."""
    state, random = cache.zonotope(sub, condition), cache.random(sub, "points")
    symbols = random.uniform(-1, 1, (count, state.symbols()))
    # Half lean towards the bound's minimiser, which is where the violations are, and all towards some corner.
    for share, towards in (
        (
            random.random((count, 1)) * (np.arange(count) % 2)[:, None],
            cache.bounds(sub)[condition].minimiser[None],
        ),
        (random.random((count, 1)), extremes[random.integers(len(extremes), size=count)]),
    ):
        columns = towards.shape[1]
        symbols[:, :columns] += share * (towards - symbols[:, :columns])
    if state.ball:
        symbols[:, : len(state.free)] = state.ball.pulled_in(symbols[:, : len(state.free)])
    runner = Runner(state)
    values = runner.run(torch.from_numpy(symbols), torch.full((count,), layer))
    inside = runner.breach(values) == 0
    violating = cache.conditions(sub)[condition].violated(values[-1])
    return values[state.network.tensors[layer]][inside], violating[inside]
