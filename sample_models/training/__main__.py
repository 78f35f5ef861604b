"""Make every sample file again: `python -m zonoscope.sample_models.training FOLDER`.

Needs the `train` extra. The scripts are seeded, so one machine always gives the same files. Another may
round differently and end at other weights; the tests then tell whether each sample still shows its point.
"""

import argparse
from pathlib import Path

import torch

from . import classifier, lidar, mnist, pendulum, road, transformer, worked_example


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m zonoscope.sample_models.training", description=__doc__)
    parser.add_argument(
        "folder", type=Path, help="where to write the files: sample_models/data in a checkout"
    )
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)  # The order of a sum, and so its rounding, depends on the number of threads.
    torch.set_flush_denormal(True)  # The weights of a dead neuron decay to numbers that are slow to multiply.
    for script in (worked_example, classifier, mnist, transformer, pendulum, road, lidar):
        script.make(folder)


if __name__ == "__main__":
    main()
