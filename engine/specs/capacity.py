"""The limit on the memory that the engine may need for a problem, judged from its sizes before any work."""

from math import prod

from ..errors import InputError
from ..graph.network import Network
from .property import Property

MAX_ENGINE_BYTES = 8 << 30

_POINTS_A_PROBE = 9
_COPIES = 4


def check_capacity(network: Network, property: Property) -> None:
    """The largest users are a diagnosis, which runs a batch of points through every tensor, and the bounds,
    which hold two numbers for each condition and each noise symbol. Every neuron is assumed unstable.
    """
    symbols = network.size(0) + sum(map(network.size, network.activations))
    values = network.size(0) + sum(prod(node.shape) for node in network.nodes)
    points = _POINTS_A_PROBE * (len(network.activations) + 1)
    conditions = max(len(region.conditions) for region in property.regions)
    needs = {
        f"the network's {values:,} values in {len(network.activations):,} activation layers": (
            points * (values + _COPIES * symbols)
        ),
        f"{conditions:,} conditions on {symbols:,} inputs and neurons": 2 * conditions * symbols,
    }
    if (total := 8 * sum(needs.values())) > MAX_ENGINE_BYTES:
        raise InputError(
            f"the problem is too large: {max(needs, key=needs.__getitem__)} would need about "
            f"{total / 2**30:,.0f} GiB of memory, and the limit is {MAX_ENGINE_BYTES >> 30} GiB"
        )
