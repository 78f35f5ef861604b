"""One neuron's activation beside the two linear bounds that stand for it."""

from dataclasses import dataclass

import numpy as np
import torch

from ...domains.forms import Array
from ...domains.points import Runner
from ...domains.subproblem import SubProblem
from ...graph.network import Neuron
from ...ops import Rectifier, Rounding
from ...proofs.bound_cache import BoundCache
from ..critical import Diagnosis
from .regions import Frame

_SWEEP = 161


@dataclass(frozen=True, eq=False)
class NeuronPicture:
    """Over [lower, upper], the output is taken to be slope·x + offset ± noise, unless `floor` is given."""

    neuron: Neuron
    lower: float
    upper: float
    slope: float
    offset: float
    noise: float
    floor: tuple[float, float] | None
    """The slope and offset of the lower bound, if it is not parallel to the upper."""
    frame: Frame
    curve: Array
    """The true activation [points, 2], across the frame."""
    parallelogram: Array
    """[4, 2]: the corners of the area between the bounds, the lower two first."""
    witness: Array | None
    """The witness's input and output, if it passes through this neuron's parallelogram."""
    violating: tuple[tuple[float, float], ...]
    """The ranges of outputs that lead to a violation while the other neurons stay as in the witness."""


def neuron_picture(
    cache: BoundCache, sub: SubProblem, condition: int, neuron: Neuron, diagnosis: Diagnosis | None
) -> NeuronPicture | None:
    """None if the neuron's range has overflowed."""
    state, (layer, position) = cache.zonotope(sub, condition), neuron
    relaxation, activation = state.relaxations[layer], state.network.activations[layer]
    lower, upper = float(relaxation.lower[position]), float(relaxation.upper[position])
    slope, offset, noise = (float(part[position]) for part in relaxation.parallelogram)
    if not noise:  # A neuron with a clear phase has only a loose range on record.
        low, high, _ = (float(end) for end in state.ranges(layer, torch.tensor([position])))
        lower, upper = min(max(lower, low), upper), max(min(upper, high), lower)
    xs = np.array([lower, upper, upper, lower])
    parallelogram = np.column_stack([xs, slope * xs + offset + noise * np.array([-1, -1, 1, 1])])
    floor = None
    if (below := relaxation.below) and float(below.slope[position]) != slope:
        floor = float(below.slope[position]), float((below.offset - below.noise)[position])
        parallelogram[:2, 1] = floor[0] * xs[:2] + floor[1]
    if not np.isfinite(parallelogram).all():
        return None
    bend = np.array([[0.0, float(activation(torch.zeros(1, dtype=torch.float64)))]])
    frame = Frame.around(
        parallelogram if isinstance(activation, Rounding) else np.vstack([parallelogram, bend]), 0.14
    )
    across = (
        np.array([frame.left, 0, frame.right])
        if isinstance(activation, Rectifier)
        else np.linspace(*frame[:2], 129)
    )
    curve = np.column_stack([across, activation(torch.from_numpy(across)).numpy()])

    point, violating = None, list[tuple[float, float]]()
    if diagnosis and (witness := diagnosis.witness) and diagnosis.critical and layer < diagnosis.critical:
        point = np.array([float(witness.values[k][position]) for k in (layer, layer + 1)])
        if layer == diagnosis.root_cause:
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
        curve,
        parallelogram,
        point,
        tuple(violating),
    )


def _below_zero(places: Array, margins: Array) -> list[tuple[float, float]]:
    below = margins <= 0
    before = np.flatnonzero(below[:-1] != below[1:])
    share = margins[before] / (margins[before] - margins[before + 1])
    crossings = places[before] + np.nan_to_num(share) * (places[1] - places[0])
    ends = np.concatenate([places[:1][below[:1]], crossings, places[-1:][below[-1:]]]).tolist()
    return list(zip(ends[::2], ends[1::2], strict=True))
