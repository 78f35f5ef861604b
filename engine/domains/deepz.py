"""DeepZ (Singh et al., NeurIPS 2018), the zonotope domain."""

from torch import Tensor

from ..ops import Activation
from .domain import Domain, Slopes


class DeepZ(Domain):
    """Both bounds have the chord's slope. An unstable ReLU becomes s·x + m ± m, where s = u / (u - l) and
    m = -s·l / 2. It is the one domain that the kernels compute, and so the one that can be tightened."""

    set_name = "zonotope"

    def slopes(self, activation: Activation, lower: Tensor, upper: Tensor) -> Slopes:
        return None, None


DEEPZ = DeepZ()
