"""The terms of a product, and which of a factor's costs the bound most."""

from typing import NamedTuple

import numpy as np
import torch

from ..domains.abstractions import Abstractions
from ..domains.bounds import Bound
from ..graph.network import Neuron
from ..ops import Product


class Term(NamedTuple):
    """factor · partner, which is `result` or one of its summands."""

    factor: Neuron
    partner: Neuron
    result: Neuron


def costliest_term(state: Abstractions, bound: Bound, neuron: Neuron) -> Term | None:
    """Of the terms that a factor is in, the one that costs the bound most. None if it is no factor."""
    layer, position = neuron
    if not isinstance(product := state.network.activations.get(layer), Product):
        return None
    relaxation, (partners, results) = state.relaxations[layer], product.partners(position)
    width, blames = relaxation.upper - relaxation.lower, torch.zeros_like(relaxation.parallelogram.noise)
    blames[relaxation.noisy] = torch.from_numpy(np.abs(bound.generators[relaxation.symbols]))
    costs = ((blames / product(width))[results] * width[partners]).nan_to_num(0)
    best = int((costs if costs.any() else width[partners]).argmax())
    partner, result = Neuron(layer, int(partners[best])), Neuron(layer + 1, int(results[best]))
    return Term(neuron, partner, result)
