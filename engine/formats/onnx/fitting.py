"""Checks an ONNX network against a property, and removes the nodes that cannot change its verdict."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import torch
from torch import Tensor

from ...graph.intervals import propagate
from ...graph.network import Network
from ...specs.problem import Problem
from ...specs.property import Property, class_wins
from .builder import Clipping
from .comparison import compare_tensors
from .final_activation import without_final_activation
from .final_label import without_labels
from .final_softmax import without_final_softmax
from .graph import Graph, OnnxNetwork
from .twins import merge_twins

_PROBED_BOXES = 3


def fitted(problem: Problem, keep_activation: bool = False, keep_outputs: bool = False) -> Problem:
    """An equivalent problem without inactive clippings, final label or activation, or duplicate neurons.

    Its network's `notes` list them. With `keep_activation`, a final activation stays unless it is a softmax.
    With `keep_outputs` the outputs stay the file's.
    """
    if not isinstance(problem.network, OnnxNetwork):
        return problem
    whole, given = problem.network.graph, problem.property.given
    graph, property, notes = (not keep_outputs and without_labels(whole, given)) or (whole, given, ())
    ends = cache(partial(_hull_bounds, graph, property))
    ending = None if keep_outputs else without_final_softmax(graph, property, ends)
    if not (ending or keep_activation or keep_outputs):
        ending, property = without_final_activation(graph, property, ends) or (None, property)
    reached = [
        each for each in graph.clippings if each.extreme and not _within(each, *ends()[each.source.tensor])
    ]
    inactive = _inactive_clippings(graph, property)
    changed = inactive or ending or reached or notes or problem.network is not whole.whole
    network = graph.network(inactive, ending, reached) if changed else problem.network
    if notes:
        network = replace(network, graph=whole, notes=(*notes, *network.notes))
    return replace(problem, network=merge_twins(network), property=property)


def class_scores(network: Network) -> Network:
    """The network without any final softmax, which cannot change the class that wins."""
    if not isinstance(network, OnnxNetwork):
        return network
    graph, anywhere = network.graph, np.zeros(network.size(0))
    wins = class_wins(anywhere, anywhere, 0, network.size(network.depth))
    return graph.network(ending=without_final_softmax(graph, wins, partial(_hull_bounds, graph, wins)))


def check_against_file(network: Network, property: Property) -> None:
    """Raise InputError if the tensors at points of the boxes are not the file's."""
    if not isinstance(network, OnnxNetwork):
        return
    graph = network.graph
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
