"""A network as the fewest *stages* that `sparse` can run: a sum of linear terms, then at most one activation.

Rearrangements, scalings and sums are folded into the terms, so a residual block is two stages and a 2 × 2 max
pooling three. Biases are left out, since the stages carry differences from one reference execution.

A stage's neurons are grouped into *sites* of equally many channels. An image has a site for each pixel, and a
dense layer is one site.
"""

from collections import Counter
from math import prod
from typing import NamedTuple

import numpy as np

from ..domains.forms import Array, Indices
from ..graph.network import Network, Node
from ..ops import Activation, Concatenate, Convolution, Dense, Scale, Select, Sparse, Sum

_MOST_TERMS = 16


class Copy(NamedTuple):
    """y_j = weight_j·x[origins_j] for the result x of the stage `source`, or 0 where the origin is -1."""

    source: int
    origins: Indices
    weight: Array


class Mix(NamedTuple):
    """A weighted operation on the result of the stage `source`, each channel times its `weight`."""

    source: int
    operation: Convolution | Dense | Sparse
    weight: Array


Term = Copy | Mix


class Stage(NamedTuple):
    """Its terms add up to the network's tensor `tensor`. Stage 0 is the input, and has none."""

    tensor: int
    terms: tuple[Term, ...]
    activation: Activation | None
    order: Indices
    """[sites, channels]: each neuron's place in the flat tensor."""


def as_stages(network: Network) -> list[Stage] | None:
    """The last is the output. None for a user's own operator, or if weights underflow."""
    folder = _Folder(network)
    try:
        with np.errstate(all="raise"):
            if not all(folder.add(node) for node in network.nodes):
                return None
    except FloatingPointError:
        return None
    return folder.stages[: folder.stored(len(network.nodes)) + 1]


def _by_channel(size: int, channels: int) -> Indices:
    return np.arange(size).reshape(channels, -1).T


class _Folder:
    """Holds each tensor as terms, until something needs it whole."""

    def __init__(self, network: Network) -> None:
        self._readers = Counter(source for node in network.nodes for source in node.inputs)
        self._sizes = [network.size(0), *(prod(node.shape) for node in network.nodes)]
        self.stages = [Stage(0, (), None, _by_channel(network.size(0), 1))]
        self._terms = [self._newest()]

    def add(self, node: Node) -> bool:
        """Take in the next node, if it is of a known kind."""
        operation, first, tensor = node.operation, node.inputs[0], len(self._terms)
        terms: tuple[Term, ...]
        match operation:
            case Activation():
                terms = self._append(first, operation)
            case Dense():
                terms = (Mix(self.stored(first), operation, np.ones(self._sizes[tensor])),)
            case Sparse():
                terms = (Mix(self.stored(first, self._sizes[first]), operation, np.ones(1)),)
            case Convolution():
                source = self.stored(first, prod(operation.input_shape[1:]))
                terms = (Mix(source, operation, np.ones(len(operation.weight))),)
            case Scale():
                terms = self._scaled(first, operation.weight.numpy())
            case Select():
                terms = self._moved(first, operation.index.numpy())
            case Concatenate():
                spans = zip(node.inputs, np.cumsum(operation.sizes), operation.sizes, strict=True)
                places = np.arange(self._sizes[tensor])
                terms = tuple(
                    term
                    for source, end, size in spans
                    for term in self._moved(source, np.where(places < end, places - end + size, -1))
                )
            case Sum():
                if (
                    len({len(t.weight) for k in node.inputs for t in self._terms[k] if isinstance(t, Mix)})
                    > 1
                ):
                    for source in node.inputs:
                        self.stored(source)
                terms = tuple(term for source in node.inputs for term in self._terms[source])
            case _:
                return False
        self._terms.append(terms)
        if len(terms) > _MOST_TERMS or (self._readers[tensor] > 1 and self._mixes(tensor)):
            self.stored(tensor)
        return True

    def stored(self, tensor: int, pixels: int = 1) -> int:
        """The stage whose result is the tensor, but for a bias. No site of it straddles two of `pixels`."""
        match self._terms[tensor]:
            case (Copy(source, index, weight),) if (
                np.array_equal(index, np.arange(self.stages[source].order.size))
                and (weight == 1).all()
                and not np.ptp(self.stages[source].order % pixels, axis=1).any()
            ):
                return source
        self._terms[tensor] = self._append(tensor, None)
        if np.ptp(self.stages[-1].order % pixels, axis=1).any():
            size = self._sizes[tensor]
            self.stages.append(Stage(tensor, self._newest(), None, _by_channel(size, size // pixels)))
            self._terms[tensor] = self._newest()
        return len(self.stages) - 1

    def _append(self, tensor: int, activation: Activation | None) -> tuple[Term, ...]:
        terms = self._terms[tensor]
        self.stages.append(Stage(tensor, terms, activation, self._order(terms, self._sizes[tensor])))
        return self._newest()

    def _newest(self) -> tuple[Term, ...]:
        size = self.stages[-1].order.size
        return (Copy(len(self.stages) - 1, np.arange(size), np.ones(size)),)

    def _mixes(self, tensor: int) -> list[Mix]:
        return [term for term in self._terms[tensor] if isinstance(term, Mix)]

    def _scaled(self, tensor: int, factors: Array) -> tuple[Term, ...]:
        if any(np.ptp(factors.reshape(len(mix.weight), -1), axis=1).any() for mix in self._mixes(tensor)):
            self.stored(tensor)
        return tuple(
            term._replace(weight=term.weight * factors[:: len(factors) // len(term.weight)])
            for term in self._terms[tensor]
        )

    def _moved(self, tensor: int, index: Indices) -> tuple[Term, ...]:
        """The terms of tensor[index], with 0 for a negative index."""
        if self._mixes(tensor):
            self.stored(tensor)
        known = index.clip(min=0)
        moved = (
            Copy(term.source, np.where(index < 0, -1, term.origins[known]), term.weight[known])
            for term in self._terms[tensor]
            if isinstance(term, Copy)
        )
        return tuple(term for term in moved if (term.origins >= 0).any())

    def _order(self, terms: tuple[Term, ...], size: int) -> Indices:
        """That of a weighted operation, or else one in which whole sites are copied, if there is one."""
        channels = np.zeros(size, dtype=np.intp)
        for term in terms:
            if isinstance(term, Mix):
                return _by_channel(size, len(term.weight))
            sites, width = (order := self.stages[term.source].order).shape
            channels = np.where(term.origins < 0, channels, np.argsort(order.ravel())[term.origins] % width)
        if np.ptp(counts := np.bincount(channels)):
            return _by_channel(size, 1 if size % sites else size // sites)
        return np.argsort(channels, kind="stable").reshape(len(counts), -1).T
