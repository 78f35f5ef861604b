"""Checks an ONNX network against a property, and removes the nodes that cannot change its verdict."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import torch
from torch import Tensor

from ...errors import InputError
from ...graph.intervals import propagate
from ...graph.network import Network, Shape
from ...specs.problem import Problem
from ...specs.property import Property, class_wins
from .builder import Clipping
from .comparison import compare_tensors
from .final_activation import without_final_activation
from .final_softmax import without_final_softmax
from .graph import Graph, OnnxNetwork
from .twins import merge_twins

_PROBED_BOXES = 3


def fitted(problem: Problem, keep_activation: bool = False) -> Problem:
    """An equivalent problem without inactive clippings, final activation or duplicate neurons.

    Its network's `notes` list them. With `keep_activation`, a final activation stays unless it is a softmax.
    """
    if not isinstance(problem.network, OnnxNetwork):
        return problem
    graph, property = problem.network.graph, problem.property.given
    ends = cache(partial(_hull_bounds, graph, property))
    ending = without_final_softmax(graph, property, ends)
    if not (ending or keep_activation):
        ending, property = without_final_activation(graph, property, ends) or (None, property)
    reached = [
        each for each in graph.clippings if each.extreme and not _within(each, *ends()[each.source.tensor])
    ]
    inactive = _inactive_clippings(graph, property)
    changed = inactive or ending or reached or problem.network is not graph.whole
    network = graph.network(inactive, ending, reached) if changed else problem.network
    return replace(problem, network=merge_twins(network), property=property)


def class_scores(network: Network) -> Network:
    """The network without any final softmax, which cannot change the class that wins."""
    if not isinstance(network, OnnxNetwork):
        return network
    graph, anywhere = network.graph, np.zeros(network.size(0))
    wins = class_wins(anywhere, anywhere, 0, network.size(network.depth))
    return graph.network(ending=without_final_softmax(graph, wins, partial(_hull_bounds, graph, wins)))


def check_against_file(network: Network, property: Property) -> None:
    """Raise InputError if the declared shapes, or the tensors at points of the boxes, are not the file's."""
    if not isinstance(network, OnnxNetwork):
        return
    graph = network.graph
    if property.statement is not None:
        shapes = [port.shape for port in graph.original.ports], graph.output_shapes
        declarations = zip(("input", "output"), property.statement.tensors, shapes, strict=False)
        for kind, declared, actual in declarations:
            if len(actual) == 1 and not _same_shape(declared.shape, actual[0]):
                raise InputError(
                    f"the property declares the {kind} {declared.name} with the shape "
                    f"{list(declared.shape)}, but the network's {kind} has the shape {list(actual[0])}"
                )
    random, points = np.random.default_rng(0), []
    for region in property.regions[:: -(-len(property.regions) // _PROBED_BOXES)]:
        shares = random.random((2, property.inputs))
        shares[0] = shares[0].round()
        points.append((1 - shares) * region.lower.numpy() + shares * region.upper.numpy())
    compare_tensors(graph, np.vstack(points))


def _hull_bounds(graph: Graph, property: Property) -> list[Tensor]:
    """The IBP bounds [2, size] of every tensor, over the hull of the property's boxes."""
    boxes = torch.stack([region.outer_ends(region.lower, region.upper) for region in property.regions])
    around = torch.stack([boxes[:, 0].amin(dim=0), boxes[:, 1].amax(dim=0)])
    return propagate(graph.nodes, around, exact=any(region.has_ties for region in property.regions))


def _same_shape(declared: Shape, actual: Shape) -> bool:
    """Axes of size 1 in front, which stand for a batch, may be written or left out."""
    first, second = (np.trim_zeros(np.array(shape) - 1, "f") for shape in (declared, actual))
    return np.array_equal(first, second)


def _within(clipping: Clipping, lower: Tensor, upper: Tensor) -> bool:
    return bool((clipping.lower <= lower.numpy()).all() and (upper.numpy() <= clipping.upper).all())


def _inactive_clippings(graph: Graph, property: Property) -> list[Clipping]:
    """The clippings of the input that change no point of any box."""
    inactive, inputs = [], {0}
    for clipping in graph.clippings:
        if clipping.source.tensor in inputs and all(
            _within(clipping, region.lower, region.upper) for region in property.regions
        ):
            inactive.append(clipping)
            inputs.add(clipping.result.tensor)
    return inactive
