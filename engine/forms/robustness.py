"""Robustness around one input, stated in pixel units.

The form is kept in a comment of the property's VNN-LIB text. So it travels in the saved file and in traces,
other verifiers ignore it, and the radius stays editable wherever the property is opened again.
"""

import math
from dataclasses import asdict, dataclass, replace
from decimal import localcontext
from typing import Any

import numpy as np
import torch

from ..errors import InputError
from ..formats.load import pose
from ..formats.onnx import label_output
from ..formats.vnnlib import read_vnnlib, write_vnnlib
from ..graph.network import Network
from ..graph.pixels import pixel_positions
from ..specs.problem import Problem
from ..specs.property import Condition, Property, Spec, class_wins
from .outputs import output_count
from .text import decimal, form_comment, joined, saved_fields, states
from .words import amount

NORMS = {math.inf: "L∞", 2: "L2", 1: "L1"}
_KIND = "robustness"
_LONGEST_NAME = 200


@dataclass(frozen=True)
class Preparation:
    """How pixels become the network's inputs: (pixel - mean) / deviation.

    `mean` and `deviation` have one entry, one for each channel in the network's order, or one for each input.
    """

    mean: tuple[float, ...] = (0.0,)
    deviation: tuple[float, ...] = (1.0,)
    pixel_range: tuple[float, float] | None = (0.0, 1.0)
    """From black to white. No pixel leaves it. None for inputs that have no limits."""
    bgr: bool = False
    flat_channels_last: bool = False

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, (*self.mean, *self.deviation, *(self.pixel_range or ())))):
            raise InputError("the mean, the deviation and the pixel range must be finite")
        if any(deviation <= 0 for deviation in self.deviation):
            raise InputError(f"a deviation is {min(self.deviation):g}: expected positive numbers")
        if self.pixel_range is not None and not self.pixel_range[0] < self.pixel_range[1]:
            low, high = self.pixel_range
            raise InputError(f"the pixel range is {low:g} to {high:g}: expected the lower end first")

    def positions(self, network: Network) -> np.ndarray | None:
        """The input indices [channels, height, width] with red first, or None if the input is no image."""
        positions = pixel_positions(network, self.flat_channels_last)
        return positions[::-1] if positions is not None and self.bgr else positions

    def normalise(self, network: Network, pixels: np.ndarray) -> np.ndarray:
        """Network inputs [..., inputs] for pixels of the same shape. `pixels` is the inverse."""
        inputs: np.ndarray = (pixels - self.per_input(network, "mean")) / self.per_input(network, "deviation")
        return inputs

    def box(self, network: Network, pixels: np.ndarray, radius: float | np.ndarray) -> np.ndarray:
        """The two ends [2, ..., inputs] of the network's inputs, as each pixel moves by up to `radius`."""
        low, high = self.pixel_range or (-math.inf, math.inf)
        return self.normalise(network, np.stack([pixels - radius, pixels + radius]).clip(low, high))

    def pixels(self, network: Network, inputs: np.ndarray) -> np.ndarray:
        pixels: np.ndarray = inputs * self.per_input(network, "deviation") + self.per_input(network, "mean")
        return pixels

    def per_input(self, network: Network, name: str) -> np.ndarray:
        values, size = np.array(getattr(self, name), dtype=np.float64), network.size(0)
        positions = pixel_positions(network, self.flat_channels_last)
        if len(values) in (1, size):
            return np.broadcast_to(values, size)
        if positions is None or len(values) != len(positions):
            each = (
                f"{size:,} (one for each input)" if positions is None else f"{len(positions)} (one a channel)"
            )
            raise InputError(f"the {name} has {len(values):,} numbers: expected 1 or {each}")
        spread = np.empty(size)
        spread[positions] = values[:, None, None]
        return spread


@dataclass(frozen=True)
class Robustness:
    """Class `label` wins on the ball of `radius` around `centre` [inputs], both in pixel units.

    The ball is that of the `norm` ∞, 2 or 1, cut off at the pixel range.
    """

    centre: tuple[float, ...]
    radius: float
    label: int
    preparation: Preparation = Preparation()
    class_names: tuple[str, ...] = ()
    norm: float = math.inf

    def centre_input(self, network: Network) -> np.ndarray:
        if len(self.centre) != network.size(0):
            raise InputError(
                f"the input has {len(self.centre):,} values, but the network takes {network.size(0):,}"
            )
        return self.preparation.normalise(network, np.array(self.centre))

    def predicted(self, network: Network) -> int:
        """The class of the centre. If it is not `label`, the property is false at any radius."""
        scores = label.scores if (label := label_output(network)) else network
        return int(scores(torch.from_numpy(self.centre_input(network))[None]).argmax())

    def property(self, network: Network) -> Property:
        """The property over the normalised inputs, on the box around the ball. It has no VNN-LIB text."""
        classes, centre = class_count(network), np.array(self.centre)
        self.centre_input(network)
        if classes < 2:
            raise InputError(
                "the network has one output, but robustness compares at least 2 classes: "
                "state a threshold such as y0 ≥ 0.5 under Output range"
            )
        if self.norm not in NORMS:
            raise InputError(f"the norm is {self.norm:g}: expected inf, 2 or 1")
        if not 0 <= self.radius < math.inf:
            raise InputError(f"the radius is {self.radius:g}: expected a number that is 0 or more")
        if self.class_names and len(self.class_names) != classes:
            raise InputError(
                f"there are {len(self.class_names):,} class names, but the network has {classes:,} classes"
            )
        if any(not 0 < len(name) <= _LONGEST_NAME for name in self.class_names):
            raise InputError(f"a class name is empty, or longer than {_LONGEST_NAME} characters")
        low, high = self.preparation.pixel_range or (-math.inf, math.inf)
        if not low <= centre.min() <= centre.max() <= high:
            raise InputError(
                f"the input's values run from {centre.min():g} to {centre.max():g}, outside the pixel range "
                f"{low:g} to {high:g}: change the range, or say what units the file is in"
            )
        lower, upper = self.preparation.box(network, centre, self.radius)
        wins = class_wins(lower, upper, self.label, classes)
        if (label := label_output(network)) is None:
            return wins
        row = torch.eye(output_count(network), dtype=torch.float64)[label.position, None]
        value = torch.tensor([label.classes[self.label]], dtype=torch.float64)
        other = (Condition(sign * row, -sign * value, torch.tensor([True])) for sign in (1, -1))
        return Property((replace(wins.regions[0], conditions=tuple(other)),))

    def is_plain(self, network: Network) -> bool:
        """Whether the property is a box with a comparison of outputs for each rival class."""
        return self.norm == math.inf and label_output(network) is None

    def spec(self, network: Network) -> Spec:
        """What to pose. An L∞ ball is a box, which needs no text."""
        return self.property(network) if self.norm == math.inf else read_vnnlib(self.text(network))

    def problem(self, network: Network, name: str) -> Problem:
        return pose(network, read_vnnlib(self.text(network)), name)

    def text(self, network: Network) -> str:
        """The property in VNN-LIB."""
        box, fields = self.property(network), asdict(self)
        if self.norm == math.inf:
            del fields["norm"]
            moves, ball = f"each pixel moves by up to {self.radius:g}", ""
        else:
            moves = f"the input moves by up to {self.radius:g} in {NORMS[self.norm]}"
            ball = f"\n; The ball.\n(assert {self._ball(network)})\n" if self.radius else ""
        wins = "Class {} is the label" if label_output(network) else "Output {} is above every other"
        comments = [f"{wins.format(self.label)} while {moves}.", form_comment(_KIND, fields)]
        return write_vnnlib(box, comments) + ball

    def _ball(self, network: Network) -> str:
        """Σ |deviation · (x − centre)|ᵖ ≤ radiusᵖ. A deviation that all inputs share divides the radius."""
        scales, radius = self.preparation.per_input(network, "deviation"), self.radius
        if (scales == scales[0]).all():
            scales, radius = scales / scales[0], radius / scales[0]
        terms = []
        for k, (middle, scale) in enumerate(zip(self.centre_input(network), scales, strict=True)):
            move = f"(- X_{k} {decimal(middle):f})"
            move = move if scale == 1 else f"(* {decimal(scale):f} {move})"
            terms.append(f"(abs {move})" if self.norm == 1 else f"(* {move} {move})")
        with localcontext(prec=40):  # The square of 17 digits is exact.
            return f"(<= {joined('+', terms)} {decimal(radius) ** int(self.norm):f})"

    def claim(self, network: Network) -> str:
        winner = self.class_names[self.label] if self.class_names else f"class {self.label}"
        what = "input" if self.preparation.positions(network) is None else "image"
        limits = self.preparation.pixel_range
        scale = f" on a scale of {amount(limits[0])} to {amount(limits[1])}" if limits else ""
        return (
            f"{winner} wins, for every {what} within {NORMS[self.norm]} distance {amount(self.radius)}{scale}"
        )


def class_count(network: Network) -> int:
    return len(label.classes) if (label := label_output(network)) else output_count(network)


def robustness_of(problem: Problem) -> Robustness | None:
    """The form saved in the property's VNN-LIB text, if there is one and it gives the same property."""
    fields, regions = saved_fields(problem, _KIND), problem.property.regions
    if fields is None or len(regions) != 1:
        return None
    try:
        form = _from_json(fields)
        with np.errstate(all="ignore"):
            if not form.is_plain(problem.networks[0]):
                return form if states(problem, form.text(problem.networks[0])) else None
            (made,) = form.property(problem.network).regions
    except (ValueError, TypeError, KeyError, OverflowError):
        return None
    (region,) = regions
    if (
        problem.property.composition
        or len(made.conditions) != len(region.conditions)
        or region.favourite != form.label
    ):
        return None
    rows = ((a.rows, b.rows) for a, b in zip(made.conditions, region.conditions, strict=True))
    pairs = [(made.lower, region.lower), (made.upper, region.upper), *rows]
    return form if all(torch.equal(*pair) for pair in pairs) else None


def _from_json(fields: dict[str, Any]) -> Robustness:
    given = fields["preparation"]
    mean, deviation = (tuple(map(float, given[key])) for key in ("mean", "deviation"))
    preparation = Preparation(mean, deviation, None, bool(given["bgr"]), bool(given["flat_channels_last"]))
    if given["pixel_range"] is not None:
        low, high = map(float, given["pixel_range"])
        preparation = replace(preparation, pixel_range=(low, high))
    centre, names = tuple(map(float, fields["centre"])), tuple(map(str, fields["class_names"]))
    norm = float(fields.get("norm", math.inf))
    return Robustness(centre, float(fields["radius"]), int(fields["label"]), preparation, names, norm)
