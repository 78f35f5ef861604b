"""Limits on what a file may ask for, set well above real use."""

from collections.abc import Sequence
from math import prod

from ...errors import InputError
from ...graph.network import Shape
from ..quota import Size, demand

MAX_FIELDS = 2_000_000
"""Protobuf fields in the file. A node has a few dozen."""

MAX_OPERANDS = 4096
"""Inputs, or outputs, of one node or of the whole graph."""

MAX_NODES = 50_000
"""Nodes in the file, and again once they are lowered."""

MAX_TENSOR_ELEMENTS = 1 << 24
"""Elements of the input, or of any tensor that a node makes. The widest layer of VGG-16 has a fifth of it."""

MAX_TOTAL_ELEMENTS = 1 << 27
"""Elements that all nodes together read or make, beyond the weights that the file stores."""

MAX_PRODUCTS = 1 << 36
"""Multiplications by weights in one run of the network. VGG-16 needs a quarter of it."""

MAX_WINDOW_ELEMENTS = 1 << 26
"""Elements read by all windows of one convolution, which are laid out in memory to multiply them."""


def checked(shape: Sequence[int], limit: int = MAX_TENSOR_ELEMENTS) -> Shape:
    """`shape` as a tuple. Raises InputError for a negative size, or for more than `limit` elements."""
    sizes = tuple(map(int, shape))
    if min(sizes, default=0) < 0:
        raise InputError(f"the shape {list(sizes)} has a negative size")
    if (elements := prod(filter(None, sizes))) > limit:
        raise InputError(f"a tensor of shape {list(sizes)} is too large: the limit is {limit:,} elements")
    demand(Size.TENSOR if limit == MAX_TENSOR_ELEMENTS else Size.ELEMENTS, elements)
    return sizes
