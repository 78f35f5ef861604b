"""DeepZ over many small input boxes at once, as a property with thousands of them needs.

It is one forward pass with every generator stored, in which a box has as many as the busiest of its batch.
Each tensor is `forms` [boxes, 1 + symbols, size], the centre first, and `notes` [boxes, 4, size]: a bound of
the forms' magnitudes, their rounding error, and the middle and radius of plain intervals.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import torch
from torch import Tensor

from ..cancellation import CancelCheck
from ..graph.network import Network
from ..graph.slices import Slice
from ..ops import Activation, Linear, Product
from ..ops.linear import Rearranging
from ..ops.op import ULP, UNDERFLOW
from .abstractions import TOLERATED

_MOST_NUMBERS = 2**22
_NEGLIGIBLE = 1e-9
"""Noise under this share of its neuron's magnitude joins the error, and makes no symbol."""


class _Tensor(NamedTuple):
    forms: Tensor
    notes: Tensor


def least_values(
    network: Network,
    ends: Tensor,
    rows: Tensor,
    offsets: Tensor,
    terms: Mapping[int, Tensor],
    check_cancelled: CancelCheck,
) -> tuple[Tensor, Tensor]:
    """Sound lower bounds [boxes, rows] of rows·y + offsets, and their corners [boxes, rows, inputs].

    Shapes: `ends` [2, boxes, inputs], `rows` [boxes, rows, outputs], `offsets` [boxes, rows]. For a slice,
    `terms` are its `fixed_terms` by tensor. A bound is -∞ where the generators would not fit in memory, or
    where this cruder account of rounding would show.
    """
    first, centre, axes = _boxes(ends)
    symbols, last = axes.shape[1], first
    for tensor, last in _walk(network, first, check_cancelled):
        if tensor in terms:
            _add(last, terms[tensor])
        last.notes[:, 1].masked_fill_(last.notes[:, 0] > network.nodes[tensor - 1].largest, torch.inf)
        symbols = max(symbols, last.forms.shape[1] - 1)
        if symbols * network.widest > _MOST_NUMBERS:
            return torch.full_like(offsets, -torch.inf), centre[:, None].repeat(1, rows.shape[1], 1)
    forms, notes = last
    values, (size, error) = forms @ rows.mT, (notes[:, :2] @ rows.abs().mT).unbind(1)
    error = error + (rows.shape[2] + symbols + 16) * ULP * (size + offsets.abs())
    bounds = values[:, 0] + offsets - values[:, 1:].abs().sum(dim=1) - 2 * error
    bounds.masked_fill_(error > TOLERATED * (values.abs().sum(dim=1) + offsets.abs()) + 1e-200, -torch.inf)
    corners = centre[:, None] - values[:, 1 : 1 + axes.shape[1]].sign().mT @ axes
    return bounds.nan_to_num(-torch.inf, -torch.inf, -torch.inf), corners.nan_to_num()


def fixed_terms(network: Network, part: Slice, points: Tensor, check_cancelled: CancelCheck) -> Tensor:
    """[points, 5, elements]: what the `sums` of a slice lack, as a centre and its notes, end to end.

    It is a pass over single points [points, inputs] in which every element of the slice is 0.
    """
    first, _, _ = _boxes(points.index_fill(1, part.kept[0], 0).expand(2, -1, -1))
    terms = [points.new_zeros(len(points), 5, 0)]
    for tensor, (forms, notes) in _walk(network, first, check_cancelled, negligible=torch.inf):
        notes[:, 1].masked_fill_(notes[:, 0] > network.nodes[tensor - 1].largest, torch.inf)
        if (kept := part.kept.get(tensor)) is not None:
            if tensor in part.sums:
                terms.append(torch.cat([forms[:, :, kept], notes[:, :, kept]], dim=1))
            forms[:, :, kept], notes[:, :, kept] = 0, 0
    return torch.cat(terms, dim=2)


def _boxes(ends: Tensor) -> tuple[_Tensor, Tensor, Tensor]:
    """The input tensor, its centres and its generators."""
    centre, radius = ends[0] / 2 + ends[1] / 2, ends[1] / 2 - ends[0] / 2
    size, axes = centre.abs() + radius, _generators(radius)
    notes = torch.stack([size, 8 * ULP * size + UNDERFLOW, centre, radius + 8 * ULP * size], dim=1)
    return _Tensor(torch.cat([centre[:, None], axes], dim=1), notes), centre, axes


def _walk(
    network: Network, first: _Tensor, check_cancelled: CancelCheck, negligible: float = _NEGLIGIBLE
) -> Iterator[tuple[int, _Tensor]]:
    """Each tensor with its number. The caller may change it in place before the next is worked out."""
    live, symbols = {0: first}, first.forms.shape[1] - 1
    last_use = {source: tensor for tensor, node in enumerate(network.nodes, 1) for source in node.inputs}
    for tensor, node in enumerate(network.nodes, start=1):
        check_cancelled()
        operands = [live[source] for source in node.inputs]
        if isinstance(node.operation, Linear):
            result = _mapped(node.operation, operands)
        else:
            result = _relaxed(node.operation, operands[0], symbols, network.needs_intervals, negligible)
        symbols = max(symbols, result.forms.shape[1] - 1)
        live = {k: each for k, each in live.items() if last_use.get(k, 0) > tensor} | {tensor: result}
        yield tensor, result


def _add(tensor: _Tensor, term: Tensor) -> None:
    tensor.forms[:, 0] += term[:, 0]
    tensor.notes.add_(term[:, 1:])
    size, error, middle, radius = tensor.notes.unbind(1)
    slack = 4 * ULP * (size + middle.abs() + radius)
    error += slack
    radius += slack


def _generators(lengths: Tensor) -> Tensor:
    """[boxes, symbols, size]: one generator along each axis whose length [boxes, size] is not 0."""
    boxes, positions = torch.nonzero(lengths, as_tuple=True)
    symbols = (lengths != 0).cumsum(dim=1)[boxes, positions] - 1
    generators = lengths.new_zeros(
        len(lengths), int(symbols.max()) + 1 if len(symbols) else 0, lengths.shape[1]
    )
    generators[boxes, symbols, positions] = lengths[boxes, positions]
    return generators


def _widened(forms: Tensor, rows: int) -> Tensor:
    return (
        forms if forms.shape[1] == rows else torch.nn.functional.pad(forms, (0, 0, 0, rows - forms.shape[1]))
    )


def _mapped(operation: Linear, operands: list[_Tensor]) -> _Tensor:
    boxes, rows = len(operands[0].forms), max(each.forms.shape[1] for each in operands)
    if isinstance(operation, Rearranging) and operation.bias is None:
        parts = zip(*((_widened(forms, rows), notes) for forms, notes in operands), strict=True)
        moved = (operation.map(*(each.flatten(0, 1) for each in part)) for part in parts)
        return _Tensor(*(torch.unflatten(each, 0, (boxes, -1)) for each in moved))
    signed = (
        torch.cat([_widened(forms, rows), notes[:, 2:3]], dim=1).flatten(0, 1) for forms, notes in operands
    )
    mapped = operation.map(*signed).reshape(boxes, rows + 1, -1)
    unsigned = (notes[:, [0, 1, 3]].flatten(0, 1) for _, notes in operands)
    size, error, radius = operation.absolute.map(*unsigned).reshape(boxes, 3, -1).unbind(1)
    if operation.bias is not None:
        mapped[:, ::rows] += operation.bias
        size = size + operation.bias.abs()
    slack = (operation.terms + len(operands) + 16) * ULP * (size + radius + mapped[:, -1].abs()) + UNDERFLOW
    return _Tensor(mapped[:, :-1], torch.stack([size, error + slack, mapped[:, -1], radius + slack], dim=1))


def _relaxed(activation: Activation, operand: _Tensor, symbols: int, cut: bool, negligible: float) -> _Tensor:
    """With `cut`, the ranges are also within the intervals, as those of `Domain.propagate` then are."""
    forms, (_, error, middle, radius) = operand.forms, operand.notes.unbind(1)
    size = forms.abs().sum(dim=1)
    reach = size - forms[:, 0].abs() + error + (symbols + 16) * ULP * size
    lower, upper = forms[:, 0] - reach, forms[:, 0] + reach
    if cut:
        lower, upper = lower.fmax(middle - radius), upper.fmin(middle + radius)
    if isinstance(activation, Product):
        slope, half = lower / 2 + upper / 2, upper / 2 - lower / 2
        offset, noise, size = -activation(slope), activation(half), activation(size + slope.abs() + half)
        middle, radius = -offset, activation.push(slope.abs(), half) + noise
    else:
        slope, offset, noise = activation.relax(lower, upper)
        size = slope.abs() * size + offset.abs() + noise
        if cut:
            least, greatest = activation.interval(torch.stack([lower, upper]).flatten(1)).view(2, *size.shape)
            middle, radius = least / 2 + greatest / 2, greatest / 2 - least / 2
    slack = (2 * getattr(activation, "inner", 0) + 16) * ULP * size + UNDERFLOW
    error = activation.push(slope.abs(), error) + slack + noise.where(~(noise > negligible * size), 0)
    if activation.error:
        error = error + activation.error_over(lower, upper)
    result, added = (
        activation.push(slope[:, None], forms),
        _generators(noise.where(noise > negligible * size, 0)),
    )
    result[:, 0] += offset
    result = torch.cat([_widened(result, 1 + symbols), added], dim=1) if added.shape[1] else result
    return _Tensor(result, torch.stack([size, error, middle, radius + slack], dim=1))
