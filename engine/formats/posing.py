"""Makes a problem of networks and a property. Each network is fitted to the rows that are on it alone."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

import torch
from torch import Tensor
from torch.nn.functional import pad

from ..graph.intervals import propagate
from ..graph.network import Network
from ..specs.capacity import check_capacity
from ..specs.joining import input_network, join, part_inputs, parts_read, spans
from ..specs.problem import Problem
from ..specs.property import Condition, Property, Region
from .matching import matched
from .onnx import check_against_file, fitted
from .onnx.twins import merge_twins

_Conditions = list[list[Condition]]
"""For each region."""


class Posing:
    """`whole` has nothing left out. Raises InputError if the parts do not fit or are too large."""

    def __init__(
        self, networks: Sequence[Network] | Mapping[str, Network], property: Property, name: str
    ) -> None:
        self._sources, self._parts = matched(property, networks)
        self._property = property.stated
        self.whole = Problem(*self._property.compile(*self._parts), name)
        check_capacity(self.whole.network, self._property)

    def check_against_files(self) -> None:
        """Raise InputError if onnxruntime reads a file otherwise inside a box."""
        for network, boxes in zip(self._parts, self._boxes(), strict=True):
            check_against_file(network, _on_boxes(boxes, network))

    def fitted(self, keep_activation: bool = False) -> Problem:
        """An equivalent problem, without what cannot change its verdict. See `onnx.fitted`."""
        property = self._property
        if (composition := property.composition) is None:
            return fitted(self.whole, keep_activation)
        conditions = [list(region.conditions) for region in property.regions]
        given = {condition: condition for own in conditions for condition in own}
        networks, read, names = list(self._parts), parts_read(composition), list(property.output_names)
        for k, boxes in enumerate(self._boxes()):
            span = spans([network.size(network.depth) for network in networks])[k]
            columns = slice(span.start, span.stop)
            if k in read or any(_mixes(each, columns) for each in set().union(*conditions)):
                whole = Problem(networks[k], _on_boxes(boxes, networks[k]))
                networks[k] = fitted(whole, keep_outputs=True).network
            else:
                part, conditions = _fit_part(networks[k], boxes, conditions, columns, given, keep_activation)
                lead = f"{composition.parts[k].name}: " if len(networks) > 1 else ""
                names[columns] = [lead + name for name in part.property.output_names] or names[columns]
                networks[k] = part.network
        if any(given[each] is not each for own in conditions for each in own):
            repeated = _with_conditions(property, [[given[each] for each in own] for own in conditions])
            property = replace(
                _with_conditions(property, conditions), restates=repeated, output_names=tuple(names)
            )
        network = join(composition, networks, self._sources)
        return Problem(merge_twins(network) if len(networks) > 1 else network, property, self.whole.name)

    def _boxes(self) -> Iterator[Sequence[Region]]:
        """For each declared network, a box of its own inputs for each region."""
        regions, composition = self._property.regions, self._property.composition
        if composition is None:
            yield regions
            return
        for inputs in part_inputs(composition):
            nodes = input_network(inputs, self._property.inputs).nodes
            ends = ((torch.stack([r.lower, r.upper]), r.outer_ends(r.lower, r.upper)) for r in regions)
            mapped = ([propagate(nodes, each, exact=True)[-1] for each in pair] for pair in ends)
            yield [Region(own[0], own[1], (), outer) for own, outer in mapped]


def _on_boxes(boxes: Sequence[Region], network: Network) -> Property:
    """A property that says nothing of the network's outputs."""
    always = (_always(network.size(network.depth)),)
    return Property(tuple(replace(box, conditions=always) for box in boxes))


def _always(outputs: int) -> Condition:
    row = torch.zeros(1, outputs, dtype=torch.float64)
    return Condition(row, row[:, 0] - 1, torch.zeros(1, dtype=torch.bool))


def _with_conditions(property: Property, conditions: _Conditions) -> Property:
    pairs = zip(property.regions, conditions, strict=True)
    return replace(property, regions=tuple(replace(region, conditions=tuple(own)) for region, own in pairs))


def _mixes(condition: Condition, columns: slice) -> bool:
    """Whether some row has both these outputs and others."""
    inside = condition.rows[:, columns].count_nonzero(dim=1)
    return bool(((inside > 0) & (inside < condition.rows.count_nonzero(dim=1))).any())


def _fit_part(
    network: Network,
    boxes: Sequence[Region],
    conditions: _Conditions,
    columns: slice,
    given: dict[Condition, Condition],
    keep_activation: bool,
) -> tuple[Problem, _Conditions]:
    """The network whose outputs are `columns`, fitted alone, and the whole conditions. New ones join `given`.

    Conditions that agree in their other rows are fitted as one region, as they hold on the same inputs.
    """
    wholes: dict[Condition, tuple[Condition, Condition]] = {}

    @cache
    def divided(condition: Condition) -> tuple[Condition, bytes]:
        inside = condition.rows[:, columns].any(dim=1)
        own, others = _rows(condition, inside, columns), _rows(condition, ~inside, slice(None))
        own = own if inside.any() else _always(columns.stop - columns.start)
        wholes[own] = condition, others
        return own, b"".join(part.numpy().tobytes() for part in (others.rows, others.offsets, others.strict))

    alike = defaultdict[tuple[int, bytes], list[Condition]](list)
    for region, listed in enumerate(conditions):
        for own, others in map(divided, listed):
            alike[region, others].append(own)
    regions = tuple(replace(boxes[region], conditions=tuple(own)) for (region, _), own in alike.items())
    part = fitted(Problem(network, Property(regions)), keep_activation)
    if part.property.restates is None:
        return part, conditions
    restated: _Conditions = [[] for _ in conditions]
    for (region, _), new, old in zip(alike, part.property.regions, part.property.given.regions, strict=True):
        for rows, own in zip(new.conditions, old.conditions, strict=True):
            whole, rest = wholes[own]
            restated[region].append(_together(rest, rows, columns))
            given[restated[region][-1]] = given[whole]
    return part, restated


def _rounded(condition: Condition) -> Tensor:
    return torch.zeros_like(condition.strict) if condition.rounded is None else condition.rounded


def _rows(condition: Condition, chosen: Tensor, columns: slice) -> Condition:
    rest = condition.offsets, condition.strict, _rounded(condition)
    return Condition(condition.rows[chosen][:, columns], *(each[chosen] for each in rest))


def _together(others: Condition, own: Condition, columns: slice) -> Condition:
    """The rows of both, with the outputs of `own` in place of the `columns` of `others`."""
    below = pad(others.rows, (0, 0, 0, len(own.rows)))
    middle = pad(own.rows, (0, 0, len(others.rows), 0))
    rows = torch.cat([below[:, : columns.start], middle, below[:, columns.stop :]], dim=1)
    rest = ((each.offsets, each.strict, _rounded(each)) for each in (others, own))
    return Condition(rows, *(torch.cat(pair) for pair in zip(*rest, strict=True)))
