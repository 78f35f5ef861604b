"""What does a diagnosis cost, beside the simplest code that could bound and attack the same problem?

The engine bounds the first input box and diagnoses its worst condition. The baseline, in plain torch and in
the same float64, is one forward DeepZ pass on dense generators and one attack of 8 starts and 400 steps.
Times are CPU times on one thread, the median of several runs. The exit status is 1 if the engine takes over
three times the baseline, or if their bounds differ.
"""

import argparse
import math
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import torch
from torch import Tensor

from zonoscope.app.cli.threads import limit_threads
from zonoscope.engine.diagnosis.critical import Diagnosis, diagnose
from zonoscope.engine.domains.subproblem import SubProblem
from zonoscope.engine.formats.load import load_problem
from zonoscope.engine.ops import Linear
from zonoscope.engine.proofs.bound_cache import BoundCache
from zonoscope.engine.proofs.settings import Search
from zonoscope.engine.specs.problem import Problem
from zonoscope.engine.specs.property import Condition

ALLOWANCE = 3
ROOT = SubProblem()
T = TypeVar("T")


def forward_deepz(problem: Problem) -> list[float]:
    """Each condition's bound, by its best row. A zonotope is a centre and generators [symbols, size]."""
    region, nodes = problem.property.regions[0], problem.network.nodes
    radius = (region.upper - region.lower) / 2
    zonotopes = {0: ((region.lower + radius)[None], torch.diag(radius)[radius > 0])}
    last_use = {source: tensor for tensor, node in enumerate(nodes, start=1) for source in node.inputs}
    for tensor, node in enumerate(nodes, start=1):
        centres, generators = zip(*(zonotopes[source] for source in node.inputs), strict=True)
        if isinstance(node.operation, Linear):
            symbols = max(map(len, generators))
            padded = (lengthened(rows, symbols) for rows in generators)
            zonotopes[tensor] = node.operation(*centres), node.operation.map(*padded)
        else:
            radius = generators[0].abs().sum(dim=0)
            slope, offset, noise = node.operation.relax(centres[0][0] - radius, centres[0][0] + radius)
            loose, symbols = torch.nonzero(noise)[:, 0], max(len(rows) for _, rows in zonotopes.values())
            rows = lengthened(generators[0] * slope, symbols + len(loose))
            rows[symbols + torch.arange(len(loose)), loose] = noise[loose]
            zonotopes[tensor] = centres[0] * slope + offset, rows
        zonotopes = {t: zonotope for t, zonotope in zonotopes.items() if last_use.get(t, math.inf) > tensor}
    centre, rows = zonotopes[len(nodes)]
    return [
        float((c.values(centre)[0] - (rows @ c.rows.T).abs().sum(dim=0)).max()) for c in region.conditions
    ]


def lengthened(rows: Tensor, count: int) -> Tensor:
    return rows if len(rows) == count else torch.nn.functional.pad(rows, (0, 0, 0, count - len(rows)))


def plain_attack(problem: Problem, condition: Condition) -> float:
    """The smallest margin that projected gradient descent ends on."""
    region, search = problem.property.regions[0], Search()
    radius = (region.upper - region.lower) / 2
    symbols = (
        torch.rand(search.starts, len(radius), generator=torch.manual_seed(0), dtype=torch.float64) * 2 - 1
    )
    for _ in range(search.steps):
        margins = condition.margin(problem.network(region.lower + radius * (1 + symbols.requires_grad_())))
        (gradient,) = torch.autograd.grad(margins.sum(), symbols)
        symbols = (symbols.detach() - search.step_size * gradient.sign()).clamp(-1, 1)
    return float(margins.detach().min())


def timed(work: Callable[[], T]) -> tuple[T, float]:
    started = time.process_time()
    return work(), time.process_time() - started


def measure(problem: Problem) -> tuple[list[float], tuple[float, float], Diagnosis]:
    """The four times, the engine's and the baseline's bound of the worst condition, and the diagnosis."""
    cache = BoundCache(problem)
    bounds, bounding = timed(lambda: [bound.value for bound in cache.bounds(ROOT)])
    worst = bounds.index(min(bounds))
    diagnosis, diagnosing = timed(lambda: diagnose(cache, ROOT, worst))
    plain, forward = timed(lambda: forward_deepz(problem))
    _, attacking = timed(lambda: plain_attack(problem, cache.conditions(ROOT)[worst]))
    return [bounding, diagnosing, forward, attacking], (bounds[worst], plain[worst]), diagnosis


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", type=Path)
    parser.add_argument("property", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    limit_threads()
    problem = load_problem(arguments.network, arguments.property)
    times, bounds, diagnoses = zip(*(measure(problem) for _ in range(arguments.runs)), strict=True)
    bounding, diagnosing, forward, attacking = map(statistics.median, zip(*times, strict=True))
    (bound, plain), diagnosis = bounds[0], diagnoses[0]
    ratio = (bounding + diagnosing) / (forward + attacking)

    print(f"{problem.name}: {len(diagnosis.probes)} probes, critical abstraction {diagnosis.critical}")
    print(f"{'':10}{'bound':>16}{'bounding s':>12}{'searching s':>13}{'total s':>10}")
    for name, value, first, second in (
        ("engine", bound, bounding, diagnosing),
        ("baseline", plain, forward, attacking),
    ):
        print(f"{name:10}{value:16.8f}{first:12.3f}{second:13.3f}{first + second:10.3f}")
    print(f"the engine takes {ratio:.2f} times the baseline")
    # The engine may bound an AND better than any one of its rows.
    single = all(len(condition.rows) == 1 for condition in problem.property.regions[0].conditions)
    agree = math.isclose(bound, plain, rel_tol=1e-5, abs_tol=1e-5) or (not single and bound > plain)
    return 0 if agree and ratio <= ALLOWANCE else 1


if __name__ == "__main__":
    sys.exit(main())
