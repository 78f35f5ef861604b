"""Measure Tiler on the road scene: speed against dense DeepZ, and bound against cell size.

    python -m benchmarks.tiler NETWORK.onnx [--only speed|residual|cells]

Everything runs on one thread, and times are CPU times.
The figures in docs/reference/tiler-benchmarks.md come from here.
"""

import argparse
import math
import platform
import re
import time
from pathlib import Path

import numpy as np
import torch

from tests.tilings import finish
from zonoscope.app.cli.threads import limit_threads
from zonoscope.engine import load_network
from zonoscope.engine.tiler.plan import Plan
from zonoscope.engine.tiler.raster import rasterise
from zonoscope.engine.tiler.run import run_tiles
from zonoscope.engine.tiler.tiles import Status
from zonoscope.sample_models.scenes import find_scene

from .dense_deepz import DenseDeepZ
from .memory import peak_bytes
from .residual_network import residual_network

ROAD = find_scene("road")
FINE_CELL = 0.1
CELLS = (1.6, 0.8, 0.4, 0.2)
DENSE_BATCHES = (1, 2, 4, 8, 16, 32)
MOST_DENSE_TILES = 64
"""In each of its turns. A slow network gets fewer."""
SECONDS_A_TURN, RESIDUAL_SECONDS = 2.0, 15.0


def timed_run(network, plan):
    started = time.process_time()
    return finish(ROAD, network, plan), time.process_time() - started


def pair(values, digits=3):
    return " / ".join(f"{value:.{digits}f}" for value in values)


def dense_bounds(dense, low, high, batch):
    """The tiles' error bounds, and the time that they take."""
    started, found = time.process_time(), []
    for start in range(0, len(low), batch):
        own = low[start : start + batch], high[start : start + batch]
        least, most = dense.ends(*ROAD.enclose(*own))
        found.append(np.maximum(most - own[0], own[1] - least))
    return np.concatenate(found), time.process_time() - started


def dense_settings(dense, random):
    """How many tiles fit in a turn, and the fastest batch size for those."""
    low = random.uniform((-40, -60), (39, 59), (MOST_DENSE_TILES, 2))
    each = dense_bounds(dense, low[:2], low[:2] + FINE_CELL, 1)[1] / 2
    low = low[: max(int(SECONDS_A_TURN / each), 1)]
    sizes = [size for size in DENSE_BATCHES if size == 1 or 2 * size <= len(low)]
    return len(low), min(sizes, key=lambda size: dense_bounds(dense, low, low + FINE_CELL, size)[1])


def beside_dense(network, most_seconds=math.inf):
    """The two take turns, so that both meet the same load on the machine."""
    dense, random = DenseDeepZ(network), np.random.default_rng(0)
    tiles_a_turn, batch = dense_settings(dense, random)
    chosen, found, dense_seconds = [], [], 0.0
    started = due = time.process_time()
    for tiling in run_tiles(ROAD, network, Plan((FINE_CELL,), correlated=False)):
        if tiling.done and time.process_time() >= due:
            chosen.append(random.choice(np.flatnonzero(tiling.status != Status.PENDING), tiles_a_turn))
            bounds, seconds = dense_bounds(dense, tiling.low[chosen[-1]], tiling.high[chosen[-1]], batch)
            found.append(bounds)
            dense_seconds, due = dense_seconds + seconds, time.process_time() + SECONDS_A_TURN
        if time.process_time() - started - dense_seconds > most_seconds:
            break
    seconds = time.process_time() - started - dense_seconds
    chosen, found = np.concatenate(chosen), np.concatenate(found)
    rate, dense_rate = tiling.done / seconds, len(chosen) / dense_seconds
    print(f"\nCell {FINE_CELL}, boxes: {tiling.done:,} tiles in {seconds:.1f} s, {peak_bytes() / 1e6:.0f} MB")
    if tiling.complete:
        print(f"  bounds {pair(tiling.upper)}, seen {pair(tiling.lower)}")
        print(f"  99th percentile of the bounds {pair(np.percentile(tiling.bound, 99, axis=0))}")
    print(f"  {rate:,.0f} tiles/s, with enclosures and sampled errors")
    print(f"  dense DeepZ: {dense_rate:,.1f} tiles/s on {len(chosen):,} of them, in batches of {batch}")
    print(f"  ratio {rate / dense_rate:.1f}; bounds agree to {abs(found - tiling.bound[chosen]).max():.1e}")
    return tiling


def residual(_):
    """On networks with skip connections and max pooling, for the first tiles of the same grid."""
    for activation in (torch.nn.ReLU, torch.nn.SiLU):
        print(f"\nResidual network with {activation.__name__}", end="")
        beside_dense(residual_network(ROAD, activation), RESIDUAL_SECONDS)


def speed(network):
    tiling = beside_dense(network)
    for width, height in ((600, 450), (1200, 900)):
        times = []
        for _ in range(6):
            started = time.process_time()
            rasterise(tiling, tiling.bound[:, 0], (0, 1), (-40, 40, -60, 60), width, height)
            times.append(time.process_time() - started)
        print(f"  as an image of {width} x {height}: {1000 * np.median(times):.0f} ms")


def cells(network):
    print("\nBound and time against cell size\n")
    print("| Cell | Tiles | Enclosure | Bounds | 99th percentile | CPU seconds |\n|---|---|---|---|---|---|")
    for cell in CELLS:
        for name, correlated in (("box", False), ("correlated", True)):
            tiling, seconds = timed_run(network, Plan((cell,), correlated=correlated))
            print(
                f"| {cell} | {tiling.tiles:,} | {name} | {pair(tiling.upper, 2)} "
                f"| {pair(np.percentile(tiling.bound, 99, axis=0), 2)} | {seconds:.1f} |",
                flush=True,
            )


def processor():
    info = Path("/proc/cpuinfo")
    named = info.exists() and re.search(r"model name\s*: (.*)", info.read_text(encoding="utf-8"))
    return named[1] if named else platform.processor()


def main():
    parts = {part.__name__: part for part in (speed, residual, cells)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", type=Path, help="a network for the road scene")
    parser.add_argument("--only", choices=parts, help="run one part")
    options = parser.parse_args()
    limit_threads()
    network = load_network(options.network)
    print(f"{processor()}, Python {platform.python_version()}, torch {torch.__version__}")
    finish(ROAD, network, Plan((20.0,), gap=1e6))  # Compilation is not timed.
    for name, part in parts.items():
        if options.only in (None, name):
            part(network)


if __name__ == "__main__":
    main()
