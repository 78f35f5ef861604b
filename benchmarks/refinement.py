"""The experiment of the SURGEON paper: how far does each strategy raise DeepZ's verified radius?

For each network and image, the radius grows from DeepZ's in steps of 0.001 until the strategy fails, within
the paper's 256 fixes and 2 minutes for each. The ablation gives `surgeon` only the first of those steps, with
one thing changed at a time. Rows are saved as they finish, and the same command resumes.
"""

import argparse
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import cache
from itertools import count, product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch

from zonoscope.app.cli.threads import limit_threads
from zonoscope.engine import Options, Result, Tactic, load_network, pose, verify
from zonoscope.engine.domains import domain
from zonoscope.engine.domains.forms import Forms
from zonoscope.engine.errors import Interrupted
from zonoscope.engine.forms.radius import find_radii
from zonoscope.engine.forms.robustness import Preparation, Robustness
from zonoscope.engine.graph.network import Network
from zonoscope.engine.proofs.snapshot import TreeSnapshot
from zonoscope.engine.proofs.tree import ProofTree
from zonoscope.engine.search.options import PAPER_FIXES, PAPER_SECONDS
from zonoscope.sample_models.training.mnist import digits

from .digit_networks import DEPTHS, WIDTHS, network_file
from .refinement_report import STEP, STRATEGIES, VARIANTS, plot, print_ablation, print_radii
from .rows import RESULTS, Rows

SHAPES = [(depth, width) for width in WIDTHS for depth in DEPTHS]


@cache
def subjects(depth: int, width: int, decayed: bool) -> tuple[Network, list[Robustness]]:
    """A network, and the first training images that it classifies correctly."""
    network, (images, labels) = load_network(network_file(depth, width, decayed)), digits()
    correct = torch.nonzero(network(images[:200].double()).argmax(dim=1) == labels[:200])[:, 0].tolist()
    centres = ((tuple(images[k].double().tolist()), int(labels[k])) for k in correct)
    return network, [
        Robustness(centre, 0, label, Preparation(pixel_range=(0, 1))) for centre, label in centres
    ]


def unless_hopeless(trace: ProofTree) -> None:
    """Each open sub-problem needs a fix, so this ends only runs that the limit would end."""
    if trace.fixes + len(TreeSnapshot.latest(trace).open_nodes) > PAPER_FIXES:
        raise Interrupted


def attempt(network: Network, form: Robustness, steps: int, strategy: str) -> Result:
    problem = pose(network, replace(form, radius=round(steps * STEP, 9)).property(network))
    options = Options(Tactic(strategy), max_fixes=PAPER_FIXES, timeout=PAPER_SECONDS)
    return verify(problem, options, cores=1, progress=unless_hopeless)


def deepz_steps(rows: Rows, depth: int, width: int, image: int, decayed: bool) -> int:
    key = {"depth": depth, "width": width, "image": image, "run": "deepz" if decayed else "deepz, no decay"}
    if (row := rows.get(*key.values())) is None:
        network, forms = subjects(depth, width, decayed)
        radii = find_radii(network, forms[image], Options(Tactic("deepz"), timeout=None), STEP)
        attacked = radii.attacked and round(radii.attacked / STEP)
        row = rows.add(key | {"steps": round((radii.deepz or 0) / STEP), "attacked": attacked})
    return row["steps"]


def radii(rows: Rows, images: int) -> Iterator[dict]:
    for image, (depth, width) in product(range(images), SHAPES):
        start, (network, forms) = deepz_steps(rows, depth, width, image, True), subjects(depth, width, True)
        yield rows.get(depth, width, image, "deepz")
        for strategy in STRATEGIES:
            key = {"depth": depth, "width": width, "image": image, "run": strategy}
            for steps in () if rows.get(*key.values()) else count(start):
                if (result := attempt(network, forms[image], steps + 1, strategy)).verdict != "unsat":
                    rows.add(key | {"steps": steps, "next": result.verdict.value, "seconds": result.seconds})
                    break
            yield rows.get(*key.values())


def no_constraints(state, layer, splits) -> np.ndarray:
    """A split then fixes its neuron's phase and cuts its range, but its constraint is only 1 ≥ 0."""
    true = Forms(np.ones(len(splits)), np.zeros((len(splits), 0)), np.zeros(len(splits)))
    state.constraints = Forms.stack([state.constraints, true])
    return np.zeros(0)


def ablation(rows: Rows, images: int) -> Iterator[dict]:
    for image, (depth, width), (name, (decayed, constrained)) in product(
        range(images), SHAPES, VARIANTS.items()
    ):
        key = {"depth": depth, "width": width, "image": image, "run": name}
        if rows.get(*key.values()) is None:
            start, (network, forms) = (
                deepz_steps(rows, depth, width, image, decayed),
                subjects(depth, width, decayed),
            )
            with nullcontext() if constrained else patch.object(domain, "_constrain", no_constraints):
                result = attempt(network, forms[image], start + 1, "surgeon")
            rows.add(key | {"steps": start, "next": result.verdict.value, "fixes": result.fixes})
        yield rows.get(*key.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=2, help="for each network's radii")
    parser.add_argument("--ablated", type=int, default=2, help="images for each network in the ablation")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the radii, as SVG or PNG")
    arguments = parser.parse_args()
    limit_threads()
    rows = Rows(RESULTS / "radii.jsonl", ("depth", "width", "image", "run"))
    if ablated := list(ablation(rows, arguments.ablated)):
        print_ablation(ablated)
    if found := list(radii(rows, arguments.images)):
        print_radii(found)
        if arguments.plot:
            plot(found, arguments.plot)


if __name__ == "__main__":
    main()
