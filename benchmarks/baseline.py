"""This checkout beside another version of zonoscope, on ACAS Xu, mnistfc and Tiler's road grid.

    python -m benchmarks.baseline DATA ROAD_NETWORK.onnx --baseline PYTHON

`PYTHON` is that of an environment with the other version in it. Both versions work on each instance at the
same moment, in a process each, so that whatever else slows the machine slows both. It needs two cores. Times
are CPU times, and a timeout counts as the limit. The exit status is 1 if this checkout gives a wrong verdict,
settles fewer instances, or takes over 10% more time.
"""

import argparse
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from zonoscope.engine.formats.instances import read_instances

from .peers import OURS, SUITES, Contestant, measure, report
from .rows import RESULTS, Rows, published

MOST_TIME = 1.1
ROAD_CELL = "0.1"
TIMED_COMMAND = """
import sys, time
from zonoscope.app.cli import main
started = time.process_time()
main(sys.argv[1:])
print(time.process_time() - started, file=sys.stderr)
"""


def verifying(name: str, data: Path, pythons: dict[str, str], fresh: bool) -> bool:
    instances, expected = read_instances(data / name / "instances.csv"), published(data / name)
    warm_up = read_instances(data / "acasxu" / "instances.csv")[0]
    contestants = {version: Contestant(OURS, python, warm_up) for version, python in pythons.items()}
    saved = {v: Rows(RESULTS / f"baseline-{name}-{v}.jsonl", ("network", "property"), fresh) for v in pythons}
    rows: dict[str, list[dict]] = {version: [] for version in pythons}
    try:
        with ThreadPoolExecutor(2) as threads:
            for each in instances:
                limit = SUITES[name].limit or each.timeout
                runs = {v: threads.submit(measure, contestants[v], each, limit, saved[v]) for v in pythons}
                for version, run in runs.items():
                    rows[version].append(run.result())
    finally:
        for contestant in contestants.values():
            contestant.close()
    print(f"{name:44}{'settled':>9}{'sat':>8}{'unsat':>7}{'errors':>8}{'wrong':>7}{'CPU s':>10}")
    wrong, _ = (report(version, own, expected) for version, own in rows.items())
    ours, theirs = (sum(row["verdict"] in ("sat", "unsat") for row in own) for own in rows.values())
    now, before = (sum(min(row["seconds"], row["limit"]) for row in own) for own in rows.values())
    print(f"  time: {now / before:.3f} of the baseline's")
    return not wrong and ours >= theirs and now <= MOST_TIME * before


def tile_in(python: str, *arguments: object) -> tuple[dict, float]:
    """The JSON of `zonoscope tile` in that environment, and its CPU time."""
    ended = subprocess.run(
        [Path(python).absolute(), "-c", TIMED_COMMAND, "tile", *map(str, arguments), "--json"],
        capture_output=True,
        check=True,
        cwd=RESULTS,
        encoding="utf-8",
        env=os.environ | {"OMP_NUM_THREADS": "1"},
    )
    return json.loads(ended.stdout), float(ended.stderr.split()[-1])


def road_grid(network: Path, pythons: dict[str, str]) -> bool:
    def run(python: str, cell: str) -> tuple[dict, float]:
        return tile_in(python, "road", "--network", network.resolve(), "--cell", cell)

    with ThreadPoolExecutor(2) as threads:
        for cell in ("40", ROAD_CELL):  # The first compiles the kernels.
            runs = dict(zip(pythons, threads.map(run, pythons.values(), [cell] * 2), strict=True))
    print("road grid")
    for version, (facts, seconds) in runs.items():
        bounds = ", ".join(f"{bound:.3f}" for bound in facts["upper"])
        print(f"  {version:12}{facts['tiles']:,} tiles, bounds {bounds}, {seconds:.1f} CPU s")
    (_, now), (_, before) = runs.values()
    print(f"  time: {now / before:.3f} of the baseline's")
    return now <= MOST_TIME * before


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("road_network", type=Path, metavar="ROAD_NETWORK.onnx")
    parser.add_argument("--baseline", metavar="PYTHON", required=True)
    suites = ["acasxu", "mnistfc", "road"]
    parser.add_argument("--suite", nargs="+", choices=suites, default=suites)
    parser.add_argument("--fresh", action="store_true", help="discard the saved rows of what is run")
    arguments = parser.parse_args()
    RESULTS.mkdir(exist_ok=True)
    pythons = {"checkout": sys.executable, "baseline": arguments.baseline}
    held = [
        road_grid(arguments.road_network, pythons)
        if name == "road"
        else verifying(name, arguments.data.resolve(), pythons, arguments.fresh)
        for name in arguments.suite
    ]
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
