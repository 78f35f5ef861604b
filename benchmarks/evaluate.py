"""`evaluate` beside a loop over `verify`, on 1,000 MNIST images at three radii. It needs the `train` extra.

    python -m benchmarks.evaluate [NETWORK] [--radii R R R] [--timeout S] [--images N]

Both have one core and the same time limit. The exit status is 1 if any two outcomes contradict each other.
"""

import argparse
import sys
import time
from collections import Counter

import numpy as np

from zonoscope.app.cli.threads import limit_threads
from zonoscope.engine import Options, class_wins, evaluate, load_network, pose, verify
from zonoscope.engine.evaluation.methods import SECONDS
from zonoscope.engine.kernels.warming import warm_up
from zonoscope.sample_models.shipped import DATA
from zonoscope.sample_models.training.mnist import digits

OUTCOMES = {"unsat": "verified", "sat": "falsified"}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", nargs="?", default=str(DATA / "mnist_3x50.onnx"))
    parser.add_argument("--radii", type=float, nargs="+", default=[0.01, 0.02, 0.03])
    parser.add_argument("--timeout", type=float, default=SECONDS)
    parser.add_argument("--images", type=int, default=1000)
    arguments = parser.parse_args()
    limit_threads()
    warm_up()
    network, options = load_network(arguments.network), Options(timeout=arguments.timeout)
    images, labels = (each[-arguments.images :].numpy() for each in digits())
    evaluate(network, images, arguments.radii, options, labels=labels, clip=(0, 1), first=5)

    began = time.process_time()
    found = evaluate(network, images, arguments.radii, options, labels=labels, clip=(0, 1))
    ours, outcomes, pairs = time.process_time() - began, found.outcomes().tolist(), Counter()
    began = time.process_time()
    for index in np.flatnonzero(found.correct()):
        for radius, outcome in zip(found.radii, outcomes[index], strict=True):
            ends = (images[index].astype(float) + np.array([[-radius], [radius]])).clip(0, 1)
            result = verify(pose(network, class_wins(*ends, int(labels[index]), 10)), options, cores=1)
            pairs[outcome, OUTCOMES.get(result.verdict, "unknown")] += 1
    loop = time.process_time() - began
    print(found)
    print(f"evaluate {ours:.1f} s, the loop {loop:.1f} s: {ours / loop:.2f} of its time")
    for (outcome, verdict), count in sorted(pairs.items()):
        print(f"{count:6,} {outcome} by evaluate, {verdict} by verify")
    return int(any(set(pair) == set(OUTCOMES.values()) for pair in pairs))


if __name__ == "__main__":
    sys.exit(main())
