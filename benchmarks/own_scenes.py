"""Tiler's refinement beside another version of zonoscope, on scenes written as formulas and on the road.

    python -m benchmarks.own_scenes DATA --baseline PYTHON

`DATA` has `tiler/gauge.py` and `tiler/gauge.onnx`. `PYTHON` is that of an environment with the other version.
Both run each command at the same moment, so it needs two cores. Times are the runs' own, without loading.
"""

import argparse
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .baseline import tile_in
from .rows import RESULTS

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--baseline", metavar="PYTHON", required=True)
    arguments = parser.parse_args()
    RESULTS.mkdir(exist_ok=True)
    gauge, trained = arguments.data.resolve() / "tiler" / "gauge", RESULTS / "beacon.onnx"
    subprocess.run([sys.executable, EXAMPLES / "train_beacon.py", trained], check=True)
    beacon = f"{EXAMPLES / 'beacon.py'}:Beacon", "--network", trained
    cases = {
        "beacon, gap 0.1": (*beacon, "--gap", 0.1),
        "beacon, gap 0.05": (*beacon, "--gap", 0.05),
        "gauge, gap 0.25": (
            f"{gauge}.py:Gauge",
            "--network",
            f"{gauge}.onnx",
            "--gap",
            0.25,
            "--max-tiles",
            400_000,
        ),
        "road, gap 0.02": ("road", "--gap", 0.02),
        "road, cell 0.2": ("road", "--cell", 0.2),
    }
    pythons = {"checkout": sys.executable, "baseline": arguments.baseline}
    print("| Run | Version | Bounds | Seen | Tiles | Converged | Seconds |\n|---|---|---|---|---|---|---|")
    with ThreadPoolExecutor(2) as threads:
        for compiling in ((*beacon, "--gap", 100), ("road", "--gap", 1000)):
            list(threads.map(lambda python, given=compiling: tile_in(python, *given), pythons.values()))
        for name, given in cases.items():
            runs = {version: threads.submit(tile_in, python, *given) for version, python in pythons.items()}
            for version, each in runs.items():
                facts, _ = each.result()
                upper, lower = (" / ".join(f"{x:.3f}" for x in facts[key]) for key in ("upper", "lower"))
                cells = (
                    name,
                    version,
                    upper,
                    lower,
                    f"{facts['tiles']:,}",
                    "yes" if facts["converged"] else "no",
                )
                print(f"| {' | '.join(cells)} | {facts['seconds']:.1f} |", flush=True)


if __name__ == "__main__":
    main()
