"""The names of layers, neurons, branches, steps and authors, and the signs of statuses."""

import math
from typing import NamedTuple

import numpy as np

from ..engine.diagnosis.critical import Safety
from ..engine.domains.subproblem import Side
from ..engine.forms.robustness import Robustness, robustness_of
from ..engine.graph.network import STAND_IN, Layout, Network, Neuron
from ..engine.ops import Convolution, Rectifier
from ..engine.proofs.fixes import Fix, Tighten
from ..engine.proofs.settings import Author
from ..engine.proofs.snapshot import Status
from ..engine.specs.problem import Problem
from .images import image_format
from .numbers import precise, subscript

SAFETY_MARKS = {
    Safety.PROVED: ("✓", "proved"),
    Safety.LIKELY: ("~", "likely"),
    Safety.UNSAFE: ("✕", "unsafe"),
}
"""The sign of each, and the name of its style."""
STATUS_SIGNS = {Status.OPEN: "○", Status.PROVED: "✓", Status.EMPTY: "∅", Status.REFUTED: "✕"}
_LOWERED = {
    "MaxPool": "max",
    "GlobalMaxPool": "max",
    "Max": "max",
    "Min": "min",
    "Clip": "clip",
    "Abs": "abs",
    STAND_IN: "clip",
}


def abstraction(layer: int) -> str:
    return f"a{subscript(layer)}"


def short_name(name: str) -> str:
    """A user's domain or strategy, `file.py:Name`, without its file."""
    return name.rpartition(":")[2]


def author_name(author: Author) -> str:
    if author.by_hand:
        return "hand"
    settings = [f"k = {author.k}"] * (author.k > 1) + [f"β = {author.beta}"] * (author.beta > 0)
    return author.name + (f" ({', '.join(settings)})" if settings and author.name == "surgeon" else "")


def channels_of(network: Network, layer: int) -> np.ndarray | None:
    """Each neuron's position, arranged [channels, height, width], if the layer is made of feature maps.

    Inside a max pooling, the comparisons that are made side by side in a window lie one below the other.
    """
    shape, layout = network.shape(layer), network.layout(layer)
    if layout is Layout.UNKNOWN or len(shape) not in (3, 4):
        return None
    positions = np.arange(network.size(layer)).reshape(shape)
    positions = np.moveaxis(positions, -1 if layout is Layout.CHANNELS_LAST else 1, 0)
    return positions.reshape(len(positions), -1, positions.shape[-1]) if positions[0, 0].size > 1 else None


class Subject(NamedTuple):
    """What is known of a problem from outside it: its outputs' names, and its input set in words."""

    outputs: tuple[str, ...]
    inputs: str
    pictorial: bool


class Names:
    """Inputs are x₀, hidden neurons x₁,₀ and outputs y₀. A neuron of a feature map is x₁[c2,0,5]."""

    def __init__(
        self, problem: Problem, form: Robustness | None = None, subject: Subject | None = None
    ) -> None:
        self._problem, self._network, box = problem, problem.network, problem.property.regions[0]
        self.form, self.subject = form, subject
        self.image = None if subject and not subject.pictorial else image_format(problem, form)
        self.centre = form.centre_input(self._network) if form else (box.lower / 2 + box.upper / 2).numpy()
        self.predicted = form.predicted(self._network) if form else None
        self._classes = form.class_names if form else subject.outputs if subject else ()
        self._channels = [channels_of(self._network, layer) for layer in range(self._network.depth + 1)]
        if self.image:
            self._channels[0] = self.image.positions

    @staticmethod
    def of(problem: Problem) -> "Names":
        """With the class names and the normalisation that the property's file may carry."""
        return Names(problem, robustness_of(problem))

    def channels(self, layer: int) -> np.ndarray | None:
        return self._channels[layer]

    def neuron(self, neuron: Neuron) -> str:
        layer, position = neuron
        if layer == 0 and self.image:
            channel, row, column = np.argwhere(self.image.positions == position)[0]
            return f"px[{f'c{channel},' * (len(self.image.positions) > 1)}{row},{column}]"
        place = None if self._channels[layer] is None else self._network.place(neuron)
        if place and layer != self._network.depth:
            where = ",".join(map(str, place.position))
            return f"x{subscript(layer)}[c{place.channel},{where}]{f'#{place.copy}' * (place.copy > 0)}"
        if layer == self._network.depth:
            return f"y{subscript(position)}"
        return f"x{subscript(layer, position)}" if layer else f"x{subscript(position)}"

    def output(self, position: int) -> str:
        return self._classes[position] if self._classes else f"y{subscript(position)}"

    def label(self, position: int) -> str:
        """An output, as a class."""
        return self._classes[position] if self._classes else f"class {position}"

    def term(self, side: Side) -> str:
        neuron, at, above = side
        return f"{self.neuron(neuron)} {'≥' if above else '≤'} {self.split_point(neuron, at)}"

    def split_point(self, neuron: Neuron, at: float) -> str:
        """An input's has the digits that tell it from the neighbouring cuts."""
        if neuron.layer:
            return f"{at + 0.0:.4g}".replace("-", "−")
        box = self._problem.property.regions[0]
        lower, upper = float(box.lower[neuron.position]), float(box.upper[neuron.position])
        return precise(at, _spacing(at - lower, upper - lower))

    def branch(self, fix: Fix, branch: int) -> str:
        return "tightened" if isinstance(fix, Tighten) else ", ".join(map(self.term, fix.sides(branch)))

    def short_branch(self, fix: Fix, branch: int) -> str:
        """The branches of a split of several neurons are told apart by their sides alone."""
        if len(fix.splits) > 1:
            words = ("low", "high") if any(split.at for split in fix.splits) else ("off", "on")
            return ", ".join(words[side.above] for side in fix.sides(branch))
        return self.branch(fix, branch)

    def fix(self, fix: Fix) -> str:
        """As an order: "Split x₁,₀ at 0"."""
        if isinstance(fix, Tighten):
            return "Tighten"
        if len(fix.splits) > 1:
            return (
                f"Split {len(fix.splits)} neurons{'' if any(split.at for split in fix.splits) else ' at 0'}"
            )
        (neuron,), (split,) = fix.neurons, fix.splits
        if fix.kind == "bisect":
            return f"Bisect {self.neuron(neuron)}"
        return f"Split {self.neuron(neuron)} at {self.split_point(neuron, split.at)}"

    def step(self, index: int) -> str:
        """A ReLU that only stands for part of another operator goes by that one's name."""
        step = self._network.steps[index]
        if step.activation:
            operator = self._network.nodes[step.tensors[0] - 1].operator
            return _LOWERED.get(
                operator if isinstance(step.activation, Rectifier) else "", step.activation.name
            )
        kinds = {type(self._network.nodes[tensor - 1].operation) for tensor in step.tensors}
        return "conv" if Convolution in kinds else "affine"

    def place(self, layer: int) -> str:
        """Where a layer is: "the input box", "after ReLU 2"."""
        if layer == 0:
            return "the input box"
        if layer == self._network.depth:
            return "the outputs"
        kind = self.step(layer - 1)
        ordinal = sum(self.step(index) == kind for index in range(layer))
        return f"after {kind} {ordinal}"


def _spacing(offset: float, width: float) -> float:
    """The width of the range that repeated halving cuts at this offset, or `width` if there is none."""
    for halvings in range(1, 25):
        if width > 0 and abs(math.remainder(offset, width / 2**halvings)) < 1e-11 * width:
            return math.ldexp(width, 1 - halvings)
    return width
