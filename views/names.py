"""The names of layers, neurons, branches, steps and authors, and the signs of statuses."""

import copy
import math
import re
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..engine.diagnosis.critical import Safety
from ..engine.domains.subproblem import Side
from ..engine.formats.onnx.final_label import label_output
from ..engine.forms.robustness import Robustness, robustness_of
from ..engine.forms.saved import form_claim
from ..engine.graph.blocks import OPERATOR_KINDS, Block, BlockKind, find_blocks, first_node
from ..engine.graph.network import STAND_IN, Layout, Network, Neuron
from ..engine.ops import Convolution, Product, Rectifier
from ..engine.proofs.fixes import Fix, Tighten
from ..engine.proofs.settings import Author
from ..engine.proofs.snapshot import Status
from ..engine.specs.problem import Problem
from ..engine.specs.terms import Kind
from ..engine.specs.wiring import NODE_NAME, needed
from .images import image_format
from .numbers import listed, precise, subscript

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
_WINDOWED = "Conv|Pool|^$"
"""Other operators also become a convolution, where they apply one matrix to many tokens."""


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
        self.predicted = form.predicted(problem.networks[0]) if form else None
        self._classes = form.class_names if form else subject.outputs if subject else ()
        self._channels = [channels_of(self._network, layer) for layer in range(self._network.depth + 1)]
        if self.image:
            self._channels[0] = self.image.positions
        parts = problem.property.composition.parts if problem.property.composition else ()
        self._joined = [part.name for part in parts] if len(parts) > 1 else []
        self._inputs = self._dotted(problem.property.input_names)
        self._outputs = self._dotted(problem.property.output_names)
        self.blocks = find_blocks(self._network, self._joined)
        self._blocks = {step: block for block in self.blocks for step in block.steps}

    @staticmethod
    def of(problem: Problem) -> "Names":
        """With the class names and the normalisation that the property's file may carry."""
        return Names(problem, robustness_of(problem))

    def _dotted(self, names: tuple[str, ...]) -> tuple[str, ...]:
        """In a formula, "f: y₀" would fall apart. So it becomes "f.y₀"."""
        return tuple(name.replace(": ", ".") for name in names) if self._joined else names

    @cached_property
    def given(self) -> "Names":
        """For the property as it was given, which may have a label where the problem has scores."""
        given, names = self._problem.property.given, copy.copy(self)
        restated = given is not self._problem.property and not self._joined
        names._outputs = self._dotted(given.output_names)
        if label := label_output(self._problem.networks[0]) if restated else None:
            plain = names._outputs or [f"y{subscript(k)}" for k in range(given.outputs)]
            names._outputs = tuple("label" if k == label.position else name for k, name in enumerate(plain))
            names._classes = ()
        return names

    @cached_property
    def form_claim(self) -> str | None:
        return form_claim(self._problem)

    @cached_property
    def on_inputs(self) -> list[int]:
        """The outputs that are terms of the inputs alone, counted back from the end."""
        if (composition := self._problem.property.composition) is None:
            return []
        return [
            place
            for place, extra in enumerate(composition.extras, start=-len(composition.extras))
            if all(each.kind is not Kind.OUTPUT for each in needed(composition.terms, [extra]))
        ]

    @property
    def extras(self) -> int:
        """How many of the outputs, at the end, are terms of the property."""
        return len(composition.extras) if (composition := self._problem.property.composition) else 0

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
            return self._outputs[position] if self._outputs else f"y{subscript(position)}"
        if layer:
            return f"x{subscript(layer, position)}"
        return self._inputs[position] if self._inputs else f"x{subscript(position)}"

    def output(self, position: int) -> str:
        if position < len(self._classes):
            return self._classes[position]
        return self._outputs[position] if self._outputs else f"y{subscript(position)}"

    def label(self, position: int) -> str:
        """An output, as a class."""
        name = self.output(position)
        return f"class {position}" if name == f"y{subscript(position)}" else name

    def term(self, side: Side) -> str:
        neuron, at, above = side
        return f"{self.neuron(neuron)} {'≥' if above else '≤'} {self.split_point(neuron, at)}"

    def split_point(self, neuron: Neuron, at: float) -> str:
        """An input's has the digits that tell it from the neighbouring cuts."""
        if neuron.layer:
            return f"{at + 0.0:.{min(len(f'{abs(at):.0f}'), 6) + 3}g}".replace("-", "−")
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
            operator = first_node(self._network, index).operator
            return _LOWERED.get(
                operator if isinstance(step.activation, Rectifier) else "", step.activation.name
            )
        nodes = (self._network.nodes[tensor - 1] for tensor in step.tensors)
        conv = any(isinstance(n.operation, Convolution) and re.search(_WINDOWED, n.operator) for n in nodes)
        return "conv" if conv else "affine"

    def of_property(self, index: int) -> bool:
        """Whether an activation computes a term of the property, and so is in no file's network."""
        return bool(self.extras) and first_node(self._network, index).name == NODE_NAME

    @cached_property
    def remarks(self) -> list[str]:
        """Sentences on what the graph has that the user's networks do not."""
        remarks = []
        if self._joined and len(self._problem.networks) == 1:
            remarks.append(f"{listed(self._joined)} are the same network, each on its own input.")
        if own := [layer for layer in self._network.activations if self.of_property(layer)]:
            steps = listed((f"the {self.step(layer)} on {abstraction(layer)}" for layer in own), 2)
            remarks.append(f"The property's own terms add {steps} to the graph.")
        return remarks

    def block_of(self, step: int) -> Block | None:
        return self._blocks.get(step)

    def block(self, block: Block) -> str:
        """Such as "attention 2" or "LSTM step 3". The only one of its kind has no number."""
        if (node := first_node(self._network, block.steps[-1])).time_step:
            return f"{node.operator} step {block.number}"
        if block.kind is BlockKind.NETWORK:
            return f"network {self._joined[block.number - 1]}"
        several = sum(each.kind is block.kind for each in self.blocks) > 1
        return f"{block.kind} {block.number}" if several else block.kind.value

    def step_in_block(self, index: int) -> str:
        """Such as "ReLU", or "Exp in the softmax of attention 2"."""
        if (block := self.block_of(index)) is None:
            return self.step(index)
        part = OPERATOR_KINDS.get(first_node(self._network, index).operator, block.kind)
        within = "" if part is block.kind else f"the {part} of "
        return f"{self.step(index)} in {within}{self._the(block)}"

    def _the(self, block: Block) -> str:
        return f"the {name}" if (name := self.block(block)) == block.kind else name

    def kind(self, index: int) -> str:
        """The kind of operator that an activation belongs to: "softmax", "products", "ReLU"."""
        if whole := OPERATOR_KINDS.get(first_node(self._network, index).operator):
            return whole.value
        if (block := self.block_of(index)) and block.kind is BlockKind.LAYER_NORM:
            return block.kind.value
        return "products" if isinstance(self._network.activations[index], Product) else self.step(index)

    def place(self, layer: int) -> str:
        """Where a layer is: "the input box", "after ReLU 2", "in attention 1"."""
        if layer == 0:
            return "the input box"
        if layer == self._network.depth:
            return "the outputs"
        block, kind = self.block_of(layer - 1), self.step(layer - 1)
        if block and block.kind is BlockKind.NETWORK:
            ordinal = sum(self.step(index) == kind for index in range(block.steps.start, layer))
            return f"after {kind} {ordinal} of {self._joined[block.number - 1]}"
        if block:
            return f"{'in' if layer in block.inside else 'after'} {self._the(block)}"
        ordinal = sum(self.step(index) == kind and index not in self._blocks for index in range(layer))
        return f"after {kind} {ordinal}"


def _spacing(offset: float, width: float) -> float:
    """The width of the range that repeated halving cuts at this offset, or `width` if there is none."""
    for halvings in range(1, 25):
        if width > 0 and abs(math.remainder(offset, width / 2**halvings)) < 1e-11 * width:
            return math.ldexp(width, 1 - halvings)
    return width
