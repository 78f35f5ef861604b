"""A zonotope in the plane, taken through an affine step by the zonotope domain and by intervals."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..domains.forms import Array, Forms
from ..domains.polygon import project

Pair = tuple[float, float]

_SAMPLES = 300


@dataclass(frozen=True, eq=False)
class Shape:
    """A zonotope with two rows."""

    forms: Forms

    @staticmethod
    def of(centre: Array, generators: Array) -> "Shape":
        return Shape(Forms(centre, generators, np.full(2, 1e-12)))

    @property
    def lower(self) -> Array:
        return self.forms.centre - self.forms.radius

    @property
    def upper(self) -> Array:
        return self.forms.centre + self.forms.radius

    @cached_property
    def box(self) -> "Shape":
        """The smallest box that holds it: a zonotope with one generator along each axis."""
        return Shape.of(self.forms.centre, np.diag(self.forms.radius))

    @cached_property
    def outline(self) -> Array:
        return project(self.forms, Forms.none()).vertices

    @property
    def area(self) -> float:
        """Each pair of generators g, h sweeps a parallelogram of area 4·|det(g, h)|."""
        xs, ys = self.forms.generators
        return float(2 * np.abs(np.outer(xs, ys) - np.outer(ys, xs)).sum())

    @property
    def points(self) -> Array:
        """Some of its points. The same symbols are used each time, so a point can be followed."""
        return self.forms.at(np.random.default_rng(0).uniform(-1, 1, (self.forms.symbols, _SAMPLES)).T)

    def mapped(self, matrix: Array, bias: Array) -> "Shape":
        """Its image under x ↦ matrix·x + bias, which is exact."""
        image = self.forms.combine(matrix)
        return Shape.of(image.centre + bias, image.generators)


@dataclass(frozen=True)
class GeneratorSketch:
    """The step is y = matrix·x + bias, turned by `angle` degrees, and it is taken `repeats` times."""

    centre: Pair
    generators: tuple[Pair, ...]
    matrix: tuple[Pair, Pair] = ((1, 0), (0, 1))
    bias: Pair = (0, 0)
    angle: float = 0
    repeats: int = 1

    @cached_property
    def step(self) -> tuple[Array, Array]:
        cosine, sine = math.cos(math.radians(self.angle)), math.sin(math.radians(self.angle))
        turn = np.array([[cosine, -sine], [sine, cosine]])
        return turn @ np.array(self.matrix, float), turn @ np.array(self.bias, float)

    @cached_property
    def before(self) -> Shape:
        return Shape.of(np.array(self.centre, float), np.array(self.generators, float).T)

    @cached_property
    def after(self) -> Shape:
        shape = self.before
        for _ in range(self.repeats):
            shape = shape.mapped(*self.step)
        return shape

    @cached_property
    def boxes(self) -> tuple[Shape, ...]:
        """What intervals keep after no step, one step, and so on to one more than `repeats`."""
        boxes = [self.before.box]
        for _ in range(self.repeats + 1):
            boxes.append(boxes[-1].mapped(*self.step).box)
        return tuple(boxes)

    @property
    def intervals(self) -> Shape:
        return self.boxes[self.repeats]
