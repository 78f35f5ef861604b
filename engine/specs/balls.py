"""An L1 or L2 ball that holds a region's unsafe inputs."""

from dataclasses import dataclass
from typing import Literal

from torch import Tensor


@dataclass(frozen=True, eq=False)
class Ball:
    """Every unsafe input of a region lies within `radius` of `centre` [inputs], over the inputs that vary.

    It is a hint for bounds and attacks: the region's rows alone state the property. `radius` is rounded up.
    """

    norm: Literal[1, 2]
    centre: Tensor
    radius: float
