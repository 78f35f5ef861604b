"""`Activation`: a function applied to each element, and its linear relaxations.

Ranges are pairs of tensors `lower` and `upper` of one shape, and every result has that shape.
"""

from abc import abstractmethod
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor

from .op import Op, outward

_BISECTIONS = 32
_SPLIT_SHARES = torch.tensor([4, 3, 5, 2, 6, 1, 7], dtype=torch.float64) / 8


class Parallelogram(NamedTuple):
    """Two parallel linear bounds: f(x) = slope·x + offset + noise·v for some v in [-1, 1]."""

    slope: Tensor
    offset: Tensor
    noise: Tensor


def unbounded_unless(holds: Tensor, bounds: Parallelogram) -> Parallelogram:
    """The `bounds`, with infinite noise where they have overflowed or do not hold."""
    holds = holds & (bounds.offset + bounds.noise).isfinite()
    return Parallelogram(bounds.slope, bounds.offset.where(holds, 0), bounds.noise.where(holds, torch.inf))


class Activation(Op):
    """A continuous function that is convex or concave between its `inflections`. It need not be monotone.

    A subclass must define `forward`. The other methods are derived from it numerically, and the shipped
    activations replace them by closed forms. All are sound up to a few roundings of their terms.
    """

    inflections: ClassVar[tuple[float, ...]] = ()
    """The points, in increasing order, at which it turns from convex to concave or back, or has a kink."""
    splittable: ClassVar[bool] = True
    """Whether a narrower range makes the relaxation thinner, so that a split can help."""
    error: float = 0.0
    """How far a runtime's result may lie from the function's where that has levelled off."""
    elementwise: ClassVar[bool] = True
    """Whether neuron k of the result is a function of neuron k alone. Only a `Product`'s is not."""
    needs_intervals: ClassVar[bool] = False
    """Whether it fails on ranges that overshoot, as a root does below 0. Intervals then cut all ranges."""

    @property
    def name(self) -> str:
        """What the page calls it."""
        return type(self).__name__

    @property
    def lipschitz(self) -> bool:
        """Whether its slope is bounded on every range, so that a tiny error in x is a tiny one in f(x)."""
        return True

    @property
    def floor(self) -> float:
        """Where its domain begins."""
        return -torch.inf

    @abstractmethod
    def forward(self, x: Tensor) -> Tensor:
        """f(x), element by element, for a float64 tensor of any shape."""

    def derivative(self, x: Tensor) -> Tensor:
        """f'(x), element by element, as a new tensor."""
        with torch.enable_grad():
            x = x.detach().requires_grad_()
            return torch.autograd.grad(self.forward(x).sum(), x)[0].clone()

    def push(self, slope: Tensor, x: Tensor) -> Tensor:
        """The linear part of a relaxation, applied to x [..., neurons read]."""
        return slope * x

    def pull(self, slope: Tensor, rows: Tensor) -> Tensor:
        """The transpose of `push`, for coefficients [rows, neurons written]."""
        return rows * slope

    def attribute(self, lower: Tensor, upper: Tensor, amounts: Tensor) -> Tensor:
        """Share out `amounts` [neurons written] of noise among the neurons read whose ranges cause it."""
        return amounts

    def unstable(self, lower: Tensor, upper: Tensor) -> Tensor:
        """Booleans: where the function may not be linear over the range."""
        return lower < upper

    def interval(self, ends: Tensor) -> Tensor:
        return outward(torch.stack(self.residuals(ends[0], ends[1], torch.zeros_like(ends[0]))), self.error)

    def chord(self, lower: Tensor, upper: Tensor) -> Tensor:
        """The slope of the line through the two ends of the graph. Of a single point, the derivative."""
        chord = (self(upper) - self(lower)) / torch.where(lower < upper, upper - lower, 1.0)
        return chord.clamp(*self.slope_range(lower, upper))

    def relax(self, lower: Tensor, upper: Tensor, slope: Tensor | None = None) -> Parallelogram:
        """The thinnest parallelogram of the given slope, by default the chord's, that holds the graph."""
        slope = self.chord(lower, upper) if slope is None else slope
        least, greatest = self.residuals(lower, upper, slope)
        return Parallelogram(slope, (greatest + least) / 2, (greatest - least) / 2)

    def tilt(self, lower: Tensor, upper: Tensor, share: Tensor) -> Parallelogram:
        """`relax`, with the slope that lies the `share` of the way from the least derivative to the most."""
        least, most = self.slope_range(lower, upper)
        return self.relax(lower, upper, (least + share * (most - least)).clamp(least, most))

    def slope_range(self, lower: Tensor, upper: Tensor) -> tuple[Tensor, Tensor]:
        """The least and the greatest derivative over the range."""
        derivatives = self.derivative(torch.cat(self._pieces(lower, upper)))
        return derivatives.amin(dim=0), derivatives.amax(dim=0)

    def residuals(self, lower: Tensor, upper: Tensor, slope: Tensor) -> tuple[Tensor, Tensor]:
        """The least and the greatest of f(x) - slope·x over the range.

        On each convex or concave piece they lie at an end or where f'(x) = slope, which bisection brackets.
        """
        starts, stops = low, high = self._pieces(lower, upper)
        first, last = (self.derivative(end) - slope.detach() for end in (starts, stops))
        for _ in range(_BISECTIONS):
            middle = low / 2 + high / 2
            before = (self.derivative(middle) - slope.detach()) * first.sign() > 0
            low, high = middle.where(before, low), high.where(before, middle)
        doubt = ((self.derivative(low) - slope).abs() * (high - low)).where(first.sign() * last < 0, 0)
        points = torch.cat([lower[None], upper[None], starts, stops, low])
        values = self(points) - slope * points
        found = values[-len(low) :]
        return torch.cat([values, found - doubt]).amin(dim=0), torch.cat([values, found + doubt]).amax(dim=0)

    def split_points(self, lower: Tensor, upper: Tensor) -> Tensor:
        """Where to split each range [neurons]: the inflection or eighth that leaves the least noise."""
        eighths = lower + _SPLIT_SHARES[:, None] * (upper - lower)
        points = torch.cat([self._pieces(lower, upper, inside=False)[0][1:], eighths])
        noise = (
            self.relax(lower.expand_as(points), points).noise
            + self.relax(points, upper.expand_as(points)).noise
        )
        noise = noise.nan_to_num(torch.inf).where((lower < points) & (points < upper), torch.inf)
        return points.gather(0, noise.argmin(dim=0, keepdim=True))[0].where(
            noise.amin(0) < torch.inf, eighths[0]
        )

    def error_over(self, lower: Tensor, upper: Tensor) -> Tensor:
        """`error` for each range in which the function levels off, and otherwise 0."""
        return (self.slope_range(lower, upper)[0] <= 4 * self.error).to(lower.dtype) * self.error

    def _pieces(self, lower: Tensor, upper: Tensor, inside: bool = True) -> tuple[Tensor, Tensor]:
        """The starts and stops [pieces, ...] between the inflections. If `inside`, each is a float within."""
        inner = (torch.full_like(lower, point).clamp(lower, upper) for point in self.inflections)
        edges = torch.stack([lower, *inner, upper])
        starts, stops = edges[:-1], edges[1:]
        return (starts.nextafter(stops), stops.nextafter(starts)) if inside else (starts, stops)
