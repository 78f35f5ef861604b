"""A problem is a network and a property of it."""

from dataclasses import dataclass

from ..errors import InputError
from ..graph.network import Network
from .property import Property


@dataclass(frozen=True, eq=False)
class Problem:
    """The triple {Pre} N {Post}. `name` is only ever shown."""

    network: Network
    property: Property
    name: str = ""

    def __post_init__(self) -> None:
        for kind, declared, actual in (
            ("input", self.property.inputs, self.network.size(0)),
            ("output", self.property.outputs, self.network.size(self.network.depth)),
        ):
            if declared != actual:
                raise InputError(
                    f"the property declares {declared} {kind} variables, but the network has {actual} {kind}s"
                )
