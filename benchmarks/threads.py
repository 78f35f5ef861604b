"""Is the API, with the libraries' own thread counts, as fast as the command?

Up to four `surgeon` fixes in 4 s on mnist-net_256x4 with prop_0_0.03, each way in a fresh process: alone, and
beside a process that keeps one core busy. `DATA` is the folder of VNN-COMP 2021's benchmarks. Times are
without imports and loading, and the median of several rounds.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

ROUNDS = 3
PROGRAM = """
import json, sys, time
from zonoscope.engine import Options, Tactic, load_problem, verify
{setting}
problem = load_problem(*sys.argv[1:])
verify(problem, Options(Tactic("deepz")))
started = time.process_time()
result = verify(problem, Options(Tactic("surgeon"), max_fixes=4, timeout=4))
print(json.dumps([result.fixes, result.seconds, time.process_time() - started]))
"""
SETTINGS = {
    "the command's threads": "from zonoscope.app.cli.threads import limit_threads; limit_threads()",
    "the API": "",
    "the API, after torch.set_num_threads(2)": "import torch; torch.set_num_threads(2)",
}


def measure(python: str, setting: str, files: list[Path]) -> list[float]:
    plain = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    command = [python, "-c", PROGRAM.format(setting=setting), *files]
    return json.loads(subprocess.run(command, env=plain, stdout=subprocess.PIPE, check=True).stdout)


def report(title: str, ways: dict[str, tuple[str, str]], files: list[Path]) -> None:
    print(title)
    rounds = [[measure(*way, files) for way in ways.values()] for _ in range(ROUNDS)]
    for name, runs in zip(ways, zip(*rounds, strict=True), strict=True):
        fixes, wall, cpu = map(statistics.median, zip(*runs, strict=True))
        print(f"{name:42}{fixes:g} fixes in {wall:5.1f} s, {cpu:5.1f} s of CPU time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--beside", metavar="PYTHON", help="also measure the API of another install")
    arguments = parser.parse_args()
    files = [arguments.data / "mnistfc" / name for name in ("mnist-net_256x4.onnx", "prop_0_0.03.vnnlib")]
    ways = {name: (sys.executable, setting) for name, setting in SETTINGS.items()}
    if arguments.beside:
        ways["the API of the other install"] = arguments.beside, ""
    report("Alone", ways, files)
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as neighbour:
        try:
            report("Beside a busy process", ways, files)
        finally:
            neighbour.kill()


if __name__ == "__main__":
    main()
