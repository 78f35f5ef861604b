"""Measure Tiler on the road scene: speed against dense DeepZ, refinement, and bound against cell size.

    python -m benchmarks.tiler NETWORK.onnx [--only speed|gap|cells]

Everything runs on one thread, and times are CPU times. The figures in docs/tiler.md come from here.
"""

import argparse
import platform
import re
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from tests.tilings import finish
from zonoscope.app.cli.threads import limit_threads
from zonoscope.engine import load_network
from zonoscope.engine.ops import Weighted
from zonoscope.engine.tiler.plan import Plan
from zonoscope.engine.tiler.raster import rasterise
from zonoscope.engine.tiler.run import run_tiles
from zonoscope.sample_models.scenes import find_scene, shipped_network

from .memory import peak_bytes

ROAD = find_scene("road")
FINE_CELL = 0.1
GAP = 0.02
CELLS = (1.6, 0.8, 0.4, 0.2)
DENSE_BATCHES = (2, 4, 8, 16, 32)
DENSE_TILES = 64
"""How many tiles dense DeepZ bounds in each of its turns."""
SECONDS_A_TURN = 2.0


class DenseDeepZ:
    """Batched DeepZ in torch, in float32 and without rounding errors, with every generator a whole tensor.

    Only inputs that vary and neurons that are undecided get a generator.
    """

    def __init__(self, network):
        self.operations = [
            replace(operation, weight=operation.weight.float(), bias=operation.bias.float())
            if isinstance(operation := node.operation, Weighted)
            else None
            for node in network.nodes
        ]

    @staticmethod
    def generators(radii):
        """[tiles, symbols, neurons], with a symbol for each radius above 0, padded with zeros."""
        tile, neuron = torch.nonzero(radii, as_tuple=True)
        counts = torch.bincount(tile, minlength=len(radii))
        symbol = torch.arange(len(tile)) - (counts.cumsum(0) - counts)[tile]
        generators = radii.new_zeros(len(radii), max(int(counts.max()), 1), radii.shape[1])
        generators[tile, symbol, neuron] = radii[tile, neuron]
        return generators

    @torch.inference_mode()
    def bounds(self, low, high):
        lower, upper = (torch.from_numpy(end).float() for end in ROAD.enclose(low, high))
        centre, generators = (lower + upper) / 2, self.generators((upper - lower) / 2)
        for operation in self.operations:
            if operation:
                centre = operation(centre)
                generators = operation.map(generators.flatten(0, 1)).unflatten(0, generators.shape[:2])
            else:
                radius = generators.abs().sum(dim=1)
                least, most = centre - radius, centre + radius
                unstable = (least < 0) & (most > 0)
                slope = torch.where(unstable, most / (most - least), (most > 0).float())
                noise = torch.where(unstable, -slope * least / 2, 0)
                centre = slope * centre + noise
                generators = torch.cat([generators.mul_(slope[:, None]), self.generators(noise)], dim=1)
        radius = generators.abs().sum(dim=1)
        return np.maximum((centre + radius).numpy() - low, high - (centre - radius).numpy())

    def timed(self, low, high, batch):
        started = time.process_time()
        found = [self.bounds(low[i : i + batch], high[i : i + batch]) for i in range(0, len(low), batch)]
        return np.concatenate(found), time.process_time() - started


def timed_run(network, plan):
    started = time.process_time()
    return finish(ROAD, network, plan), time.process_time() - started


def pair(values, digits=3):
    return " / ".join(f"{value:.{digits}f}" for value in values)


def speed(network):
    """The two take turns, so that both meet the same load on the machine."""
    dense, random = DenseDeepZ(network), np.random.default_rng(0)
    low = random.uniform((-40, -60), (39, 59), (4 * DENSE_TILES, 2))
    dense.timed(low, low + FINE_CELL, 8)
    batch = min(DENSE_BATCHES, key=lambda size: dense.timed(low, low + FINE_CELL, size)[1])

    chosen, found, dense_seconds = [], [], 0.0
    started = due = time.process_time()
    for tiling in run_tiles(ROAD, network, Plan((FINE_CELL,), correlated=False)):
        if time.process_time() >= due:
            chosen.append(random.integers(tiling.tiles, size=DENSE_TILES))
            bounds, seconds = dense.timed(tiling.low[chosen[-1]], tiling.high[chosen[-1]], batch)
            found.append(bounds)
            dense_seconds, due = dense_seconds + seconds, time.process_time() + SECONDS_A_TURN
    seconds = time.process_time() - started - dense_seconds
    chosen, found = np.concatenate(chosen), np.concatenate(found)
    rate, dense_rate = tiling.tiles / seconds, len(chosen) / dense_seconds
    print(
        f"\nCell {FINE_CELL}, boxes: {tiling.tiles:,} tiles in {seconds:.1f} s, {peak_bytes() / 1e6:.0f} MB"
    )
    print(f"  bounds {pair(tiling.upper)}, seen {pair(tiling.lower)}")
    print(f"  99th percentile of the bounds {pair(np.percentile(tiling.bound, 99, axis=0))}")
    print(f"  {rate:,.0f} tiles/s, with enclosures and sampled errors")
    print(f"  dense DeepZ: {dense_rate:,.0f} tiles/s on {len(chosen):,} of them, in batches of {batch}")
    print(f"  ratio {rate / dense_rate:.1f}; bounds agree to {abs(found - tiling.bound[chosen]).max():.1e}")

    for width, height in ((600, 450), (1200, 900)):
        times = []
        for _ in range(6):
            started = time.process_time()
            rasterise(tiling, tiling.bound[:, 0], (0, 1), (-40, 40, -60, 60), width, height)
            times.append(time.process_time() - started)
        print(f"  as an image of {width} x {height}: {1000 * np.median(times):.0f} ms")


def gap(network):
    print(f"\nRefinement to the gap {GAP}, correlated\n")
    print("| Network | Bounds | Seen | Tiles | Tiles bounded | CPU seconds |\n|---|---|---|---|---|---|")
    for name, own in (("given", network), ("shipped", shipped_network(ROAD))):
        tiling, seconds = timed_run(own, Plan(gap=GAP))
        print(
            f"| {name} | {pair(tiling.upper)} | {pair(tiling.lower)} | {tiling.tiles:,} | {tiling.bounded:,} "
            f"| {seconds:.1f} |{'' if tiling.converged else ' ' + tiling.reason}"
        )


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
    parts = {part.__name__: part for part in (speed, gap, cells)}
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
