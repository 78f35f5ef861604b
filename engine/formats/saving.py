"""Writes a network as ONNX and a property as VNN-LIB, for other verifiers to read."""

from ..errors import InputError, expect
from ..graph.network import Network
from ..specs.problem import Problem
from ..specs.property import Property
from .atomic import write_atomically
from .files import AnyPath
from .vnnlib import write_vnnlib


def save_network(network: Network | Problem, path: AnyPath) -> None:
    """Write the ONNX form of a network that came from a file or a torch module, or of a problem's."""
    if isinstance(network, Problem):
        if len(network.networks) > 1:
            raise InputError("the problem has several networks: save each of its `networks`")
        network = network.networks[0]
    expect("the network", network, Network)
    write_atomically(path, onnx_of(network))


def save_property(property: Property | Problem, path: AnyPath) -> None:
    """Write a property, or a problem's, as VNN-LIB. One that was read from VNN-LIB keeps its text."""
    claim = property.property if isinstance(property, Problem) else property
    expect("the property", claim, Property)
    write_atomically(path, vnnlib_of(claim))


def onnx_of(network: Network) -> bytes:
    if network.original is None:
        raise InputError("this network was not read from a file or a torch module, so it has no ONNX form")
    return network.original.onnx


def vnnlib_of(claim: Property) -> bytes:
    return (claim.statement.text if claim.statement else write_vnnlib(claim)).encode("utf-8", "replace")
