"""Where `auto` spends its time, how time and memory grow with its tree, and how soon it obeys a time limit.

Each run has a fresh process and one thread, and its time is CPU time after start-up. A run is ended by its
fix limit, so that the larger one has ten times the nodes of the smaller. Memory is what the run adds.
"""

import argparse
import cProfile
import multiprocessing
import pstats
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import psutil
import torch

from zonoscope.app.cli.threads import limit_threads
from zonoscope.engine import Options, Tactic, check, load_problem, network_from_module, pose, verify
from zonoscope.engine.search.verify import prepare
from zonoscope.engine.specs.problem import Problem
from zonoscope.engine.specs.property import Condition, Property, Region
from zonoscope.engine.traces import tree_bytes

AUTO = Tactic("auto")
PARTS = {
    "bound_boxes": "forward pass over boxes (compiled)",
    "ascend": "tuning slopes (compiled)",
    "_certify": "certificates in float64",
    "solve": "linear programs",
    "pgd_attack": "attacks",
    "sample": "attacks",
    "attack_node": "attacks",
    "_leads": "trying real inputs",
    "try_inputs": "trying real inputs",
    "forms": "backward passes of the zonotope",
    "record": "recording",
}


def boxes(data: Path) -> Problem:
    """A seeded network of 8 inputs and 4 × 24 neurons. Is its output under 1.2 times what samples reach?"""
    torch.manual_seed(0)
    layers = [
        module for pair in pairwise([8, *[24] * 4, 1]) for module in (torch.nn.Linear(*pair), torch.nn.ReLU())
    ]
    for layer in layers[::2]:
        torch.nn.init.kaiming_normal_(layer.weight)
    network, corner = (
        network_from_module(torch.nn.Sequential(*layers[:-1]), (1, 8)),
        torch.full((8,), 9.0).double(),
    )
    reached = network((4 * torch.rand(200_000, 8).double() - 2).clamp(-1, 1) * corner).max()
    below = Condition(-torch.ones(1, 1).double(), 1.2 * reached[None], torch.tensor([False]))
    return pose(network, Property((Region(-corner, corner, (below,)),)))


def splits(data: Path) -> Problem:
    """A convolutional instance of oval21, with every margin lowered by half of the least that it has."""
    property = "cifar_base_kw-img4631-eps0.016339869281045753.vnnlib"
    problem = load_problem(data / "oval21/cifar_base_kw.onnx", data / "oval21" / property)
    (region,) = problem.property.regions
    lowered = tuple(replace(condition, offsets=condition.offsets - 0.027) for condition in region.conditions)
    return pose(problem.network, Property((replace(region, conditions=lowered),)))


def ranges(data: Path) -> Problem:
    """An instance of mnistfc that three rounds of tightening prove."""
    return load_problem(data / "mnistfc/mnist-net_256x6.onnx", data / "mnistfc/prop_0_0.03.vnnlib")


def ready(make, data: Path) -> Problem:
    limit_threads()
    prepare(Options(AUTO))
    return make(data)


def grow(make, data: Path, fixes: int) -> str:
    problem, process = ready(make, data), psutil.Process()
    memory, started = [process.memory_info().rss], time.process_time()
    result = verify(
        problem,
        Options(AUTO, max_fixes=fixes, timeout=None),
        progress=lambda _: memory.append(process.memory_info().rss),
    )
    seconds, nodes = time.process_time() - started, len(result.trace.bound)
    check(result.trace, timeout=None)
    checking = time.process_time() - started - seconds
    added, saved = (max(memory) - memory[0]) / 2**20, len(tree_bytes(result)) / nodes
    sizes = f"{added:5.0f} MB, {saved:.0f} bytes a node on disk"
    return f"{make.__name__:8}{nodes:>10,} nodes {seconds:6.1f} s {sizes}, checked in {checking:.1f} s"


def profile(make, data: Path, fixes: int) -> str:
    """Each part's own calls, less those that it gets from another part."""
    problem, profiler = ready(make, data), cProfile.Profile()
    profiler.runcall(verify, problem, Options(AUTO, max_fixes=fixes, timeout=None))
    stats, seconds = pstats.Stats(profiler), Counter()
    for (file, _, name), (*_, callers) in stats.stats.items():
        if (
            name in PARTS
            and "engine" in file
            and not file.endswith(("simplex.py", "tuning.py") * (name == "solve"))
        ):
            seconds[PARTS[name]] += sum(
                call[3] for caller, call in callers.items() if caller[2] != "_inspect"
            )
    seconds["the rest"] = stats.total_tt - seconds.total()
    shares = (f"\n    {part:40}{spent / stats.total_tt:4.0%}" for part, spent in seconds.most_common())
    return f"{make.__name__}, {stats.total_tt:.1f} s:{''.join(shares)}"


def overrun(make, data: Path) -> str:
    problem = ready(make, data)
    worst = max(
        verify(problem, Options(AUTO, timeout=limit)).seconds - limit
        for limit in (0.1, 0.3, 0.7, 1.5, 2.5, 4)
    )
    return f"{make.__name__:8}ends at most {worst:.2f} s after its time limit"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    data = parser.parse_args().data
    runs = [
        *((profile, make, data, fixes) for make, fixes in ((boxes, 30_000), (splits, 3_000), (ranges, None))),
        *(
            (grow, make, data, fixes * k)
            for make, fixes in ((boxes, 25_000), (splits, 1_500))
            for k in (1, 10)
        ),
        *((overrun, make, data) for make in (boxes, splits, ranges)),
    ]
    for run in runs:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            print(pool.submit(*run).result(), flush=True)


if __name__ == "__main__":
    main()
