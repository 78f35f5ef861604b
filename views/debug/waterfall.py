"""Where the margin goes: from the zonotope's centre, less each generator's share, down to the lower bound."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

import htpy as h
import numpy as np

from ...engine.domains.abstractions import Abstractions
from ...engine.domains.bounds import Bound, blame, input_blame
from ...engine.domains.forms import Array
from ...engine.graph.network import Neuron
from ...engine.ops import Rounding
from ...engine.proofs.execution import number_type
from ..claim import on_inputs
from ..markup import Attributes, as_button, heading, note
from ..names import abstraction
from ..numbers import count, number
from .models.diagnosis import DiagnosedNode

_FEW_NEURONS = 3
_PARTS = 5
_MOST_ROWS, _COSTLIEST = 6, 4
"""Where there are more layers and blocks than the first number, all but the costliest share one row."""
Key = tuple[int, ...]
"""A row that unfolds: (layer,), (layer, channel), (BLOCK, first step) or (OTHER_LAYERS,)."""
BLOCK, OTHER_LAYERS = -1, -2
_MEANINGS = {
    "centre": "The margin at the centre of the last abstraction, which need not be a real output",
    "splits": "How the splits move that centre. They also shrink the bars below, by more than this costs.",
    "inputs": "How far the inputs' own ranges take the margin from the centre",
    "relaxed": "How far the relaxations of the neurons take it",
    "rounding": "The bound is of real numbers. Running the file in its own type takes at most this off it.",
}


@dataclass(frozen=True)
class Bar:
    """From `start`, a change of `amount`. The bars of an unfolded row are deeper, and add up to it."""

    label: str
    start: float
    amount: float
    style: str
    depth: int = 0
    action: Attributes = field(default_factory=dict)
    key: Key = ()


def bars(scene: DiagnosedNode, state: Abstractions, bound: Bound) -> Iterator[Bar]:
    yield Bar("centre", 0, bound.centre, "centre")
    level = bound.centre
    if len(state.constraints):
        yield Bar("splits", level, bound.splits, "splits")
        level += bound.splits
    inputs = input_blame(state, bound)
    yield from _layer(scene, "inputs", 0, inputs, level, "inputs", 0)
    level -= inputs.sum()

    shares = _shares(state, bound)
    if sum(len(each.relaxed) for each in state.relaxations.values()) <= _FEW_NEURONS:
        for layer, amounts in shares.items():
            for position in state.relaxations[layer].relaxed.tolist():
                neuron = Neuron(layer, position)
                name = f"{scene.names.step(layer)} {scene.names.neuron(neuron)}"
                yield Bar(name, level, -amounts[position], "relaxed", 0, as_button("select_neuron", *neuron))
                level -= amounts[position]
    else:
        yield from _layers(scene, shares, level)
    yield Bar("lower bound", 0, bound.value, "proved" if bound.value > 0 else "failed")


def _shares(state: Abstractions, bound: Bound) -> dict[int, Array]:
    """The blame of each layer that has relaxed neurons."""
    return {
        layer: blame(state, bound, layer) for layer, each in state.relaxations.items() if len(each.relaxed)
    }


def _unfoldable(
    scene: DiagnosedNode, name: str, key: Key, start: float, cost: float, style: str, depth: int
) -> Bar:
    sign = "▾" if key in scene.unfolded else "▸"
    return Bar(f"{sign} {name}", start, -cost, style, depth, as_button("unfold", *key), key)


def _layers(scene: DiagnosedNode, shares: dict[int, Array], level: float) -> Iterator[Bar]:
    """A bar for each block, and for each layer outside the blocks."""
    names = scene.names

    def cost(layers: list[int]) -> float:
        return float(sum(shares[layer].sum() for layer in layers))

    def rows(groups: list[list[int]], start: float, depth: int, folded: bool = True) -> Iterator[Bar]:
        for layers in groups:
            if folded and (block := names.block_of(layers[0])):
                key = BLOCK, block.steps.start
                yield _unfoldable(scene, names.block(block), key, start, cost(layers), "relaxed", depth)
                if key in scene.unfolded:
                    yield from rows([[layer] for layer in layers], start, depth + 1, False)
            else:
                label = f"{names.step(layers[0])} on {abstraction(layers[0])}"
                yield from _layer(scene, label, layers[0], shares[layers[0]], start, "relaxed", depth)
            start -= cost(layers)

    groups = [list(run) for _, run in groupby(shares, lambda layer: names.block_of(layer) or layer)]
    others = sorted(sorted(groups, key=cost)[:-_COSTLIEST]) if len(groups) > _MOST_ROWS else []
    shown = [layers for layers in groups if layers not in others]
    yield from rows(shown, level, 0)
    if others:
        level, name = level - sum(map(cost, shown)), count(sum(map(len, others)), "other layer")
        yield _unfoldable(scene, name, (OTHER_LAYERS,), level, sum(map(cost, others)), "relaxed", 0)
        if (OTHER_LAYERS,) in scene.unfolded:
            yield from rows(others, level, 1)


def _layer(
    scene: DiagnosedNode, label: str, layer: int, shares: Array, level: float, style: str, depth: int
) -> Iterator[Bar]:
    """A layer's bar and, if unfolded, its channels' and their neurons'."""

    def neurons(positions: np.ndarray, start: float, depth: int) -> Iterator[Bar]:
        for index, amount, at in _largest(shares[positions], start):
            if index is None:
                yield Bar("the others", at, -amount, style, depth)
            else:
                neuron = Neuron(layer, int(positions[index]))
                yield Bar(
                    scene.names.neuron(neuron), at, -amount, style, depth, as_button("select_neuron", *neuron)
                )

    yield _unfoldable(scene, label, (layer,), level, shares.sum(), style, depth)
    if (layer,) not in scene.unfolded:
        return
    channels = scene.names.channels(layer)
    if channels is None or len(channels) == 1:
        yield from neurons(np.arange(len(shares)), level, depth + 1)
        return
    for channel, amount, at in _largest(shares[channels].sum(axis=(1, 2)), level):
        if channel is None:
            yield Bar("other channels", at, -amount, style, depth + 1)
        else:
            yield _unfoldable(scene, f"channel {channel}", (layer, channel), at, amount, style, depth + 1)
            if (layer, channel) in scene.unfolded:
                yield from neurons(channels[channel].ravel(), at, depth + 2)


def keys_to(scene: DiagnosedNode, layer: int) -> frozenset[Key]:
    """The rows to unfold so that a layer's neurons are listed."""
    block = scene.names.block_of(layer)
    return frozenset({(layer,), (BLOCK, block.steps.start)} if block else {(layer,)})


def _largest(shares: Array, level: float) -> Iterator[tuple[int | None, float, float]]:
    """The index, share and starting level of the largest few, and then of the rest together."""
    order = np.argsort(-shares, kind="stable")
    for index in order[:_PARTS].tolist():
        if shares[index] > 0:
            yield index, shares[index], level
            level -= shares[index]
    if (rest := shares[order[_PARTS:]].sum()) > 0:
        yield None, rest, level


def waterfall(scene: DiagnosedNode) -> h.Node:
    state, bound = scene.state, scene.bound
    if state is None or bound is None or not math.isfinite(bound.value):
        return None
    shown = list(bars(scene, state, bound))
    costs = {layer: float(shares.sum()) for layer, shares in _shares(state, bound).items()}
    ends = [end for bar in shown for end in (bar.start, bar.start + bar.amount)]
    least, extent = min(ends), max(ends) - min(ends) or 1.0

    def row(bar: Bar) -> h.Element:
        """The rounding may be far beyond the other bars, and is cut off at the edge."""
        left = max(min(bar.start, bar.start + bar.amount) - least, 0)
        width = max(bar.start, bar.start + bar.amount) - least - left
        return h.li(bar.action, class_=f"depth-{bar.depth}")[
            h.span(".label", title=_MEANINGS.get(bar.style))[bar.label],
            h.span(".value")[number(bar.amount, 0 if bar.style in ("proved", "rounding") else extent / 10)],
            h.span(".track")[
                h.i(class_=bar.style, style=f"left:{left / extent:.1%};width:{width / extent:.1%}")
            ],
        ]

    return [
        heading("Where the margin goes"),
        _kinds(scene, costs),
        h.ul(".waterfall", style=f"--zero:{-least / extent:.1%}")[
            map(row, [*shown, *_rounding(scene, bound)])
        ],
        note(_summary(scene, shown, bound, costs)),
    ]


def _rounding(scene: DiagnosedNode, bound: Bound) -> list[Bar]:
    """It comes after the bound, which is of real arithmetic."""
    if scene.rounding is None or (dtype := number_type(scene.problem)) is None:
        return []
    return [Bar(f"{dtype.name} rounding", bound.value, -scene.rounding, "rounding")]


def _kinds(scene: DiagnosedNode, costs: dict[int, float]) -> h.Node:
    """Which kinds of operator lose the margin, where there are several."""
    by_kind = defaultdict[str, float](float)
    for layer, cost in costs.items():
        by_kind[scene.names.kind(layer)] += cost
    if len(by_kind) < 2 or not (total := sum(by_kind.values())) > 0:
        return None
    first, *rest = [
        f"{kind} {cost / total:.0%}".replace(" ", "\u00a0")
        for kind, cost in sorted(by_kind.items(), key=lambda pair: -pair[1])
        if cost >= total / 200
    ]
    return h.p(".kinds")["Lost to relaxations: ", h.b[first], [f", {each}" for each in rest], "."]


def _summary(scene: DiagnosedNode, shown: list[Bar], bound: Bound, costs: dict[int, float]) -> str:
    relaxed = [bar for bar in shown if bar.style == "relaxed" and not bar.depth]
    cost, recorded = -sum(bar.amount for bar in relaxed), scene.outcome.bounds[scene.condition]
    if scene.by_intervals:
        on_record = scene.margin(recorded)
        return f"These bars are the {scene.set_name}'s. Intervals give the bound on record, {on_record}."
    if recorded - bound.value > 1e-3 * abs(recorded):
        reason = "that is the file's claim" if scene.unchecked else "a parent's bound holds here too"
        return f"The bound on record is higher, {scene.margin(recorded)}: {reason}."
    if (
        scene.sub.tightenings
        and bound.value - recorded > 1e-2 * abs(recorded) + 1e-6 * cost
        and not scene.proved
    ):
        return f"The bound on record is lower, {scene.margin(recorded)}: its slopes were tuned less well."
    if cost <= 1e-9 * max(abs(bar.amount) for bar in shown):
        if relaxed and scene.sub.splits and bound.value <= 0:
            return "Here the bound rests on a split, so this sum does not show what the relaxations cost."
        return "No relaxation costs anything here."
    if scene.counterexample:
        if any(isinstance(each, Rounding) for each in scene.network.activations.values()):
            return (
                f"The relaxations and roundings cost {number(cost)}, and the file itself fails on an input."
            )
        what = "an input of the enclosure" if scene.names.subject else "a real input"
        return f"The relaxations cost {number(cost)}, but {what} fails even without them."
    if bound.value > 0:
        return f"The relaxations cost {number(cost)}, and there is margin to spare."
    if on_inputs(scene.names, scene.goal)[bound.best_row]:
        return (
            "This bound leans on a constraint on the inputs, which hides some of what the relaxations cost."
        )
    words = f"The orange {number(cost)} is approximation, which fixes shrink. They move the centre too."
    cause = scene.diagnosis.root_cause if scene.diagnosis else None
    if cause is not None and max(costs, key=costs.__getitem__) > cause:
        words += " Later layers cost more than the root cause, as its error widens their ranges."
    return words
