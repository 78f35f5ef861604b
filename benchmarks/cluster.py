"""Measure Tiler's rate on the road scene with one worker and with two, on Dask and with local processes.

    python -m benchmarks.cluster [--cell W] [--rounds N]

The cluster is real, on loopback. Every set of workers first does a small grid, so that imports and loading
kernels are on no clock. One worker and two then take turns, and each result must equal that of one process.
"""

import argparse
import os
import statistics
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

import psutil

from tests.dask_cluster import DaskCluster
from tests.tilings import assert_same, finish
from zonoscope.app.cli.threads import limit_threads
from zonoscope.engine.tiler.plan import Plan
from zonoscope.engine.workers import open_pool
from zonoscope.sample_models.scenes import find_scene, shipped_network

TARGET = 1.6
WARM_UP = Plan((1.6,), correlated=False)
ROAD = find_scene("road")


def cpu_seconds(schedulers):
    """Of this process, of the schedulers, and of all other processes that it has started."""
    client = psutil.Process()
    spent = {process.pid: sum(process.cpu_times()[:2]) for process in client.children(recursive=True)}
    scheduling = sum(spent.pop(pid) for pid in schedulers)
    return sum(client.cpu_times()[:2]), scheduling, sum(spent.values())


def timed(network, plan, pool, schedulers):
    """The result, and its seconds: on the wall, then of the CPU. Those of idle clusters count as well."""
    before, started = cpu_seconds(schedulers), time.perf_counter()
    tiling = finish(ROAD, network, plan, pool=pool)
    wall = time.perf_counter() - started
    return tiling, (wall, *(now - then for now, then in zip(cpu_seconds(schedulers), before, strict=True)))


def pools(stack, kind):
    """Pools of one worker and of two, and the process numbers of their schedulers."""
    found, schedulers = {}, []
    for count in (1, 2):
        address = None
        if kind == "Dask":
            folder = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
            cluster = stack.enter_context(DaskCluster(Path(folder)))
            cluster.add_workers(count)
            address = cluster.address
            schedulers.append(cluster.scheduler.pid)
        found[count] = stack.enter_context(closing(open_pool(count, address)))
    return found, schedulers


def report(label, tiles, runs):
    """Print the medians of the runs, and return the rate."""
    wall, client, scheduler, workers = map(statistics.median, zip(*runs, strict=True))
    print(f"| {label} | {tiles / wall:,.0f} | {wall:.1f} | {client:.2f} | {scheduler:.2f} | {workers:.2f} |")
    return tiles / wall


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cell", type=float, default=0.4, help="the width of a tile")
    parser.add_argument("--rounds", type=int, default=3, help="how often each is measured")
    options = parser.parse_args()
    limit_threads()
    network, plan = shipped_network(ROAD), Plan((options.cell,), correlated=False)
    finish(ROAD, network, WARM_UP)
    expected, alone = timed(network, plan, None, [])
    print(f"{expected.tiles:,} tiles, {os.cpu_count()} cores, medians of {options.rounds} rounds\n")
    print("| Workers | Tiles a second | Seconds | CPU s: client | scheduler | workers |\n|" + "---|" * 6)
    report("none", expected.tiles, [alone])
    ratios = {}
    for kind in ("Dask", "--jobs"):
        with ExitStack() as stack:
            by_count, schedulers = pools(stack, kind)
            runs = {count: [] for count in by_count}
            for pool in by_count.values():
                finish(ROAD, network, WARM_UP, pool=pool)
            for _ in range(options.rounds):
                for count, pool in by_count.items():
                    tiling, seconds = timed(network, plan, pool, schedulers)
                    assert_same(tiling, expected)
                    runs[count].append(seconds)
        one, two = (report(f"{kind}, {count}", expected.tiles, runs[count]) for count in (1, 2))
        ratios[kind] = two / one
    print("\nEvery result equals that of one process.")
    for kind, ratio in ratios.items():
        print(f"{kind}: two workers give {ratio:.2f} times the rate of one (target {TARGET}).")


if __name__ == "__main__":
    main()
