"""How long `export` takes over a trace with no fixes, of a classifier of 3 × 224 × 224 images.

    python -m benchmarks.large_export [--baseline PYTHON]

The network is seeded, with three strided convolutions, and every pixel varies. Each version makes its own
trace by plain DeepZ, and exports it in a fresh process, which is ended after three minutes.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch
from torch import nn

from zonoscope.engine import class_wins
from zonoscope.engine.formats.vnnlib import write_vnnlib
from zonoscope.sample_models.training.fitting import export

RADIUS, PATIENCE = 0.00113, 180


def write_problem(folder: Path) -> None:
    torch.manual_seed(0)
    module = nn.Sequential(
        *(nn.Conv2d(3, 8, 7, 4, 3), nn.ReLU(), nn.Conv2d(8, 16, 3, 2, 1), nn.ReLU()),
        *(nn.Conv2d(16, 16, 3, 2, 1), nn.ReLU(), nn.Flatten(), nn.Linear(16 * 14 * 14, 10)),
    ).eval()
    export(module, image := torch.rand(1, 3, 224, 224), folder / "large.onnx")
    centre, label = image.double().flatten(), int(module(image).argmax())
    text = write_vnnlib(class_wins(centre - RADIUS, centre + RADIUS, label, 10))
    (folder / "large.vnnlib").write_text(text, encoding="utf-8")


def timed(python: str, folder: Path, command: str) -> str:
    started = time.monotonic()
    try:
        run = [python, "-m", "zonoscope.app", *command.split()]
        done = subprocess.run(
            run, cwd=folder, capture_output=True, encoding="utf-8", timeout=PATIENCE, check=True
        )
    except subprocess.TimeoutExpired:
        return f"not finished in {PATIENCE} s"
    return f"{time.monotonic() - started:.1f} s ({done.stdout.splitlines()[-1]})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--baseline", metavar="PYTHON", help="that of an environment with another version")
    pythons = {"zonoscope": sys.executable, "baseline": parser.parse_args().baseline}
    with tempfile.TemporaryDirectory() as temporary:
        write_problem(folder := Path(temporary))
        for name, python in pythons.items():
            verify = f"verify large.onnx large.vnnlib --strategy deepz --timeout none --trace {name}.zono"
            for command in (verify, f"export {name}.zono --out {name}.html") if python else ():
                print(f"{name}, {command.split()[0]}: {timed(python, folder, command)}", flush=True)


if __name__ == "__main__":
    main()
