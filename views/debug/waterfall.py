"""Where the margin goes: from the zonotope's centre, less each generator's share, down to the lower bound."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import htpy as h
import numpy as np

from ...engine.domains.abstractions import Abstractions
from ...engine.domains.bounds import Bound, blame, input_blame
from ...engine.domains.forms import Array
from ...engine.graph.network import Neuron
from ...engine.ops import Rounding
from ..markup import Attributes, as_button, heading, note
from ..names import abstraction
from ..numbers import number
from .models.diagnosis import DiagnosedNode

_FEW_NEURONS = 3
_PARTS = 5
_MEANINGS = {
    "centre": "The margin at the centre of the last abstraction, which need not be a real output",
    "splits": "How the splits move that centre. They also shrink the bars below, by more than this costs.",
    "inputs": "How far the inputs' own ranges take the margin from the centre",
    "relaxed": "How far the relaxations of the neurons take it",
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
    layer: int = 0


def bars(scene: DiagnosedNode, state: Abstractions, bound: Bound) -> Iterator[Bar]:
    yield Bar("centre", 0, bound.centre, "centre")
    level = bound.centre
    if len(state.constraints):
        yield Bar("splits", level, bound.splits, "splits")
        level += bound.splits
    inputs = input_blame(state, bound)
    yield from _group(scene, "inputs", 0, inputs, level, "inputs")
    level -= inputs.sum()

    few = state.symbols() - len(state.free) <= _FEW_NEURONS
    for layer, relaxation in state.relaxations.items():
        shares, kind = blame(state, bound, layer), scene.names.step(layer)
        if few:
            for position in relaxation.relaxed.tolist():
                neuron = Neuron(layer, position)
                name, action = f"{kind} {scene.names.neuron(neuron)}", as_button("select_neuron", *neuron)
                yield Bar(name, level, -shares[position], "relaxed", action=action, layer=layer)
                level -= shares[position]
        elif len(relaxation.relaxed):
            yield from _group(scene, f"{kind} on {abstraction(layer)}", layer, shares, level, "relaxed")
            level -= shares.sum()
    yield Bar("lower bound", 0, bound.value, "proved" if bound.value > 0 else "failed")


def _group(
    scene: DiagnosedNode, label: str, layer: int, shares: Array, level: float, style: str
) -> Iterator[Bar]:
    """A layer's bar and, if unfolded, its channels' and their neurons'."""

    def unfoldable(name: str, key: tuple[int, ...], start: float, amount: float) -> Bar:
        sign = "▾" if key in scene.unfolded else "▸"
        return Bar(f"{sign} {name}", start, -amount, style, len(key) - 1, as_button("unfold", *key), layer)

    def neurons(positions: np.ndarray, start: float, depth: int) -> Iterator[Bar]:
        for index, amount, at in _largest(shares[positions], start):
            if index is None:
                yield Bar("the others", at, -amount, style, depth)
            else:
                neuron = Neuron(layer, int(positions[index]))
                yield Bar(
                    scene.names.neuron(neuron), at, -amount, style, depth, as_button("select_neuron", *neuron)
                )

    yield unfoldable(label, (layer,), level, shares.sum())
    if (layer,) not in scene.unfolded:
        return
    channels = scene.names.channels(layer)
    if channels is None or len(channels) == 1:
        yield from neurons(np.arange(len(shares)), level, 1)
        return
    for channel, amount, at in _largest(shares[channels].sum(axis=(1, 2)), level):
        if channel is None:
            yield Bar("other channels", at, -amount, style, 1)
        else:
            yield unfoldable(f"channel {channel}", (layer, channel), at, amount)
            if (layer, channel) in scene.unfolded:
                yield from neurons(channels[channel].ravel(), at, 2)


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
    listed = list(bars(scene, state, bound))
    ends = [end for bar in listed for end in (bar.start, bar.start + bar.amount)]
    least, extent = min(ends), max(ends) - min(ends) or 1.0

    def row(bar: Bar) -> h.Element:
        left, width = min(bar.start, bar.start + bar.amount) - least, abs(bar.amount)
        return h.li(bar.action, class_=f"depth-{bar.depth}")[
            h.span(".label", title=_MEANINGS.get(bar.style))[bar.label],
            h.span(".value")[number(bar.amount, extent / 10 if bar.style != "proved" else 0)],
            h.span(".track")[
                h.i(class_=bar.style, style=f"left:{left / extent:.1%};width:{width / extent:.1%}")
            ],
        ]

    return [
        heading("Where the margin goes"),
        h.ul(".waterfall", style=f"--zero:{-least / extent:.1%}")[map(row, listed)],
        note(_summary(scene, listed, bound)),
    ]


def _summary(scene: DiagnosedNode, listed: list[Bar], bound: Bound) -> str:
    relaxed = [bar for bar in listed if bar.style == "relaxed" and not bar.depth]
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
    if cost <= 1e-9 * max(abs(bar.amount) for bar in listed):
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
    words = f"The orange {number(cost)} is approximation, which fixes shrink. They move the centre too."
    cause = scene.diagnosis.root_cause if scene.diagnosis else None
    if cause is not None and max(relaxed, key=lambda bar: -bar.amount).layer > cause:
        words += " Later layers cost more than the root cause, as its error widens their ranges."
    return words
