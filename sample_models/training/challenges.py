"""The shipped challenges: `python -m zonoscope.sample_models.training.challenges FOLDER`.

Most networks are drawn at random, in halves from -2 to 2. Their seeds were picked for what the challenge
teaches, and output 0 is then raised until it only just wins, or only just loses somewhere.
"""

import argparse
import random
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...engine.challenges import challenge_bytes
from ...engine.challenges.moves import USUAL_MOVES, Move, Moves
from ...engine.challenges.reading import SUFFIX, layered_network
from ...engine.domains.forms import Array
from ...engine.formats.onnx.writer import Affine
from ...engine.forms.ranges import ranges_problem
from ...engine.specs.problem import Problem

_SPLITS = frozenset({Move.SPLIT})


class Recipe(NamedTuple):
    """Output 0 must be the highest, by `lead`, wherever every input is between -1 and 1."""

    title: str
    summary: str
    moral: str
    layers: list[Affine]
    moves: Moves = USUAL_MOVES
    lead: float = 0

    def problem(self) -> Problem:
        network = layered_network(self.layers)
        must = "\n".join(f"y0 > y{k} + {self.lead}" for k in range(1, network.size(network.depth)))
        return ranges_problem(network, [(-1, 1)] * network.size(0), must, self.title)


def _drawn(seed: int, sizes: list[int], lift: float) -> list[Affine]:
    source = random.Random(seed)  # Its `random` gives the same numbers in every version of Python.

    def halves(*shape: int) -> Array:
        return np.reshape([int(source.random() * 9) / 2 - 2 for _ in range(np.prod(shape))], shape)

    *hidden, last = (Affine(halves(after, before), halves(after)) for before, after in pairwise(sizes))
    return [*hidden, Affine(last.weight, last.bias + lift * np.eye(sizes[-1])[0])]


RECIPES = {
    "1-first-cut": Recipe(
        "First cut",
        "A greenhouse's controller never overheats the tomatoes, but the verifier has its doubts. "
        "One split is enough, though not just any.",
        "A split makes one ReLU exact on both sides. It pays where that ReLU's parallelogram costs the "
        "margin most.",
        _drawn(15, [2, 3, 2], 3),
        _SPLITS,
    ),
    "2-six-small-leaks": Recipe(
        "Six small leaks",
        "This boat stays afloat, though its proof takes on water through six ReLUs at once. "
        "Plugging one at a time is slow work.",
        "One bisection narrows the range of every neuron at once. With few inputs and the blame spread thin, "
        "that beats any split.",
        [
            Affine(
                [[1.5, 0.5], [-1.5, 1.0], [1.5, -1.0], [-2.0, -1.0], [2.0, -0.5], [-2.0, 0.5]],
                [-1, -1.5, -1.5, -1, -2, -2],
            ),
            Affine([[2, 2, 2, 2, 1.5, 2], [-0.5, 0.5, 0.5, 0, -1, -1]], [3, 0]),
        ],
    ),
    "3-the-pothole": Recipe(
        "The pothole",
        "The inspector drove to the middle of the square and to all four corners, and found it smooth. "
        "The cyclists know better.",
        "Tests that pass prove nothing: only about one input in a hundred fails here. Between its kinks a "
        "ReLU network is linear, so its worst inputs lie where kinks meet each other or the box's edge.",
        _drawn(862, [2, 5, 2], 2.25),
        lead=1,
    ),
    "4-second-opinion": Recipe(
        "A second opinion",
        "The surgeon proposes four operations on this network, and is sure of every one. "
        "You suspect that two would do.",
        "surgeon ranks by influence, one fix at a time, and needs four. A ranking is a guess: the bounds "
        "after the fix are the facts.",
        _drawn(20, [2, 3, 3, 2], 2),
        _SPLITS,
    ),
    "5-two-rivals": Recipe(
        "Two rivals",
        "The champion has to beat two rivals, on every kind of day. "
        "A cut that settles one match may leave the other open.",
        "A branch closes only when all of its conditions are proved. What one fix proves holds in every "
        "branch below it, so the order of the fixes matters.",
        _drawn(33, [3, 3, 3, 3], -2),
    ),
    "6-needle": Recipe(
        "Needle in a haystack",
        "A drone has passed hundreds of test flights. In one sliver of wind, height and load, "
        "it turns the wrong way.",
        "A verifier is also a way to search. Each closed branch is a place where you need not look, and the "
        "tighter a bound, the better it points to the worst input.",
        _drawn(1824, [3, 5, 4, 2], -1.75),
    ),
    "7-closing-night": Recipe(
        "Closing night",
        "Eight undecided ReLUs stand between you and the curtain, and the surgeon is slow tonight. "
        "Use all that you have learnt.",
        "surgeon needs eight fixes here, and gradient seven. A good first fix helps every branch below it, "
        "which is why verifiers spend so much on choosing it.",
        _drawn(7, [3, 4, 4, 2], 6.5),
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}.challenges", description=__doc__)
    parser.add_argument("folder", type=Path, help="sample_models/course/challenges in a checkout")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for name, each in RECIPES.items():
        data = challenge_bytes(each.problem(), each.title, each.summary, moves=each.moves, moral=each.moral)
        (folder / f"{name}{SUFFIX}").write_bytes(data)


if __name__ == "__main__":
    main()
