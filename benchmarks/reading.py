"""Do the time and memory of reading a property grow in proportion to the file?

Generates robustness properties at 1 and 10 times the size of a CIFAR-10 property (3,072 inputs, 10 classes),
in three layouts. Time is CPU time, the least of several runs. It is also given with Python's cycle collector
off, since a small file ends before the first full collection and a large one does not. Memory is the peak
that Python and NumPy allocate. The exit status is 1 if any figure grows over twice as fast as the file.
"""

import argparse
import gc
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from zonoscope.engine.formats.vnnlib import read_vnnlib

INPUTS, CLASSES = 3072, 10
SCALE = 10
ALLOWANCE = 2


def bounds(names: list[str], seed: int = 0) -> Iterator[str]:
    for name, centre in zip(names, np.random.default_rng(seed).normal(size=len(names)), strict=True):
        yield f"(>= {name} {centre - 0.03:.16f})"
        yield f"(<= {name} {centre + 0.03:.16f})"


def rivals(names: list[str]) -> str:
    return f"(or {' '.join(f'(and (>= {rival} {names[0]}))' for rival in names[1:])})"


def numbered(letter: str, count: int) -> list[str]:
    return [f"{letter}_{i}" for i in range(count)]


def declared(names: list[str]) -> str:
    return "".join(f"(declare-const {name} Real)\n" for name in names)


def asserted(*conditions: str) -> str:
    return "".join(f"(assert {condition})\n" for condition in conditions)


def more_inputs(scale: int) -> str:
    inputs, outputs = numbered("X", INPUTS * scale), numbered("Y", CLASSES)
    return declared(inputs + outputs) + asserted(*bounds(inputs), rivals(outputs))


def more_inputs_in_version_2(scale: int) -> str:
    shape = (1, 3, 32, 32 * scale)
    inputs = [f"X[{','.join(map(str, index))}]" for index in np.ndindex(shape)]
    tensors = f"(declare-input X float32 {list(shape)}) (declare-output Y float32 [{CLASSES}])"
    head = f"(vnnlib-version <2.0>)\n(declare-network f {tensors})\n"
    return head + asserted(*bounds(inputs), rivals([f"Y[{i}]" for i in range(CLASSES)]))


def more_boxes(scale: int) -> str:
    inputs, outputs = numbered("X", 4), numbered("Y", CLASSES)
    boxes = (f"(and {' '.join(bounds(inputs, seed))} (>= Y_1 Y_0))\n" for seed in range(INPUTS // 4 * scale))
    return declared(inputs + outputs) + asserted(f"(or {''.join(boxes)})")


LAYOUTS: dict[str, Callable[[int], str]] = {
    "more inputs, 1.0": more_inputs,
    "more inputs, 2.0": more_inputs_in_version_2,
    "more boxes, 1.0": more_boxes,
}


class Cost(NamedTuple):
    file_megabytes: float
    seconds: float
    seconds_without_collector: float
    peak_megabytes: float


def cpu_seconds(text: str) -> float:
    gc.collect()
    started = time.process_time()
    read_vnnlib(text)
    return time.process_time() - started


def measure(text: str, runs: int) -> Cost:
    seconds = min(cpu_seconds(text) for _ in range(runs))
    gc.disable()
    without_collector = min(cpu_seconds(text) for _ in range(runs))
    gc.enable()
    tracemalloc.start()
    read_vnnlib(text)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return Cost(len(text) / 1e6, seconds, without_collector, peak / 1e6)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5, help="timed runs of each file")
    runs = parser.parse_args().runs
    print(f"{'layout':18}{'size':>8}{'file MB':>10}{'CPU s':>10}{'gc off':>10}{'peak MB':>10}")
    proportional = True
    for layout, generate in LAYOUTS.items():
        baseline, large = measure(generate(1), runs), measure(generate(SCALE), runs)
        growth = Cost(*(after / before for before, after in zip(baseline, large, strict=True)))
        for size, cost in (("1x", baseline), (f"{SCALE}x", large), ("growth", growth)):
            print(f"{layout:18}{size:>8}{''.join(f'{figure:10.3f}' for figure in cost)}")
        proportional &= max(growth) <= ALLOWANCE * growth.file_megabytes
    print("in proportion" if proportional else "NOT in proportion")
    return 0 if proportional else 1


if __name__ == "__main__":
    sys.exit(main())
