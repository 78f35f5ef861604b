"""Joins networks and a property's terms into one network, whose counterexamples the files still confirm."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby, pairwise

import numpy as np
import torch

from ..errors import InputError
from ..graph.network import Layout, Network, Original
from .composition import Composition
from .input_groups import Array
from .terms import Affine, Kind, Variable
from .wiring import Wiring, needed


@dataclass(frozen=True, eq=False)
class JoinedNetwork(Network):
    """`sources` are the networks that it was made from, one for each file."""

    sources: tuple[Network, ...] = field(kw_only=True, repr=False)


def sources_of(network: Network) -> tuple[Network, ...]:
    """The networks that were given, one for each file."""
    return network.sources if isinstance(network, JoinedNetwork) else (network,)


def file_bytes(network: Network) -> int:
    """The size of all the files that a network was read from."""
    return sum(len(each.original.onnx) for each in sources_of(network) if each.original)


def join(composition: Composition, networks: Sequence[Network], sources: Sequence[Network]) -> JoinedNetwork:
    """One network from one for each part. A part whose outputs no extra reads may give other outputs."""
    first, several = networks[0], len(networks) > 1
    same_input = composition.inputs.own == tuple(range(first.size(0)))
    wiring = Wiring(first.input_shape if same_input else (len(composition.inputs.own),))
    outputs = [
        wiring.include(network, wiring.sums(inputs, _as_input), part.name if several else "")
        for part, network, inputs in zip(composition.parts, networks, part_inputs(composition), strict=True)
    ]
    whole = wiring.network(wiring.concatenate([*outputs, *_extras(wiring, composition, 0, outputs)]))
    notes = [
        f"{part.name}: {note}" if several else note
        for part, network in zip(composition.parts, networks, strict=True)
        for note in network.notes
    ]
    files = [network.original for network in networks if network.original]
    original = JoinedFiles(composition, files, sources) if len(files) == len(networks) else None
    layout = first.input_layout if same_input else Layout.UNKNOWN
    return JoinedNetwork(
        whole.input_shape, whole.nodes, original, layout, tuple(notes), sources=tuple(sources)
    )


def part_inputs(composition: Composition) -> list[list[Affine]]:
    """For each part, its inputs as sums of the compiled inputs."""
    inputs = composition.inputs
    plain = {element: Affine.of(Variable(Kind.INPUT, k)) for k, element in enumerate(inputs.own)}
    sums = plain | dict(inputs.defined)
    return [[sums[k] for k in span] for span in spans([part.inputs for part in composition.parts])]


def input_network(inputs: Sequence[Affine], size: int) -> Network:
    """From the `size` compiled inputs to those of one part."""
    wiring = Wiring((size,))
    return wiring.network(wiring.sums(inputs, _as_input))


def parts_read(composition: Composition) -> set[int]:
    """The parts whose outputs some extra reads."""
    read = {v.element for v in needed(composition.terms, composition.extras) if v.kind is Kind.OUTPUT}
    own = spans([part.outputs for part in composition.parts])
    return {number for number, span in enumerate(own) if not read.isdisjoint(span)}


def spans(sizes: Sequence[int]) -> list[range]:
    """The positions of blocks that are laid end to end."""
    return [range(*ends) for ends in pairwise(accumulate(sizes, initial=0))]


def _as_input(variable: Variable) -> tuple[int, int]:
    return 0, variable.element


def _extras(wiring: Wiring, composition: Composition, inputs: int, outputs: Sequence[int]) -> list[int]:
    """The tensor of the extras, if there are any, from those of the inputs and of each part's outputs."""
    own = list(zip(outputs, spans([part.outputs for part in composition.parts]), strict=True))

    def place(variable: Variable) -> tuple[int, int]:
        if variable.kind is Kind.INPUT:
            return inputs, variable.element
        return next(
            (tensor, variable.element - span.start) for tensor, span in own if variable.element in span
        )

    return [wiring.terms(composition.terms, composition.extras, place)] if composition.extras else []


class JoinedFiles:
    """The `Original` of a joined network: it runs each part's file, and computes the extras from theirs."""

    def __init__(
        self, composition: Composition, files: Sequence[Original], sources: Sequence[Network]
    ) -> None:
        self._composition, self._files = composition, tuple(files)
        self._sources = tuple(each.original for each in sources)
        self.dtype = min((file.dtype for file in files), key=lambda dtype: dtype.itemsize)
        self.parts = _input_types(composition, files)
        blocks = spans([len(composition.inputs.own), *(part.outputs for part in composition.parts)])
        wiring = Wiring((blocks[-1].stop,))
        inputs, *outputs = (wiring.select(0, block) for block in blocks)
        self._outputs = wiring.network(
            wiring.concatenate([*outputs, *_extras(wiring, composition, inputs, outputs)])
        )

    @property
    def onnx(self) -> bytes:
        if len(self._sources) > 1 or self._sources[0] is None:
            raise InputError(f"the problem has {len(self._sources)} networks, but one file was expected")
        return self._sources[0].onnx

    def __call__(self, inputs: Array) -> Array:
        declared = self._composition.declared_inputs(inputs)
        own = spans([part.inputs for part in self._composition.parts])
        outputs = [
            file(declared[span.start : span.stop]) for file, span in zip(self._files, own, strict=True)
        ]
        return self._outputs(torch.from_numpy(np.concatenate([inputs, *outputs]))[None])[0].numpy()


def _input_types(
    composition: Composition, files: Sequence[Original]
) -> tuple[tuple[slice, np.dtype[np.floating]], ...]:
    """Each compiled input has the narrowest type among the declared inputs that it stands for."""
    declared = [dtype for file in files for part, dtype in file.parts for _ in range(part.stop - part.start)]
    types = [declared[element] for element in composition.inputs.own]
    for element, definition in composition.inputs.defined.items():
        if copied := definition.alone:
            types[copied.element] = min(types[copied.element], declared[element], key=lambda t: t.itemsize)
    runs = [(dtype, len(list(run))) for dtype, run in groupby(types)]
    places = spans([length for _, length in runs])
    return tuple((slice(span.start, span.stop), dtype) for span, (dtype, _) in zip(places, runs, strict=True))
