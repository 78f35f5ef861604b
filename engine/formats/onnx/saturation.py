"""A runtime's sigmoid, tanh, erf or exponential reaches its limit, which the real function never does.

That matters where such a value is an output, since a property can then ask for the very limit.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...graph.network import Node
from ...ops import CappedExp, Convolution, Dense, Erf, Linear, Rounding, Sigmoid, Sparse, Tanh


def saturation_error(precision: np.dtype[np.floating]) -> float:
    """The absolute error of a runtime's sigmoid, tanh or exponential. float16 is computed in float32."""
    return 4 * float(np.finfo(np.promote_types(precision, np.float32)).eps)


def with_saturation(nodes: Sequence[Node], output: int, precision: np.dtype[np.floating]) -> list[Node]:
    """The nodes, with that error set on each such activation that reaches `output` with no layer between."""
    marked, wanted = list(nodes), {output}
    for tensor in range(output, 0, -1):
        node = nodes[tensor - 1]
        if tensor not in wanted or isinstance(operation := node.operation, Dense | Sparse | Convolution):
            continue
        if isinstance(operation, Linear | Rounding):
            wanted.update(node.inputs)
        elif isinstance(operation, Sigmoid | Tanh | Erf | CappedExp) and not operation.error:
            marked[tensor - 1] = replace(
                node, operation=replace(operation, error=saturation_error(precision))
            )
    return marked
