"""Infers which tensors are images, and which of their axes holds the channels.

Convolutions and poolings fix the layout of their operands. It propagates through element-wise nodes, and
through any selection that keeps the channels on one axis. It affects only how neurons are named and drawn.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from networkx.utils import UnionFind

from ...graph.network import Layout, Node, Shape
from ...ops import Activation, Concatenate, Product, Scale, Select, Sum
from .builder import Builder
from .parsing import Array

_CHANNEL_AXIS = {Layout.CHANNELS_FIRST: 1, Layout.CHANNELS_LAST: -1}
_UNREACHED = -1


class _Image(NamedTuple):
    shape: Shape
    layout: Layout

    @property
    def channels(self) -> int:
        return self.shape[_CHANNEL_AXIS[self.layout]]

    def labels(self) -> Array:
        """The channel of each element, flat."""
        along = [1] * len(self.shape)
        along[_CHANNEL_AXIS[self.layout]] = self.channels
        return np.broadcast_to(np.arange(self.channels).reshape(along), self.shape).ravel()


def with_layouts(builder: Builder) -> tuple[Layout, list[Node]]:
    """The input's layout, and the nodes with theirs. An activation and its operand get the same shape."""
    nodes = builder.nodes
    shapes = [builder.input.shape, *(node.shape for node in nodes)]
    group = _element_wise_groups(nodes) if builder.images else range(len(shapes))
    images: dict[int, _Image] = {}
    for view in builder.images:
        images.setdefault(group[view.tensor], _Image(view.shape, Layout.CHANNELS_FIRST))

    numbered = list(enumerate(nodes, start=1))
    for tensor, node in numbered + numbered[::-1]:
        source, operation = node.inputs[0], node.operation
        before, after = images.get(group[source]), images.get(group[tensor])
        if isinstance(operation, Select) and before and not after:
            if found := _fit(before.labels()[operation.index.numpy()], shapes[tensor], before):
                images[group[tensor]] = found
        elif isinstance(operation, Select) and after and not before:
            labels = np.full(operation.input_size, _UNREACHED)
            labels[operation.index.numpy()] = after.labels()
            if found := _fit(labels, shapes[source], after):
                images[group[source]] = found
        elif isinstance(operation, Concatenate) and before and not after:
            if before.layout is Layout.CHANNELS_FIRST and before.shape[2:] == node.shape[2:]:
                images[group[tensor]] = _Image(node.shape, before.layout)
        elif isinstance(operation, Activation) and operation.elementwise and source:
            shapes[source] = node.shape

    labelled = []
    for tensor, node in numbered:
        shape, layout = images.get(group[tensor], (shapes[tensor], Layout.UNKNOWN))
        same = shape == node.shape and layout is node.layout
        labelled.append(node if same else replace(node, shape=shape, layout=layout))
    # The input keeps the file's shape. With one channel, a plain reshape takes it from last to first.
    known = images.get(group[0])
    fitted = _fit(known.labels(), shapes[0], known) if known else None
    return fitted.layout if fitted else Layout.UNKNOWN, labelled


def _element_wise_groups(nodes: Sequence[Node]) -> list[int]:
    """For each tensor, a number that it shares with those that element-wise nodes connect it to."""
    groups: UnionFind[int] = UnionFind()
    for tensor, node in enumerate(nodes, start=1):
        if isinstance(node.operation, Activation | Scale | Sum) and not isinstance(node.operation, Product):
            for source in node.inputs:
                groups.union(source, tensor)
    return [groups[tensor] for tensor in range(len(nodes) + 1)]


def _fit(labels: Array, shape: Shape, neighbour: _Image) -> _Image | None:
    """`shape` with the layout, if any, in which each channel holds elements of one channel of `neighbour`."""
    if len(shape) != len(neighbour.shape):
        return None
    for layout in sorted(_CHANNEL_AXIS, key=lambda layout: layout is not neighbour.layout):
        image = _Image(shape, layout)
        if neighbour.channels == 1 and image.channels > 1:
            continue
        rows = np.moveaxis(labels.reshape(shape), _CHANNEL_AXIS[layout], 0).reshape(image.channels, -1)
        if ((rows == rows.max(axis=1, keepdims=True)) | (rows == _UNREACHED)).all():
            return image
    return None
