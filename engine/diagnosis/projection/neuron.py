"""One neuron's activation beside the two linear bounds that stand for it."""

import math
from dataclasses import dataclass

import numpy as np
import torch

from ...domains.forms import Array
from ...domains.points import Runner
from ...domains.subproblem import SubProblem
from ...graph.network import Neuron
from ...ops import Activation, Jump, Rectifier
from ...proofs.bound_cache import BoundCache
from ..critical import Diagnosis
from .regions import Frame

Baseline = tuple[float, float]
"""A slope and an offset."""

_SWEEP = 161
_THIN = 0.04
"""Two lines that lie closer than this share of their rise cannot be told apart."""
_HEADROOM = 0.18
"""The share that a frame grows upwards, so that words there do not cover a curve."""


@dataclass(frozen=True, eq=False)
class NeuronPicture:
    """Over [lower, upper], the output is taken to be slope·x + offset ± noise, unless `floor` is given."""

    neuron: Neuron
    lower: float
    upper: float
    slope: float
    offset: float
    noise: float
    """Infinite where no lines hold the function over the range."""
    floor: tuple[float, float] | None
    """The slope and offset of the lower bound, if it is not parallel to the upper."""
    frame: Frame
    ceiling: float
    """The frame above this is kept clear for words."""
    baseline: Baseline | None
    """Where the bounds lie too close to tell apart, the frame shows heights above the line between them."""
    curve: tuple[Array, ...]
    """The true activation as it lies in the frame, in pieces [points, 2] that end at a jump or a pole."""
    jump: Array
    """[points, 2]: the value at a jump, and then the limits beside it that differ from that."""
    parallelogram: Array
    """[4, 2]: the corners of the area between the bounds, the lower two first."""
    witness: Array | None
    """The witness's input and output, if it passes through this neuron's parallelogram."""
    true: float
    """The activation of the witness's input."""
    violating: tuple[tuple[float, float], ...]
    """The ranges of outputs that lead to a violation while the other neurons stay as in the witness."""

    def placed(self, points: Array) -> Array:
        """Where points [count, 2] lie in the frame."""
        return _above(points, self.baseline)


def _above(points: Array, baseline: Baseline | None) -> Array:
    slope, offset = baseline or (0, 0)
    return np.column_stack([points[:, 0], points[:, 1] - slope * points[:, 0] - offset])


def neuron_picture(
    cache: BoundCache,
    sub: SubProblem,
    condition: int,
    neuron: Neuron,
    diagnosis: Diagnosis | None,
    magnify: bool = False,
) -> NeuronPicture | None:
    """Of an element-wise activation. None if the neuron's range is infinite.

    With `magnify`, a thin band gets a baseline.
    """
    state, (layer, position) = cache.zonotope(sub, condition), neuron
    relaxation, activation = state.relaxations[layer], state.network.activations[layer]
    lower, upper = float(relaxation.lower[position]), float(relaxation.upper[position])
    slope, offset, noise = (float(part[position]) for part in relaxation.parallelogram)
    if not noise:  # A neuron with a clear phase has only a loose range on record.
        low, high, _ = (float(end) for end in state.ranges(layer, torch.tensor([position])))
        lower, upper = min(max(lower, low), upper), max(min(upper, high), lower)
    if not math.isfinite(upper - lower):
        return None
    xs = np.array([lower, upper, upper, lower])
    parallelogram = np.column_stack([xs, slope * xs + offset + noise * np.array([-1, -1, 1, 1])])
    floor = None
    if (below := relaxation.below) and float(below.slope[position]) != slope:
        floor = float(below.slope[position]), float((below.offset - below.noise)[position])
        parallelogram[:2, 1] = floor[0] * xs[:2] + floor[1]
    if np.isfinite(parallelogram).all():
        frame, baseline = _framing(activation, parallelogram, (slope, offset) if magnify else None)
    else:
        frame, baseline, noise = _unbounded_frame(activation, lower, upper), None, math.inf
        parallelogram[:, 1] = np.repeat(frame[2:], 2)
    curve, ceiling = _curve(activation, frame, baseline), frame.top
    if math.isfinite(noise) and not isinstance(activation, Rectifier):
        frame = frame._replace(top=frame.top + _HEADROOM * (frame.top - frame.bottom))

    point, true, violating = None, 0.0, list[tuple[float, float]]()
    if diagnosis and (witness := diagnosis.witness) and diagnosis.critical and layer < diagnosis.critical:
        point = np.array([float(witness.values[k][position]) for k in (layer, layer + 1)])
        true = float(activation(torch.from_numpy(point[:1])))
        if layer == diagnosis.root_cause and not baseline:
            tensor, outputs = state.network.tensors[layer + 1], np.linspace(*frame[2:], _SWEEP)
            values = Runner(state).run(witness.symbols[None], torch.tensor([diagnosis.critical]))
            known = [value.expand(_SWEEP, -1) for value in values[:tensor]] + [
                values[tensor].repeat(_SWEEP, 1)
            ]
            known[-1][:, position] = torch.from_numpy(outputs)
            margins = cache.conditions(sub)[condition].margin(state.network.run(known)[-1])
            violating = _below_zero(outputs, margins.numpy())
    return NeuronPicture(
        neuron,
        lower,
        upper,
        slope,
        offset,
        noise,
        floor,
        frame,
        ceiling,
        baseline,
        curve,
        _jump(activation, frame),
        parallelogram,
        point,
        true,
        tuple(violating),
    )


def _framing(
    activation: Activation, corners: Array, middle: Baseline | None
) -> tuple[Frame, Baseline | None]:
    """A frame around the area between the bounds, and its baseline. A ReLU is shown with its kink."""
    if isinstance(activation, Rectifier):
        return Frame.around(np.vstack([corners, np.zeros(2)]), 0.14), None
    gap = (corners[[3, 2], 1] - corners[:2, 1]).max()
    baseline = middle if 1e-11 * np.abs(corners[:, 1]).max() < gap < _THIN * np.ptp(corners[:, 1]) else None
    return Frame.by_axis(_above(corners, baseline), 0.14), baseline


def _unbounded_frame(activation: Activation, lower: float, upper: float) -> Frame:
    """The range and the start of the domain, with the values that are not too near a pole or an overflow."""
    xs = np.linspace(lower, max(upper, activation.floor + max(activation.floor - lower, 0) / 2), 41)
    ys = activation(torch.from_numpy(xs)).numpy()
    ys = ys[np.abs(ys) < 1e100]
    ys = ys[np.abs(ys) <= 6 * np.median(np.abs(ys))] if len(ys) else np.zeros(1)
    return Frame.by_axis(np.array([[xs[0], min(ys.min(), 0)], [xs[-1], max(ys.max(), 0)]]), 0.14)


def _curve(activation: Activation, frame: Frame, baseline: Baseline | None) -> tuple[Array, ...]:
    """Jumps, poles and the ends of domains are all at 0, so the points crowd there."""
    if isinstance(activation, Rectifier):
        xs = np.array([frame.left, 0, frame.right])
        return (np.column_stack([xs, activation(torch.from_numpy(xs)).numpy()]),)
    near = (frame.right - frame.left) * np.geomspace(1e-9, 0.02, 24)
    even = np.linspace(*frame[:2], int(np.clip(4 * (frame.right - frame.left), 257, 2049)))
    xs = np.unique(np.concatenate([even, -near, [0], near]).clip(*frame[:2]))
    ys = _above(np.column_stack([xs, activation(torch.from_numpy(xs)).numpy()]), baseline)[:, 1]
    broken = ~np.isfinite(ys) | ((xs == 0) & isinstance(activation, Jump))
    kept = ys.clip(*frame[2:])
    broken |= np.convolve(kept == ys, np.ones(3), "same") == 0  # Of the points outside, one ends each piece.
    points, runs = np.column_stack([xs, kept])[~broken], broken.cumsum()[~broken]
    return tuple(points[runs == run] for run in np.unique(runs))


def _jump(activation: Activation, frame: Frame) -> Array:
    if not (isinstance(activation, Jump) and frame.left <= 0 <= frame.right):
        return np.zeros((0, 2))
    return np.array([[0, y] for y in dict.fromkeys([activation.at, activation.below, activation.above])])


def _below_zero(places: Array, margins: Array) -> list[tuple[float, float]]:
    below = margins <= 0
    before = np.flatnonzero(below[:-1] != below[1:])
    share = margins[before] / (margins[before] - margins[before + 1])
    crossings = places[before] + np.nan_to_num(share) * (places[1] - places[0])
    ends = np.concatenate([places[:1][below[:1]], crossings, places[-1:][below[-1:]]]).tolist()
    return list(zip(ends[::2], ends[1::2], strict=True))
