"""One point of an abstraction, chosen by hand and run to the outputs of a network of two inputs."""

from dataclasses import dataclass

import numpy as np
import torch

from ..diagnosis.projection.axes import Axes, Kind
from ..diagnosis.projection.neuron import NeuronPicture, neuron_picture
from ..diagnosis.projection.pictures import overview
from ..domains.forms import Array
from ..domains.points import Runner
from ..domains.subproblem import SubProblem
from ..errors import InputError
from ..graph.network import Neuron
from ..proofs.bound_cache import BoundCache
from ..proofs.settings import Search
from ..specs.problem import Problem

MOST_LOOSE = 2
_MOST_NEURONS = 64
_ROOT = SubProblem(0)


@dataclass(frozen=True, eq=False)
class Execution:
    values: tuple[Array, ...]
    """In each layer."""
    margin: float
    violates: bool


class WitnessSketch:
    """A point of a_layer: an input, and one noise symbol for each unstable neuron before that layer."""

    def __init__(self, problem: Problem, layer: int) -> None:
        network, region = problem.network, problem.property.regions[0]
        sizes = network.size(0), network.size(network.depth)
        if sizes != (2, 2) or network.widest > _MOST_NEURONS or not (region.lower < region.upper).all():
            raise InputError(
                f"a witness is moved by hand in a network of 2 inputs that vary, 2 outputs and at most "
                f"{_MOST_NEURONS} neurons a layer, but this has {sizes[0]} inputs and {sizes[1]} outputs"
            )
        if layer > network.depth:
            raise InputError(f"there is no abstraction {layer}: the last is {network.depth}")
        cache = BoundCache(problem, Search())
        state, bounds = cache.abstractions(_ROOT), [bound.value for bound in cache.bounds(_ROOT)]
        condition, self.bound = int(np.argmin(bounds)), min(bounds)
        neurons = [
            Neuron(read, position)
            for read, relaxation in state.relaxations.items()
            for position in relaxation.relaxed.tolist()
            if read < layer
        ]
        if len(neurons) > MOST_LOOSE:
            raise InputError(
                f"abstraction {layer} comes after {len(neurons)} unstable neurons: "
                f"expected at most {MOST_LOOSE}"
            )
        if not all(network.activations[neuron.layer].elementwise for neuron in neurons):
            raise InputError(
                f"abstraction {layer} comes after a product: expected only functions of one neuron"
            )
        pictures = (neuron_picture(cache, _ROOT, condition, neuron, None) for neuron in neurons)
        self.loose: tuple[NeuronPicture, ...] = tuple(filter(None, pictures))
        ends = [Axes(end, Kind.NEURONS, (0, 1)) for end in (0, network.depth)]
        self.inputs, self.outputs = overview(cache, _ROOT, condition, ends)
        self.problem, self.layer, self.goal = problem, layer, region.conditions[condition]
        self._state, self._runner = state, Runner(state)

    @property
    def symbols(self) -> int:
        return 2 + len(self.loose)

    def run(self, symbols: Array) -> Execution:
        tensors = self._runner.run(torch.from_numpy(symbols)[None], torch.tensor([self.layer]))
        values = tuple(tensors[tensor][0].numpy() for tensor in self.problem.network.tensors)
        return Execution(values, float(self.goal.margin(tensors[-1])), bool(self.goal.violated(tensors[-1])))

    def with_input(self, symbols: Array, point: Array) -> Array:
        """The symbols, with the input as near to `point` as the box allows."""
        state = self._state
        return np.append(((point - state.centre.numpy()) / state.radius.numpy()).clip(-1, 1), symbols[2:])

    def with_output(self, symbols: Array, loose: int, output: float) -> Array:
        """The symbols, with one neuron's output as near to `output` as its parallelogram allows."""
        picture, moved = self.loose[loose], symbols.copy()
        read = self.run(symbols).values[picture.neuron.layer][picture.neuron.position]
        moved[2 + loose] = np.clip((output - picture.slope * read - picture.offset) / picture.noise, -1, 1)
        return moved
