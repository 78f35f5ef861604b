"""Whether two problems are the very same: the same numbers in the same places, under whatever names."""

from dataclasses import fields, is_dataclass

import torch
from torch import Tensor

from ..model.network import Network
from ..model.problem import Problem
from ..model.property import differing_part


def difference(first: Problem, second: Problem) -> str | None:
    """The first part in which they differ: "network", "input box" or "conditions"."""
    if not same_network(first.network, second.network):
        return "network"
    part = differing_part(first.property, second.property)
    return "input box" if part == "boxes" else part


def same_network(first: Network, second: Network) -> bool:
    return _alike(
        *([each.size(0), *((node.operation, node.inputs) for node in each.nodes)] for each in (first, second))
    )


def _alike(first: object, second: object) -> bool:
    if isinstance(first, Tensor) and isinstance(second, Tensor):
        return torch.equal(first, second)
    if type(first) is not type(second):
        return False
    if isinstance(first, tuple | list) and isinstance(second, tuple | list):
        return len(first) == len(second) and all(map(_alike, first, second))
    if is_dataclass(first):
        return all(_alike(getattr(first, field.name), getattr(second, field.name)) for field in fields(first))
    return first == second
