"""The problems that ship with zonoscope."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..engine.errors import InputError
from ..engine.formats.load import pose_written
from ..engine.forms.ranges import ranges_problem
from ..engine.forms.robustness import Robustness
from ..engine.specs.problem import Problem
from ..engine.specs.property import class_wins
from .shipped import DATA, load_shipped

__all__ = ["SAMPLES", "Sample", "digit_images", "find_sample"]


@dataclass(frozen=True)
class Sample(ABC):
    """A problem that needs no files. `digit` and `radius` are defaults, or None where there is no choice."""

    name: str
    title: str
    summary: str
    digit: int | None
    radius: float | None

    @abstractmethod
    def problem(self, digit: int | None = None, radius: float | None = None) -> Problem:
        """The problem, whose property has a statement. Raises InputError on a bad digit or radius."""

    def _refuse_choices(self, digit: int | None, radius: float | None) -> None:
        if digit is not None or radius is not None:
            raise InputError(f"the sample {self.name} has a fixed input box: it takes no digit and no radius")


@dataclass(frozen=True)
class _BoxSample(Sample):
    """Output `label` wins throughout a fixed box."""

    network_file: str
    lower: tuple[float, ...]
    upper: tuple[float, ...]
    label: int

    def problem(self, digit: int | None = None, radius: float | None = None) -> Problem:
        self._refuse_choices(digit, radius)
        network = load_shipped(self.network_file)
        claim = f"Output {self.label} is above every other output throughout the input box."
        lower, upper = np.array([self.lower, self.upper], np.float64)
        property = class_wins(lower, upper, self.label, network.size(network.depth))
        return pose_written(network, property, [claim], self.title)


@dataclass(frozen=True)
class _DigitSample(Sample):
    """An image of a digit keeps its class while each pixel moves by up to the radius, within [0, 1]."""

    digit: int
    radius: float
    network_file: str

    def problem(self, digit: int | None = None, radius: float | None = None) -> Problem:
        digit = self.digit if digit is None else digit
        radius = self.radius if radius is None else radius
        if not 0 <= digit <= 9 or digit != int(digit):
            raise InputError(f"the digit is {digit}; expected a whole number from 0 to 9")
        if not 0 <= radius <= 1:
            raise InputError(f"the radius is {radius}; expected a number from 0 to 1, the range of a pixel")
        digit, network = int(digit), load_shipped(self.network_file)
        form = Robustness(tuple(digit_images()[digit].ravel().tolist()), float(radius), digit)
        return form.problem(network, f"{self.title}, digit {digit}")


@dataclass(frozen=True)
class _RangesSample(Sample):
    """The `conditions` on the outputs hold throughout a fixed box."""

    network_file: str
    box: tuple[tuple[float, float], ...]
    conditions: str

    def problem(self, digit: int | None = None, radius: float | None = None) -> Problem:
        self._refuse_choices(digit, radius)
        return ranges_problem(load_shipped(self.network_file), self.box, self.conditions, self.title)


SAMPLES: tuple[Sample, ...] = (
    _BoxSample(
        name="worked-example",
        title="Worked example",
        summary="Two neurons a layer, small enough to check on paper. DeepZ fails, and one split proves it.",
        digit=None,
        radius=None,
        network_file="worked_example.onnx",
        lower=(-1, -1),
        upper=(1, 1),
        label=0,
    ),
    _BoxSample(
        name="classifier",
        title="Spiral classifier",
        summary="A box inside one of three spiral regions of the plane. Its proof takes several fixes.",
        digit=None,
        radius=None,
        network_file="classifier.onnx",
        lower=(0.3, -0.1),
        upper=(0.65, 0.6),
        label=2,
    ),
    _BoxSample(
        name="classifier-counterexample",
        title="Spiral classifier, counterexample",
        summary="A box whose corner reaches into another region, so the property is false.",
        digit=None,
        radius=None,
        network_file="classifier.onnx",
        lower=(-0.3, -0.65),
        upper=(0.2, -0.15),
        label=1,
    ),
    _DigitSample(
        name="mnist-3x10",
        title="MNIST 3 × 10",
        summary="Does a handwritten digit keep its class under noise? Three hidden layers of 10 neurons.",
        digit=7,
        radius=0.066,
        network_file="mnist_3x10.onnx",
    ),
    _DigitSample(
        name="mnist-3x50",
        title="MNIST 3 × 50",
        summary="Does a handwritten digit keep its class under noise? Three hidden layers of 50 neurons.",
        digit=3,
        radius=0.083,
        network_file="mnist_3x50.onnx",
    ),
    _DigitSample(
        name="transformer",
        title="Tiny transformer",
        summary="Attention among the four quarters of a digit. Its products and softmax lose the margin.",
        digit=9,
        radius=0.009,
        network_file="transformer.onnx",
    ),
    _RangesSample(
        name="pendulum",
        title="Pendulum on a cart",
        summary="A controller with three steps of its dynamics. Does the tilt y₀ end between 0 and 0.88?",
        digit=None,
        radius=None,
        network_file="pendulum.onnx",
        box=((0.6, 1.2), (-0.5, 0.5)),
        conditions="y0 > 0\ny0 < 0.88",
    ),
)


def find_sample(name: str) -> Sample:
    """The sample of that name. Raises InputError, listing the names, if there is none."""
    for sample in SAMPLES:
        if sample.name == name:
            return sample
    raise InputError(f"there is no sample {name!r}; expected one of {', '.join(s.name for s in SAMPLES)}")


def digit_images() -> NDArray[np.float64]:
    """One held-out MNIST image of each digit, of shape [10, 28, 28], from 0 (background) to 1 (ink)."""
    with (DATA / "digits.npz").open("rb") as file, np.load(file) as archive:
        return np.asarray(archive["images"], np.float64) / 255
