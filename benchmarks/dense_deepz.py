"""The baseline for Tiler's speed: batched DeepZ in torch, with every generator a whole tensor."""

from dataclasses import replace

import torch
from torch.nn.functional import pad

from zonoscope.engine.ops import Activation, ReLU, Select, Sum, Weighted


class DenseDeepZ:
    """It computes in float32, without rounding errors.

    Only inputs that vary and unstable neurons get a generator. A maximum of two tensors is one step,
    and reads the windows of a pooling in place.
    """

    def __init__(self, network):
        self.steps, needed = [], {len(network.nodes)}
        for tensor, node in reversed(list(enumerate(network.nodes, start=1))):
            if tensor in needed:
                step, sources = self.step(node)
                self.steps.insert(0, (tensor, step, sources, set(sources) - needed))
                needed.update(sources)

    def step(self, node):
        """The function from the zonotopes of some tensors to the node's, and those tensors."""
        operation = node.operation
        if isinstance(operation, Activation):
            return lambda x: self.activate(operation, *x), node.inputs
        if node.operator == "MaxPool" and node.composite and operation.bias is None:
            return self.maximum, node.composite.inputs
        if (
            isinstance(operation, Select)
            and operation.bias is None
            and (view := strided(operation, node.shape))
        ):
            return lambda x: (view(x[0].flatten(1)), view(x[1].flatten(2))), node.inputs
        bias = 0 if operation.bias is None else operation.bias.float()
        if isinstance(operation, Weighted):
            operation = replace(operation, weight=operation.weight.float())

        def linear(*operands):
            centres, generators = zip(*((c.flatten(1), g.flatten(2)) for c, g in operands), strict=True)
            centre, rows = operation.map(*centres) + bias, max(each.shape[1] for each in generators)
            if isinstance(operation, Sum) and len(operands) == 2:
                return centre, added(*generators)
            padded = (pad(g, (0, 0, 0, rows - g.shape[1])) if g.shape[1] < rows else g for g in generators)
            return centre, operation.map(*(g.flatten(0, 1) for g in padded)).unflatten(0, (-1, rows))

        return linear, node.inputs

    def generators(self, radii, known=0):
        """[tiles, symbols, neurons]: room for the `known` symbols, then one for each radius above 0."""
        tile, neuron = torch.nonzero(radii, as_tuple=True)
        counts = torch.bincount(tile, minlength=len(radii))
        symbol = self.symbols + torch.arange(len(tile)) - (counts.cumsum(0) - counts)[tile]
        self.symbols += max(int(counts.max()), 1)
        generators = radii.new_empty(len(radii), self.symbols, radii.shape[1])
        generators[:, known:] = 0
        generators[tile, symbol, neuron] = radii[tile, neuron]
        return generators

    def activate(self, activation, centre, generators):
        centre, generators = centre.flatten(1), generators.flatten(2)
        radius = generators.abs().sum(dim=1)
        least, most = centre - radius, centre + radius
        if isinstance(activation, ReLU):
            unstable = (least < 0) & (most > 0)
            slope = torch.where(unstable, most / (most - least), (most > 0).float())
            offset = noise = torch.where(unstable, -slope * least / 2, 0)
        else:
            slope, offset, noise = (each.float() for each in activation.relax(least.double(), most.double()))
        result = self.generators(noise.where(radius > 0, 0), known := generators.shape[1])
        torch.mul(generators, slope[:, None], out=result[:, :known])
        return slope * centre + offset, result

    def maximum(self, a, b):
        """a + relu(b - a)."""
        rows = a[1].shape[1]
        if rows != b[1].shape[1] or a[0].shape != b[0].shape:
            a, b = (
                (c.flatten(1), pad(g.flatten(2), (0, 0, 0, self.symbols - g.shape[1]))) for c, g in (a, b)
            )
            rows = self.symbols
        centre, generators = self.activate(ReLU(), b[0] - a[0], b[1] - a[1])
        generators[:, :rows].view(a[1].shape).add_(a[1])
        return centre + a[0].flatten(1), generators

    @torch.inference_mode()
    def ends(self, lower, upper):
        """The least and the greatest outputs over boxes [tiles, inputs]."""
        lower, upper, self.symbols = torch.from_numpy(lower).float(), torch.from_numpy(upper).float(), 0
        zonotopes = {0: ((lower + upper) / 2, self.generators((upper - lower) / 2))}
        for tensor, step, sources, spent in self.steps:
            centre, generators = zonotopes[tensor] = step(*(zonotopes[source] for source in sources))
            for source in spent:
                del zonotopes[source]
        centre, radius = centre.flatten(1), generators.flatten(2).abs().sum(dim=1)
        return (centre - radius).numpy(), (centre + radius).numpy()


def added(a, b):
    """The sum of two tensors' generators, of which the older has fewer."""
    older, newer = sorted((a, b), key=lambda each: each.shape[1])
    total = newer.clone()
    total[:, : older.shape[1]] += older
    return total


def strided(select, shape):
    """The selection as a function that gives a view, if its indices are evenly spaced along each axis."""
    index = select.index.view(shape)
    start = int(index.flatten()[0])
    strides = [int(index.select(axis, min(n - 1, 1)).flatten()[0]) - start for axis, n in enumerate(shape)]
    reach = start + sum(stride * (n - 1) for stride, n in zip(strides, shape, strict=True))
    if min(strides) < 0 or reach >= select.input_size:
        return None
    if not torch.arange(select.input_size).as_strided(shape, strides, start).equal(index):
        return None

    def view(x):
        x = x.contiguous()
        return x.as_strided((*x.shape[:-1], *shape), (*x.stride()[:-1], *strides), x.storage_offset() + start)

    return view
