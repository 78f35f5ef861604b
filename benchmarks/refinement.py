"""The experiment of the SURGEON paper: for how many images does refinement raise DeepZ's verified radius?

For each network and image, DeepZ's largest radius is found in steps of 0.001. Each strategy then gets the
radius one step above, and up to 32 fixes. With a lower limit the paper's strategies make the same first
decisions, so the fixes of a proof answer for 8 and 16 too. No clock is involved. Rows are saved as they
finish, and the same command resumes.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import torch

from zonoscope.app.cli.threads import limit_threads
from zonoscope.engine import Options, Tactic, load_network, pose, verify
from zonoscope.engine.forms.radius import find_radii
from zonoscope.engine.forms.robustness import Preparation, Robustness
from zonoscope.engine.graph.network import Network
from zonoscope.sample_models.training.mnist import digits

from .digit_networks import DEPTHS, WIDTHS, network_file
from .refinement_report import plot, print_tables
from .rows import RESULTS, Rows

STEP, MOST_FIXES = 0.001, 32
TACTICS = {
    "surgeon": ("surgeon", 1, 0),
    **{f"β = {beta}": ("surgeon", 1, beta) for beta in (1, 2, 3)},
    "random": ("random",),
    "gradient": ("gradient",),
    "auto": ("auto",),
}


def forms(network: Network, wanted: int) -> Iterator[tuple[int, Robustness]]:
    """The first training images that the network classifies correctly."""
    images, labels = digits()
    correct = torch.nonzero(network(images[:500].double()).argmax(dim=1) == labels[:500])[:wanted, 0]
    for image in correct.tolist():
        centre = tuple(images[image].double().tolist())
        yield image, Robustness(centre, 0, int(labels[image]), Preparation(pixel_range=(0, 1)))


def measure(depth: int, width: int, wanted: int, names: list[str], rows: Rows) -> Iterator[dict]:
    """For each image, each strategy's row by its name."""
    network = load_network(network_file(depth, width))
    for image, form in forms(network, wanted):
        place = {"depth": depth, "width": width, "image": image}
        if (plain := rows.get(*place.values(), "deepz")) is None:
            radii = find_radii(network, form, Options(Tactic("deepz"), timeout=None), STEP)
            plain = rows.add(
                {**place, "strategy": "deepz", "radius": radii.deepz, "attacked": radii.attacked}
            )
        problem = pose(network, replace(form, radius=round(plain["radius"] + STEP, 9)).property(network))
        for name in names:
            if rows.get(*place.values(), name) is None:
                result = verify(problem, Options(Tactic(*TACTICS[name]), max_fixes=MOST_FIXES, timeout=None))
                found = {"verdict": result.verdict.value, "fixes": result.fixes, "seconds": result.seconds}
                rows.add({**place, "strategy": name, **found})
        yield {name: rows.get(*place.values(), name) for name in ("deepz", *TACTICS)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=10, help="for each network")
    parser.add_argument("--only", nargs="+", choices=TACTICS, default=list(TACTICS), help="run only these")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the results, as SVG or PNG")
    arguments = parser.parse_args()
    limit_threads()
    rows = Rows(RESULTS / "refinement.jsonl", ("depth", "width", "image", "strategy"))
    found = {
        (depth, width): list(measure(depth, width, arguments.images, arguments.only, rows))
        for width in WIDTHS
        for depth in DEPTHS
    }
    if all(all(image.values()) for images in found.values() for image in images):
        print_tables(found)
        if arguments.plot:
            plot(found, arguments.plot)


if __name__ == "__main__":
    main()
