"""A problem is a network and a property of it."""

from dataclasses import dataclass
from functools import cached_property

from ..graph.network import Network
from .joining import sources_of
from .property import Property, check_sizes


@dataclass(frozen=True, eq=False)
class Problem:
    """The triple {Pre} N {Post}. `name` is only ever shown."""

    network: Network
    property: Property
    name: str = ""

    def __post_init__(self) -> None:
        check_sizes(self.network, self.property.inputs, self.property.outputs)

    @cached_property
    def networks(self) -> tuple[Network, ...]:
        """One for each file. `network` joins them with the property's terms, where it has any."""
        return sources_of(self.network)
