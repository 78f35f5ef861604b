"""`auto` beside vibecheck and Marabou, on the benchmarks of VNN-COMP 2021, or with --recent on later ones.

Each verifier runs in a process of its own, on one core, and is warmed up on one instance first. Its time is
CPU time from reading the two files to the verdict, and a verdict after the limit counts as a timeout. Every
counterexample of zonoscope is replayed in onnxruntime. Rows are saved as they finish, and the same command
resumes. The exit status is 1 if zonoscope contradicts a published verdict or a replay fails.
"""

import argparse
import gzip
import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import NamedTuple

import numpy as np

from zonoscope.engine.formats.files import read_bytes
from zonoscope.engine.formats.instances import Instance, read_instances
from zonoscope.engine.formats.load import load_property

from .rows import RESULTS, Rows, published

OURS = "zonoscope"
GRACE = 10
"""Seconds past its limit after which a verifier is ended."""
START_UP = 180
RECENT_LIMIT = 20
UNPACKED = tempfile.TemporaryDirectory()


class Suite(NamedTuple):
    folders: tuple[str, ...]
    limit: float | None
    """Ours. None is each instance's own."""
    peer_limit: float
    peer_stride: int


SUITES = {
    "acasxu": Suite(("acasxu",), None, 30, 6),
    "mnistfc": Suite(("mnistfc",), 60, 60, 3),
    "convolutional": Suite(("cifar10_resnet", "oval21", "verivital"), 60, 60, 1),
}


def unpacked(instance: Instance) -> tuple[str, str]:
    """The network, or VNN-COMP's list of several, and the property. The competition unpacks gzipped files."""

    def plain(path: Path) -> str:
        if path.suffix != ".gz":
            return str(path)
        copy = Path(UNPACKED.name) / path.parents[1].name / path.stem
        copy.parent.mkdir(exist_ok=True)
        copy.write_bytes(gzip.decompress(path.read_bytes()))
        return str(copy)

    networks = [(name, plain(path)) for name, path in instance.network_paths.items()]
    return repr(networks) if len(networks) > 1 else networks[0][1], plain(instance.property_path)


class Contestant:
    def __init__(self, name: str, python: str, warm_up: Instance) -> None:
        self._name, self._python, self._warm_up = name, python, warm_up
        self._process: subprocess.Popen | None = None

    def run(self, instance: Instance, limit: float) -> dict:
        if self._process is None:
            self._start()
        answer = self._ask(instance, limit, limit + GRACE)
        if answer["seconds"] > limit and answer["verdict"] in ("sat", "unsat"):
            answer |= {"verdict": "timeout", "inputs": None}
        return answer

    def close(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.wait()
            self._process = None

    def _start(self) -> None:
        threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
        self._process = process = subprocess.Popen(
            [
                Path(self._python).absolute(),
                str(Path(__file__).resolve().with_name("contestant.py")),
                self._name,
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | threads,
            cwd=RESULTS,  # Marabou leaves a file behind when it fails.
            encoding="utf-8",
        )
        self._answers = answers = queue.Queue()

        def read() -> None:
            for line in process.stdout:
                answers.put(json.loads(line))
            answers.put(None)

        threading.Thread(target=read, daemon=True).start()
        if (answer := self._ask(self._warm_up, 5, START_UP))["verdict"] == "error" or self._process is None:
            sys.exit(f"{self._name} does not start with {self._python}: {answer}")

    def _ask(self, instance: Instance, limit: float, patience: float) -> dict:
        print(json.dumps([*unpacked(instance), limit]), file=self._process.stdin)
        self._process.stdin.flush()
        try:
            if answer := self._answers.get(timeout=patience):
                return answer
            answer = {"verdict": "error", "message": "the process ended", "seconds": 0.0}
        except queue.Empty:
            answer = {"verdict": "timeout", "message": "ended after its limit", "seconds": limit}
        self.close()
        return answer


def replays(instance: Instance, inputs: list[float]) -> bool:
    import onnxruntime  # Not before the engine, which turns its telemetry off.

    property, outputs = load_property(instance.property_path), []
    declared = property.composition.declared_inputs(np.array(inputs)) if property.composition else inputs
    parts = np.split(np.array(declared, np.float32), len(instance.network_paths))
    for path, own in zip(instance.network_paths.values(), parts, strict=True):
        session = onnxruntime.InferenceSession(read_bytes(path))
        (port,) = session.get_inputs()
        shape = [size if isinstance(size, int) else 1 for size in port.shape]
        outputs += session.run(None, {port.name: own.reshape(shape)})
    return property.statement.violated_by(np.array(declared), np.concatenate(outputs, axis=None, dtype=float))


def measure(contestant: Contestant, instance: Instance, limit: float, rows: Rows) -> dict:
    if row := rows.get(instance.network, instance.property):
        return row
    answer = contestant.run(instance, limit)
    if inputs := answer.pop("inputs", None):
        answer["replays"] = replays(instance, inputs)
    return rows.add({"network": instance.network, "property": instance.property, "limit": limit, **answer})


def report(title: str, rows: list[dict], expected: dict) -> int:
    """Print one line, and return the number of faults."""
    verdicts = [row["verdict"] for row in rows]
    wrong = sum(
        {row["verdict"], expected[row["network"], row["property"]]} == {"sat", "unsat"}
        or row.get("replays") is False
        for row in rows
    )
    sat, unsat = verdicts.count("sat"), verdicts.count("unsat")
    seconds = sum(min(row["seconds"], row["limit"]) for row in rows)
    late = max(max(row.get("wall", row["limit"] + GRACE) - row["limit"] for row in rows), 0)
    counts = f"{sat + unsat:>4} of {len(rows):<4}{sat:>5}{unsat:>7}{verdicts.count('error'):>8}{wrong:>7}"
    print(f"  {title:42}{counts}{seconds:>10.2f}{late:>8.2f}", flush=True)
    return wrong


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--vibecheck", metavar="PYTHON", help="the Python of vibecheck's environment")
    parser.add_argument("--marabou", metavar="PYTHON", help="the Python of Marabou's environment")
    parser.add_argument("--suite", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--recent", type=Path, help=f"run each folder in it instead, at {RECENT_LIMIT} s")
    parser.add_argument("--only", nargs="+", choices=(OURS, "vibecheck", "marabou"), help="run only these")
    parser.add_argument("--core", type=int, help="the one core to run on, where the system can pin to one")
    parser.add_argument("--fresh", action="store_true", help="discard the saved rows of what is run")
    arguments = parser.parse_args()
    arguments.data = arguments.data.resolve()
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0)) if arguments.core is None else arguments.core})
    pythons = {OURS: sys.executable, "vibecheck": arguments.vibecheck, "marabou": arguments.marabou}
    warm_up = read_instances(arguments.data / "acasxu" / "instances.csv")[0]  # It needs the kernels.

    faults, suites = 0, {name: SUITES[name] for name in arguments.suite}
    if arguments.recent:
        families = (path.parent for path in sorted(arguments.recent.resolve().glob("*/expected.csv")))
        suites = {
            f"recent-{each.name}": Suite((str(each),), RECENT_LIMIT, RECENT_LIMIT, 1) for each in families
        }
    for name, suite in suites.items():
        folders = [arguments.data / folder for folder in suite.folders]
        instances = [instance for folder in folders for instance in read_instances(folder / "instances.csv")]
        expected = {key: verdict for folder in folders for key, verdict in published(folder).items()}
        print(
            f"{name:44}{'settled':>9}{'sat':>8}{'unsat':>7}{'errors':>8}{'wrong':>7}{'CPU s':>10}{'late':>8}"
        )
        for tool, python in pythons.items():
            if python is None or tool not in (arguments.only or pythons):
                continue
            saved = Rows(RESULTS / f"peers-{name}-{tool}.jsonl", ("network", "property"), arguments.fresh)
            contestant = Contestant(tool, python, warm_up)
            try:
                if tool == OURS:
                    rows = [
                        measure(contestant, each, suite.limit or each.timeout, saved) for each in instances
                    ]
                    faults += report(f"{tool}, all", rows, expected)
                    shared = rows[:: suite.peer_stride]
                else:
                    chosen = instances[:: suite.peer_stride]
                    shared = [measure(contestant, each, suite.peer_limit, saved) for each in chosen]
            finally:
                contestant.close()
            if tool != OURS or suite.peer_stride > 1:
                report(f"{tool}, 1 in {suite.peer_stride}", shared, expected)
            if tool == OURS and name != "acasxu" and not arguments.recent:
                for network in dict.fromkeys(row["network"] for row in rows):
                    report(f"{tool}, {network}", [row for row in rows if row["network"] == network], expected)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
