"""Matches the given networks to those that a property declares, and checks what it claims of them."""

from collections.abc import Mapping, Sequence
from math import prod

import numpy as np
from onnx import ModelProto, ValueInfoProto

from ..errors import InputError
from ..graph.network import STAND_IN, Network, Shape
from ..specs.declarations import Declaration, DeclaredNetwork
from ..specs.property import Property
from .onnx import as_declared, read_onnx
from .onnx.graph import OnnxNetwork


def matched(
    property: Property, given: Sequence[Network] | Mapping[str, Network]
) -> tuple[tuple[Network, ...], list[Network]]:
    """The network of each file that the property needs, and then the network for each that it declares.

    The latter have their hidden tensors in front of their outputs.
    """
    declared = property.statement.networks if property.statement else ()
    named = {name: _whole(network) for name, network in _by_name(property, declared, given).items()}
    sources, parts = tuple(named[name] for name in property.networks), []
    for each in declared:
        network = named[each.equal_to or each.name]
        try:
            _check_relation(each, network, named)
            hidden, outputs = (sum(prod(t.shape) for t in each.having(role)) for role in ("hidden", "output"))
            _check_tensors(each, part := as_declared(network, outputs))
            if hidden:
                part = as_declared(_with_hidden(network, each.having("hidden")), hidden + outputs)
            parts.append(part)
        except InputError as error:
            raise InputError(f"network {each.name}: {error}" if len(declared) > 1 else str(error)) from None
    outputs = property.composition.parts[0].outputs if property.composition else property.outputs
    return sources, parts or [as_declared(sources[0], outputs)]


def _whole(network: Network) -> Network:
    """With all that was left out of it for another property."""
    return network.graph.whole if isinstance(network, OnnxNetwork) else network


def _by_name(
    property: Property, declared: Sequence[DeclaredNetwork], given: Sequence[Network] | Mapping[str, Network]
) -> Mapping[str, Network]:
    """A network that is equal to another may be given too."""
    needed, every = property.networks, [each.name for each in declared]
    if isinstance(given, Mapping) and declared:
        if set(needed) <= given.keys() <= set(every):
            return given
        found = f"{_listed(list(given))} {'is' if len(given) == 1 else 'are'}" if given else "none is"
    else:
        networks = list(given.values() if isinstance(given, Mapping) else given)
        for names in (needed, every or needed):
            if len(names) == len(networks):
                return dict(zip(names, networks, strict=True))
        found = f"{len(networks)} {'is' if len(networks) == 1 else 'are'}"
    if not declared:
        raise InputError(f"the property is of one network, but {found} given")
    listed = _listed(
        [f"{each.name} (equal to {each.equal_to})" if each.equal_to else each.name for each in declared]
    )
    raise InputError(
        f"the property declares the network{'s' * (len(declared) > 1)} {listed}, but {found} given: "
        f"expected a file for {_listed(needed)}"
    )


def _listed(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]


def _check_relation(declared: DeclaredNetwork, network: Network, named: Mapping[str, Network]) -> None:
    own = named.get(declared.name, network)
    if own is not network and not (
        own.original and network.original and own.original.onnx == network.original.onnx
    ):
        raise InputError(f"it is declared equal-to {declared.equal_to}, but their files differ")
    if declared.isomorphic_to and _layers(network) != _layers(named[declared.isomorphic_to]):
        raise InputError(f"it is declared isomorphic-to {declared.isomorphic_to}, but their layers differ")


def _layers(network: Network) -> list[tuple[str, int]]:
    """Its activations and their sizes. Other weights or types may change the linear nodes and roundings."""
    return [
        (activation.name, network.size(layer))
        for layer, activation in network.activations.items()
        if network.nodes[network.tensors[layer]].operator != STAND_IN
    ]


def _check_tensors(declared: DeclaredNetwork, network: Network) -> None:
    """They are matched in order. One declared tensor may also stand for all of a file's, end to end."""
    if not isinstance(network, OnnxNetwork):
        return
    graph = network.graph
    inputs = [(port.name, port.shape) for port in graph.original.ports]
    outputs = list(zip(graph.original.outputs, graph.output_shapes, strict=True))
    for tensors, actual in ((declared.having("input"), inputs), (declared.having("output"), outputs)):
        if len(tensors) == 1 < len(actual):
            continue
        role, names = tensors[0].role, [name for name, _ in actual]
        if len(tensors) != len(actual):
            raise InputError(
                f"the property declares {len(tensors)} {role} tensors, but the network has {len(actual)}: "
                f"{_listed(list(map(repr, names)))}"
            )
        for tensor, (name, shape) in zip(tensors, actual, strict=True):
            if tensor.source != name and tensor.source in names:
                raise InputError(
                    f"the property declares {tensor.source!r} where the network has the {role} {name!r}: "
                    "expected the network's order"
                )
            _check_shape(tensor, shape)


def _check_shape(tensor: Declaration, actual: Shape) -> None:
    """Axes of size 1 in front, which stand for a batch, may be written or left out."""
    first, second = (np.trim_zeros(np.array(shape) - 1, "f") for shape in (tensor.shape, actual))
    if not np.array_equal(first, second):
        role = "hidden tensor" if tensor.role == "hidden" else tensor.role
        raise InputError(
            f"the property declares the {role} {tensor.name} with the shape {list(tensor.shape)}, "
            f"but the network's {role} has the shape {list(actual)}"
        )


def _with_hidden(network: Network, hidden: Sequence[Declaration]) -> Network:
    """The same file, read with these tensors in front of its outputs."""
    if network.original is None:
        raise InputError("the property declares a hidden tensor, but the network was not read from a file")
    model = ModelProto.FromString(network.original.onnx)
    written = [name for node in model.graph.node for name in node.output if name]
    for tensor in reversed(hidden):
        if tensor.source not in written:
            raise InputError(
                f"the hidden tensor {tensor.name} is {tensor.source!r}, but no node of the network has that "
                f"output. Some that they have are {_listed(list(map(repr, written[:5])) or ['none'])}"
            )
        model.graph.output.insert(0, ValueInfoProto(name=tensor.source))
    exposed = read_onnx(model.SerializeToString())
    for tensor, shape in zip(
        hidden, exposed.graph.output_shapes if isinstance(exposed, OnnxNetwork) else (), strict=False
    ):
        _check_shape(tensor, shape)
    return exposed
