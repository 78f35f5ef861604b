"""Element-wise activations. Each knows its function and its relaxation."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor

_FEW_ROUNDINGS, _UNDERFLOW = 2.0**-48, 1e-300


class Parallelogram(NamedTuple):
    """f(x) = slope·x + offset + noise·v for some v in [-1, 1]. Each field has shape [neurons]."""

    slope: Tensor
    offset: Tensor
    noise: Tensor


def outward(ends: Tensor, error: Tensor | float = 0.0) -> Tensor:
    """Computed ends [2, neurons], moved apart by `error` and by a few roundings."""
    room = _FEW_ROUNDINGS * ends.abs().nan_to_num(posinf=0) + error + _UNDERFLOW
    return torch.stack([ends[0] - room[0], ends[1] + room[1]])


class Activation(ABC):
    """A non-decreasing function applied to each element. Ranges are pairs of tensors of one shape."""

    name: ClassVar[str]
    splittable: ClassVar[bool]
    """Whether the function is linear on either side of 0, so that a split there makes it exact."""
    exact_at_zero: ClassVar[bool] = True
    error: float = 0.0
    """How far a runtime's result may lie from the function's where that has levelled off."""

    @abstractmethod
    def __call__(self, x: Tensor) -> Tensor: ...

    @abstractmethod
    def derivative(self, x: Tensor) -> Tensor: ...

    @abstractmethod
    def undecided(self, lower: Tensor, upper: Tensor) -> Tensor:
        """Where the function is not linear over the range."""

    @abstractmethod
    def relax(self, lower: Tensor, upper: Tensor) -> Parallelogram:
        """A parallelogram that holds the graph over the range, up to a few roundings of its terms."""

    @abstractmethod
    def slopes(self, lower: Tensor, upper: Tensor) -> tuple[Tensor, Tensor]:
        """The least and greatest derivative over the range."""

    def image(self, ends: Tensor) -> Tensor:
        """Sound ends [2, neurons] of the results, for inputs between `ends` [2, neurons]."""
        results = self(ends)
        moved = outward(results, self.error_over(*ends))
        return moved.where(ends != 0, results) if self.exact_at_zero else moved

    def error_over(self, lower: Tensor, upper: Tensor) -> Tensor:
        """`error` for each range that reaches so far, and otherwise 0."""
        return (self.slopes(lower, upper)[0] <= 4 * self.error).to(lower.dtype) * self.error

    def tilt(self, lower: Tensor, upper: Tensor, share: Tensor) -> Parallelogram:
        """Over an undecided range, the thinnest parallelogram whose slope lies the `share` of the way from
        the least derivative to the greatest."""
        flattest, steepest = self.slopes(lower, upper)
        return self._enclose(
            lower, upper, (flattest + share * (steepest - flattest)).clamp(flattest, steepest)
        )

    @abstractmethod
    def _enclose(self, lower: Tensor, upper: Tensor, slope: Tensor) -> Parallelogram:
        """Over an undecided range, the thinnest parallelogram of that slope."""


class Rectifier(Activation):
    """max(x, α·x) for 0 ≤ α < 1, relaxed as in DeepZ (Singh et al., NeurIPS 2018).

    Over l < 0 < u the slope is the chord's, s = (u - α·l) / (u - l), and offset = noise =
    max((α - s)·l, (1 - s)·u) / 2. The two terms are equal in real arithmetic; taking the larger keeps the
    parallelogram sound for a rounded s, and for any other s from α to 1.
    """

    alpha: float

    splittable = True

    def undecided(self, lower: Tensor, upper: Tensor) -> Tensor:
        return (lower < 0) & (upper > 0)

    def relax(self, lower: Tensor, upper: Tensor) -> Parallelogram:
        undecided = self.undecided(lower, upper)
        chord = ((upper - self.alpha * lower) / (upper - lower)).clamp(self.alpha, 1)
        slope = torch.where(undecided, chord, self.derivative(upper))
        half = torch.where(undecided, self._enclose(lower, upper, slope).noise, 0.0)
        return Parallelogram(slope, half, half)

    def _enclose(self, lower: Tensor, upper: Tensor, slope: Tensor) -> Parallelogram:
        half = torch.maximum((self.alpha - slope) * lower, (1 - slope) * upper) / 2
        return Parallelogram(slope, half, half)

    def slopes(self, lower: Tensor, upper: Tensor) -> tuple[Tensor, Tensor]:
        greatest = self.derivative(upper)
        return torch.where(lower < 0, self.alpha, greatest), greatest


@dataclass(frozen=True)
class ReLU(Rectifier):
    """max(x, 0)."""

    name = "ReLU"
    alpha = 0.0

    def __call__(self, x: Tensor) -> Tensor:
        return x.relu()

    def derivative(self, x: Tensor) -> Tensor:
        return x.sign().relu_()

    def image(self, ends: Tensor) -> Tensor:
        return ends.relu()


@dataclass(frozen=True)
class LeakyReLU(Rectifier):
    """max(x, α·x) for 0 < α < 1."""

    alpha: float

    name = "LeakyReLU"

    def __post_init__(self) -> None:
        if not 0 < self.alpha < 1:
            raise ValueError(f"the slope below 0 is {self.alpha}: expected one strictly between 0 and 1")

    def __call__(self, x: Tensor) -> Tensor:
        return torch.nn.functional.leaky_relu(x, self.alpha)

    def derivative(self, x: Tensor) -> Tensor:
        return torch.ones_like(x).masked_fill_(x <= 0, self.alpha)

    def image(self, ends: Tensor) -> Tensor:
        exact = (ends >= 0) | ((ends.float() == ends) & (float(np.float32(self.alpha)) == self.alpha))
        return self(ends).where(exact, super().image(ends))


@dataclass(frozen=True)
class Smooth(Activation):
    """A differentiable function whose derivative is monotone on either side of 0, and has no dip there.

    The slope s is the chord's. The residual f(x) - s·x is extreme at an end of the range or where
    f'(x) = s, so its values at those points give the thinnest parallelogram of that slope. The noise
    shrinks with the square of the width. The residual is flat where f'(x) = s, so rounding in those points
    costs nothing to first order.
    """

    error: float = 0.0

    splittable = False

    @abstractmethod
    def tangent_points(self, slope: Tensor) -> tuple[Tensor, ...]:
        """Where the derivative equals `slope`. A point may be infinite."""

    def undecided(self, lower: Tensor, upper: Tensor) -> Tensor:
        return lower < upper

    def relax(self, lower: Tensor, upper: Tensor) -> Parallelogram:
        chord = (self(upper) - self(lower)) / torch.where(lower < upper, upper - lower, 1.0)
        return self._enclose(lower, upper, chord.clamp(*self.slopes(lower, upper)))

    def _enclose(self, lower: Tensor, upper: Tensor, slope: Tensor) -> Parallelogram:
        inner = (point.clamp(lower, upper) for point in self.tangent_points(slope.detach()))
        points = torch.stack([lower, upper, *inner])
        residuals = self(points) - slope * points
        least, greatest = residuals.amin(dim=0), residuals.amax(dim=0)
        return Parallelogram(slope, (greatest + least) / 2, (greatest - least) / 2)

    def slopes(self, lower: Tensor, upper: Tensor) -> tuple[Tensor, Tensor]:
        middle = torch.zeros_like(lower).clamp(lower, upper)
        derivatives = self.derivative(torch.stack([lower, middle, upper]))
        return derivatives.amin(dim=0), derivatives.amax(dim=0)


@dataclass(frozen=True)
class Sigmoid(Smooth):
    """1 / (1 + exp(-x)), whose derivative is 1 / (2·cosh(x / 2))²."""

    name = "Sigmoid"

    def __call__(self, x: Tensor) -> Tensor:
        return x.sigmoid()

    def derivative(self, x: Tensor) -> Tensor:
        return x.sigmoid() * (-x).sigmoid()

    def image(self, ends: Tensor) -> Tensor:
        return super().image(ends).clamp(0, 1)

    def tangent_points(self, slope: Tensor) -> tuple[Tensor, ...]:
        point = 2 * (slope.rsqrt() / 2).clamp(min=1).acosh()
        return -point, point


@dataclass(frozen=True)
class Tanh(Smooth):
    """tanh(x), whose derivative is 1 / cosh(x)²."""

    name = "Tanh"

    def __call__(self, x: Tensor) -> Tensor:
        return x.tanh()

    def derivative(self, x: Tensor) -> Tensor:
        return 4 * (2 * x).sigmoid() * (-2 * x).sigmoid()

    def image(self, ends: Tensor) -> Tensor:
        return super().image(ends).clamp(-1, 1)

    def tangent_points(self, slope: Tensor) -> tuple[Tensor, ...]:
        point = slope.rsqrt().clamp(min=1).acosh()
        return -point, point


@dataclass(frozen=True)
class Softplus(Smooth):
    """log(1 + exp(x)). A softmax is built from it, since log(exp(a) + exp(b)) = a + softplus(b - a)."""

    name = "Softplus"
    exact_at_zero = False

    def __call__(self, x: Tensor) -> Tensor:
        return torch.logaddexp(x, torch.zeros_like(x))

    def derivative(self, x: Tensor) -> Tensor:
        return x.sigmoid()

    def image(self, ends: Tensor) -> Tensor:
        return super().image(ends).relu()

    def tangent_points(self, slope: Tensor) -> tuple[Tensor, ...]:
        return (slope.logit(),)


@dataclass(frozen=True)
class CappedExp(Smooth):
    """exp(x) up to 0, and its tangent 1 + x from there on.

    It turns a log-probability into a probability. A range may overshoot 0 by far, where exp would overflow.
    """

    name = "Exp"

    def __call__(self, x: Tensor) -> Tensor:
        return torch.where(x > 0, 1 + x, self.derivative(x))

    def derivative(self, x: Tensor) -> Tensor:
        return x.clamp(max=0).exp()

    def image(self, ends: Tensor) -> Tensor:
        lower, upper = super().image(ends).relu()
        return torch.stack([lower, upper.where(ends[1] > 0, upper.clamp(max=1))])

    def undecided(self, lower: Tensor, upper: Tensor) -> Tensor:
        return (lower < upper) & (lower < 0)

    def tangent_points(self, slope: Tensor) -> tuple[Tensor, ...]:
        return (slope.log(),)
