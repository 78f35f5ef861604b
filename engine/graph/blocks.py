"""Blocks: runs of steps that together are one thing to a person, such as attention or a time step."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import StrEnum
from itertools import groupby, pairwise
from typing import NamedTuple

from ..ops import Dense, Linear, Power, Product
from .network import STAND_IN, Network, Node


class BlockKind(StrEnum):
    ATTENTION = "attention"
    TIME_STEP = "time step"
    SOFTMAX = "softmax"
    LAYER_NORM = "layer norm"
    NETWORK = "network"


OPERATOR_KINDS = {
    "Softmax": BlockKind.SOFTMAX,
    "LogSoftmax": BlockKind.SOFTMAX,
    "LayerNormalization": BlockKind.LAYER_NORM,
}
"""The operators of a file that become several activations."""


class Block(NamedTuple):
    """It reads the layer `steps.start` and writes the layer `steps.stop`."""

    kind: BlockKind
    steps: range
    number: int
    """From 1: the time step, which of the joined networks it is, or its place among those of its kind."""

    @property
    def inside(self) -> range:
        """The layers between its steps."""
        return self.steps[1:]


def find_blocks(network: Network, joined: Sequence[str] = ()) -> tuple[Block, ...]:
    """The blocks in order. None overlap, and each has the linear step before its first activation.

    Attention is a product, the softmax of it, and the product that reads that softmax. Where several
    networks are `joined`, which puts their names before their nodes', each that has no block is one.
    """
    blocks: list[Block] = []
    for kind, first, last in sorted([*_runs(network), *_spelt_norms(network)], key=lambda run: run[1]):
        if kind is BlockKind.SOFTMAX and (ends := _attention(network, first, last)):
            kind, (first, last) = BlockKind.ATTENTION, ends
        if first == last or (blocks and first < blocks[-1].steps.stop):
            continue
        number = first_node(network, last).time_step or 1 + sum(block.kind is kind for block in blocks)
        blocks.append(Block(kind, _steps(network, first, last), number))
    if not (blocks or joined):
        return tuple(_unrolled(network))
    for number, name in enumerate(joined, start=1):
        own = [step for step in network.activations if first_node(network, step).name.startswith(f"{name}: ")]
        steps = _steps(network, own[0], own[-1]) if own else range(0)
        if len(steps) > 2 and all(set(steps).isdisjoint(block.steps) for block in blocks):
            blocks.append(Block(BlockKind.NETWORK, steps, number))
    return tuple(sorted(blocks, key=lambda block: block.steps.start))


def first_node(network: Network, step: int) -> Node:
    """The node that a step begins with, which for an activation is its only one."""
    return network.nodes[network.steps[step].tensors[0] - 1]


def _steps(network: Network, first: int, last: int) -> range:
    return range(first - (first > 0 and first - 1 not in network.activations), last + 1)


def _runs(network: Network) -> Iterator[tuple[BlockKind, int, int]]:
    """The first and last activation of each run that comes from one node of the file, or one time step."""

    def origin(step: int) -> tuple[str, str, int]:
        node = first_node(network, step)
        return node.operator, node.name, node.time_step

    steps = (step for step in network.activations if first_node(network, step).operator != STAND_IN)
    for (operator, _, time_step), run in groupby(steps, origin):
        if kind := BlockKind.TIME_STEP if time_step else OPERATOR_KINDS.get(operator):
            members = list(run)
            yield kind, members[0], members[-1]


def _unrolled(network: Network) -> list[Block]:
    """The time steps of a loop that the file spells out, as that of a controller and its dynamics.

    Each begins with the same weights, has the same activations, and reads the one before it.
    """
    steps, uses = list(network.activations), defaultdict[tuple[object, ...], list[int]](list)
    for place, step in enumerate(steps):
        if step and isinstance(dense := network.nodes[network.tensors[step] - 1].operation, Dense):
            uses[dense.weight.shape, dense.weight[:4].numpy().tobytes()].append(place)
    for starts in (places for places in uses.values() if len(places) > 1):
        rounds = [steps[start:stop] for start, stop in pairwise([*starts, 2 * starts[-1] - starts[-2]])]
        kinds = {tuple(network.activations[step].name for step in own) for own in rounds}
        chained = all(not _feeders(network, later[0]).isdisjoint(own) for own, later in pairwise(rounds))
        if len(kinds) == 1 and len(set(*kinds)) > 1 and chained:
            spans = (_steps(network, own[0], own[-1]) for own in rounds)
            return [Block(BlockKind.TIME_STEP, span, number) for number, span in enumerate(spans, start=1)]
    return []


def _attention(network: Network, first: int, last: int) -> tuple[int, int] | None:
    """The steps of the two products around the softmax from `first` to `last`, if it has them."""
    scores = [step for step in _feeders(network, first) if isinstance(network.activations[step], Product)]
    mixing = _product_reading(network, last)
    return (max(scores), mixing) if scores and mixing else None


def _spelt_norms(network: Network) -> Iterator[tuple[BlockKind, int, int]]:
    """A layer norm of plain nodes: a square, perhaps a clip, the inverse root, and a product with that."""
    for root, function in network.activations.items():
        if isinstance(function, Power) and function.exponent == -0.5:
            near = _feeders(network, root)
            near = near.union(*(_feeders(network, step) for step in near))
            squares = [step for step in near if network.activations[step].name == "Square"]
            if squares and (scaling := _product_reading(network, root)):
                yield BlockKind.LAYER_NORM, max(squares), scaling


def _product_reading(network: Network, source: int) -> int | None:
    later = (
        step for step, each in network.activations.items() if step > source and isinstance(each, Product)
    )
    return next((step for step in later if source in _feeders(network, step)), None)


def _feeders(network: Network, step: int) -> set[int]:
    """The activations whose results reach the one at `step` through linear nodes alone."""
    found, seen, pending = set[int](), {0}, [network.tensors[step]]
    while pending:
        if (tensor := pending.pop()) not in seen:
            seen.add(tensor)
            if isinstance((node := network.nodes[tensor - 1]).operation, Linear):
                pending += node.inputs
            else:
                found.add(network.layer_of[tensor] - 1)
    return found
