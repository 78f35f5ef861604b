"""A label among the outputs is left out, and what a property says of it is restated for the scores behind it.

"The label is 2" becomes "score 2 is the highest". So no relaxation of an ArgMax is needed.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...graph.network import Network
from ...specs.property import Condition, Property, Region
from .builder import Label
from .graph import Graph, OnnxNetwork

_MOST_NUMBERS = 50_000_000
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


class LabelOutput(NamedTuple):
    """Output `position` of a file is the entry of `classes` whose score, in `scores`, is the highest."""

    position: int
    classes: tuple[float, ...]
    scores: Network


def label_output(network: Network) -> LabelOutput | None:
    """The one label among the outputs of a network's file, if it has just one."""
    if not isinstance(network, OnnxNetwork):
        return None
    match _labels(graph := network.graph):
        case [(span, label)] if len(span) == 1:
            scores = replace(graph, output=label.scores.tensor, outputs=(label.scores,)).network()
            return LabelOutput(span.start, tuple(label.table.tolist()), scores)
    return None


def as_declared(network: Network, outputs: int) -> Network:
    """The network, less its labels if a property declares just so many `outputs` as the others are."""
    if not isinstance(network, OnnxNetwork):
        return network
    graph = network.graph
    pairs = zip(graph.original.outputs, graph.outputs, strict=True)
    kept = {name: output for name, output in pairs if output.tensor not in graph.labels}
    if not _labels(graph) or sum(output.size for output in kept.values()) != outputs:
        return network
    builder, original = graph.builder(""), graph.original.giving(tuple(kept))
    output = builder.joined(parts := tuple(kept.values())).tensor
    return replace(graph, nodes=builder.nodes, output=output, outputs=parts, original=original).whole


def without_labels(graph: Graph, property: Property) -> tuple[Graph, Property, tuple[str]] | None:
    """The graph with other outputs, the property for those, and a note. None if several labels are used.

    The outputs are those that are no labels. If one is used, they are the others in use and its scores.
    """
    if not (labels := _labels(graph)):
        return None
    used = torch.cat([each.rows for region in property.regions for each in region.conditions]).any(dim=0)
    asked = [(span, label) for span, label in labels if used[span].any()]
    if len(asked) > 1 or any(len(span) > 1 for span, _ in asked) or not used.any():
        return None
    others = [
        (span, output)
        for span, output in zip(_spans(graph), graph.outputs, strict=True)
        if output.tensor not in graph.labels and (used[span].any() or not asked)
    ]
    kept, outputs = [k for span, _ in others for k in span], [output for _, output in others]
    names = [f"y{k}".translate(_SUBSCRIPTS) for k in kept]
    note = f"The label ({', '.join(label.name for _, label in labels)}) is left out"
    if asked:
        ((span, label),) = asked
        pairs, numbers = [list[tuple[Condition, Condition]]() for _ in property.regions], 0
        for region, own in zip(property.regions, pairs, strict=True):
            for pair in _restated(region, span.start, label, kept):
                own.append(pair)
                if (numbers := numbers + pair[1].rows.numel()) > _MOST_NUMBERS:
                    return None
        outputs, names = [*outputs, label.scores], names + [f"score {each:g}" for each in label.table]
        note += ", and the conditions on it are restated for the scores that it is chosen by."
    else:
        pairs = [
            [(c, replace(c, rows=c.rows[:, kept])) for c in each.conditions] for each in property.regions
        ]
        note += ", since no condition is about it."

    def regions(side: int) -> tuple[Region, ...]:
        both = zip(property.regions, pairs, strict=True)
        return tuple(replace(region, conditions=tuple(pair[side] for pair in own)) for region, own in both)

    builder = graph.builder("")
    output = builder.joined(outputs).tensor
    given = replace(property, regions=regions(0))
    restated = replace(property, regions=regions(1), restates=given, output_names=tuple(names))
    return replace(graph, nodes=builder.nodes, output=output, outputs=tuple(outputs)), restated, (note,)


def _spans(graph: Graph) -> list[range]:
    starts = accumulate((output.size for output in graph.outputs), initial=0)
    return [range(start, start + output.size) for start, output in zip(starts, graph.outputs, strict=False)]


def _labels(graph: Graph) -> list[tuple[range, Label]]:
    pairs = zip(_spans(graph), graph.outputs, strict=True)
    return [(span, graph.labels[output.tensor]) for span, output in pairs if output.tensor in graph.labels]


def _restated(
    region: Region, column: int, label: Label, kept: list[int]
) -> Iterator[tuple[Condition, Condition]]:
    """Each new condition, after the given one that it comes from.

    A class that is unsafe whatever the other outputs are need only beat the classes that are not.
    """
    classes, outright, partly = (
        len(label.table),
        dict[int, Condition](),
        list[tuple[int, Condition, Condition]](),
    )
    for given in (conditions := list(dict.fromkeys(region.conditions))):
        if not given.rows[:, column].any():
            yield given, replace(given, rows=torch.nn.functional.pad(given.rows[:, kept], (0, classes)))
            continue
        for k, value in enumerate(label.table.tolist()):
            if (rest := _at_label(given, column, value, kept)) is not None and len(rest.rows):
                partly.append((k, given, rest))
            elif rest is not None:
                outright.setdefault(k, given)
    safe = [k for k in range(classes) if k not in outright]
    nothing = Condition(_zeros(0, len(kept)), _zeros(0), _zeros(0) > 0)
    for k, given in outright.items():
        yield given, _beating(k, safe, classes, nothing)
    for k, given, rest in partly:
        if k not in outright:
            yield given, _beating(k, [j for j in range(classes) if j != k], classes, rest)
    if not (outright or partly) and all(each.rows[:, column].any() for each in conditions):
        yield conditions[0], Condition(_zeros(1, len(kept) + classes), _zeros(1) + 1, _zeros(1) > 0)


def _at_label(given: Condition, column: int, value: float, kept: list[int]) -> Condition | None:
    """The rows that still depend on outputs once the label has this value. None if the value is safe."""
    pairs = zip(given.rows[:, column].tolist(), given.offsets.tolist(), strict=True)
    exact = [Fraction(weight) * Fraction(value) + Fraction(offset) for weight, offset in pairs]
    open_rows = given.rows[:, kept].any(dim=1)
    rounded = torch.zeros_like(open_rows) if given.rounded is None else given.rounded
    for level, is_open, tie, inexact, offset in zip(
        exact, open_rows, given.ties, rounded, given.offsets, strict=True
    ):
        room = 2**-50 * abs(float(offset)) if inexact else 0
        if not is_open and (level > room or (tie and level == 0)):
            return None
    offsets = [float(each) if float(each) <= each else math.nextafter(each, -math.inf) for each in exact]
    rows = given.rows[:, kept], torch.tensor(offsets, dtype=torch.float64), given.strict, rounded
    return Condition(*(part[open_rows] for part in rows))


def _beating(winner: int, rivals: list[int], classes: int, rest: Condition) -> Condition:
    """`rest`, and that the winner's score beats the rivals'. The first class wins a tie."""
    others = rest.rows.shape[1]
    rows, offsets = (
        _zeros(max(len(rivals), 1), others + classes),
        _zeros(max(len(rivals), 1)) - float(not rivals),
    )
    rows[np.arange(len(rivals)), others + np.array(rivals, np.intp)] = 1
    rows[: len(rivals), others + winner] = -1
    strict = torch.tensor([rival < winner for rival in rivals] or [False])
    return Condition(
        torch.cat([torch.nn.functional.pad(rest.rows, (0, classes)), rows]),
        torch.cat([rest.offsets, offsets]),
        torch.cat([rest.ties, strict]),
    )


def _zeros(*shape: int) -> Tensor:
    return torch.zeros(shape, dtype=torch.float64)
