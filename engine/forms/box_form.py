"""What the forms that make a claim throughout an input box have in common."""

import math
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import ClassVar

import numpy as np

from ..errors import InputError
from ..formats.load import pose
from ..formats.vnnlib import read_vnnlib
from ..graph.network import Network
from ..specs.problem import Problem
from .text import decimal, form_comment
from .words import box_words

Box = tuple[tuple[float, float], ...]
"""The lower and the upper end of each input."""

_SAMPLED_VALUES = 1 << 19
_FEWEST_SAMPLES, _MOST_SAMPLES = 8, 1024


@dataclass(frozen=True)
class BoxForm(ABC):
    kind: ClassVar[str]
    """Its name in the comment that keeps it."""

    box: Box

    @abstractmethod
    def requirement(self) -> str:
        """What must hold, in words."""

    @abstractmethod
    def check(self, networks: Sequence[Network]) -> None:
        """Raise InputError if the fields make no sense, or do not suit the networks."""

    @abstractmethod
    def _commands(self, networks: Sequence[Network]) -> str:
        """The declarations, and the assertions that state the unsafe set."""

    def claim(self) -> str:
        return f"{self.requirement()}, for every x in {box_words(self.box)}"

    def text(self, networks: Sequence[Network]) -> str:
        """The property in VNN-LIB."""
        self.check(networks)
        plain = unicodedata.normalize("NFKC", self.requirement()).replace("−", "-")
        comments = f"; Throughout the input box, {plain}.\n; {form_comment(self.kind, asdict(self))}\n"
        return f"{comments}\n{self._commands(networks)}"

    def problem(self, networks: Sequence[Network], name: str) -> Problem:
        return pose(networks, read_vnnlib(self.text(networks)), name)

    def _bounds(self, inputs: Sequence[str]) -> Iterator[str]:
        for name, (low, high) in zip(inputs, self.box, strict=True):
            yield f"(assert (>= {name} {decimal(low):f}))"
            yield f"(assert (<= {name} {decimal(high):f}))"


def check_box(network: Network, box: Sequence[tuple[float, float]]) -> None:
    if len(box) != network.size(0):
        raise InputError(f"there are {len(box):,} ranges, but the network has {network.size(0):,} inputs")
    for k, (low, high) in enumerate(box):
        if not low <= high:
            raise InputError(f"x{k} has the range {low:g} to {high:g}: expected the lower end first")
        if not math.isfinite(high - low):
            raise InputError(f"x{k} has the range {low:g} to {high:g}: expected a finite width")


def check_tolerance(tolerance: float) -> None:
    if not 0 <= tolerance < math.inf:
        raise InputError(f"the tolerance is {tolerance:g}: expected a number that is 0 or more")


def sample_box(network: Network, box: Box) -> np.ndarray:
    """The same points [points, inputs] each time, a quarter of them corners. A wide network gets few."""
    count = min(max(_SAMPLED_VALUES // network.widest, _FEWEST_SAMPLES), _MOST_SAMPLES)
    shares, (lower, upper) = np.random.default_rng(0).random((count, len(box))), np.array(box).T
    shares[::4] = shares[::4].round()
    points: np.ndarray = (1 - shares) * lower + shares * upper
    return points
