"""One tile as an ordinary problem, to be debugged like any other.

Here a tile is its two corners [d]. The claim is that the error of output `output`, or of every output if that
is None, is at most `error`: one number, or one for each output. For classification both are ignored, and the
claim is that the true class wins.
"""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import ArrayLike

from ..errors import InputError
from ..formats.load import pose_written
from ..formats.onnx import read_onnx
from ..graph.network import Network
from ..specs.problem import Problem
from ..specs.property import Condition, Property, Region, class_wins
from .composition import composed, symbolic
from .scene import Array, Scene
from .spot_check import check_sizes
from .tiles import leads

_SAMPLES, _ROUNDS, _SURVIVORS = 256, 8, 8
"""The search for a real state: states in a round, rounds, and the best states that the next one surrounds."""


def tile_problem(
    scene: Scene,
    network: Network,
    low: ArrayLike,
    high: ArrayLike,
    error: ArrayLike,
    output: int | None = None,
    correlated: bool = False,
) -> Problem:
    """The claim over the tile's enclosure. DeepZ's bound on it is `error` minus the tile's error bound.

    With a box, the problem's input is the observation and its network is `network`. With a correlated
    enclosure, its inputs are the symbols, each in [-1, 1] and with the state variables first, and its outputs
    are the errors (or the scores of the classes). Each output has two conditions: too high, then too low.
    """
    low, high = _corners(scene, low, high)
    check_sizes(scene, network)
    answers = network.size(network.depth)
    if correlated:
        if network.original is None:
            raise InputError("a correlated tile needs a network that was read from a file or a module")
        count, observation, truth = symbolic(scene, low, high)
        upper = np.concatenate([np.sign(high - low), np.ones(count - len(low))])
        lower, network = -upper, read_onnx(composed(network.original.onnx, count, observation, truth))
    else:
        lower, upper = (end[0] for end in scene.enclose(low[None], high[None]))
    least, most = (end[0] for end in scene.truth_range(low[None], high[None]))

    if scene.classes:
        if least[0] != most[0]:
            raise InputError("the tile's states are not all of one class, so no single class must win on it")
        claim = f"the class {scene.classes[int(least[0])]} wins"
        property = class_wins(lower, upper, int(least[0]), answers)
    else:
        limits = _limits(scene, error, output)
        claim = ", ".join(
            f"{quantity.name} error at most {limit:.4g}"
            for quantity, limit in zip(scene.outputs, limits, strict=True)
            if limit < np.inf
        )
        conditions = _conditions(limits, *((np.zeros(answers),) * 2 if correlated else (least, most)))
        property = Property((Region(torch.tensor(lower), torch.tensor(upper), conditions),))
    comments = [
        f"The scene {scene.name}, from ({scene.describe(low)}) to ({scene.describe(high)}): {claim}.",
        "The inputs are the symbols of the tile's correlated enclosure, with the state variables first."
        if correlated
        else "The inputs are the observation, within the tile's box.",
    ]
    return pose_written(network, property, comments, f"{scene.name} tile: {claim}")


def observation_of(
    scene: Scene, low: ArrayLike, high: ArrayLike, correlated: bool, inputs: ArrayLike
) -> Array:
    """The observation [inputs] that an input of the tile's problem stands for."""
    low, high = _corners(scene, low, high)
    inputs, count, observation = np.asarray(inputs, np.float64).ravel(), scene.inputs, None
    if correlated:
        count, observation, _ = symbolic(scene, low, high)
    if len(inputs) != count:
        raise InputError(f"the tile's problem has {count} inputs, but {len(inputs)} were given")
    return observation(inputs) if observation else inputs


@dataclass(frozen=True, eq=False)
class Realisation:
    """A real counterexample: a state [d], its observation (with legal noise if `noisy`) and the outputs."""

    state: Array
    observation: Array
    outputs: Array
    noisy: bool


def realisation(
    scene: Scene,
    network: Network,
    low: ArrayLike,
    high: ArrayLike,
    error: ArrayLike,
    output: int | None,
    inputs: ArrayLike | None,
) -> Realisation | None:
    """Search the tile for a real state that breaks the claim. None does not prove that there is none.

    `network` is the scene's own. `inputs` are those of a violation of the tile's problem, of either kind.
    They suggest where to look and which noise to try. The network's file confirms what is found.
    """
    low, high = _corners(scene, low, high)
    limits = None if scene.classes else _limits(scene, error, output)
    start, target = _first_guess(scene, low, high, inputs)
    for noisy in (False, True) if scene.noise and target is not None else (False,):
        random, survivors = np.random.default_rng(0), start[None]
        for turn in range(_ROUNDS):
            spread = random.uniform(-1, 1, (_SAMPLES, len(low))) * (high - low) * 1.25 / 2**turn
            states = np.clip(np.vstack([survivors, np.resize(survivors, spread.shape) + spread]), low, high)
            observations, truths = scene.observe(states), scene.truth(states)
            if noisy and target is not None:
                noise = (target - observations).clip(-scene.noise, scene.noise)
                observations = scene.observe_noisy(states, noise)
            with torch.no_grad():
                outputs = network(torch.from_numpy(observations)).numpy()
            excess = _excess(outputs, truths, limits)
            ranking = np.argsort(-excess)[:_SURVIVORS]
            for best in ranking[excess[ranking] >= 0]:
                confirmed = network.original(observations[best]) if network.original else outputs[best]
                beyond = _excess(confirmed[None], truths[best, None], limits)[0]
                if beyond > 0 or (beyond == 0 and scene.classes):
                    return Realisation(states[best], observations[best], confirmed, noisy)
            survivors = states[ranking]
    return None


def _corners(scene: Scene, low: ArrayLike, high: ArrayLike) -> tuple[Array, Array]:
    low, high = np.asarray(low, np.float64), np.asarray(high, np.float64)
    count = len(scene.variables)
    if not low.shape == high.shape == (count,):
        raise InputError(
            f"the tile's corners have the shapes {low.shape} and {high.shape}: expected ({count},)"
        )
    for variable, start, end in zip(scene.variables, low, high, strict=True):
        inside = variable.low <= start <= end <= variable.high
        if not inside or (variable.discrete and not start == end == round(start)):
            expected = "one whole number" if variable.discrete else "a range"
            raise InputError(
                f"the tile has {variable.name} from {start} to {end}: "
                f"expected {expected} within {variable.low} to {variable.high}"
            )
    return low, high


def _limits(scene: Scene, error: ArrayLike, output: int | None) -> Array:
    """The largest error allowed to each output. It is infinite where nothing is claimed."""
    count, errors = len(scene.outputs), np.asarray(error, np.float64)
    if errors.shape not in ((), (1,), (count,)) or not (np.isfinite(errors) & (errors >= 0)).all():
        raise InputError(f"the error is {error!r}: expected a number of at least 0, or one for each output")
    if output is not None and not 0 <= output < count:
        raise InputError(f"output {output} does not exist: expected an output from 0 to {count - 1}")
    return np.where((np.arange(count) == output) | (output is None), errors, np.inf)


def _conditions(limits: Array, least: Array, most: Array) -> tuple[Condition, ...]:
    """An output y with its truth in [l, u] is unsafe above l + e or below u - e, both rounded inward."""
    unit, strict = torch.eye(len(limits), dtype=torch.float64), torch.ones(1, dtype=torch.bool)
    conditions = []
    for k in np.flatnonzero(limits < np.inf).tolist():
        for sign, truth in ((-1, least[k]), (1, -most[k])):
            offset = np.nextafter(limits[k] + truth, -np.inf) if truth else limits[k]
            conditions.append(Condition(sign * unit[k, None], unit.new_tensor([offset]), strict))
    return tuple(conditions)


def _first_guess(
    scene: Scene, low: Array, high: Array, inputs: ArrayLike | None
) -> tuple[Array, Array | None]:
    """The state at which to start, and the observation that noise should move towards."""
    middle = (low + high) / 2
    if inputs is None:
        return middle, None
    inputs = np.asarray(inputs, np.float64).ravel()
    if scene.correlated:
        lower, upper = scene.enclose(low[None], high[None])
        if len(inputs) != scene.inputs or not ((lower <= inputs) & (inputs <= upper)).all():
            count, observation, _ = symbolic(scene, low, high)
            if len(inputs) == count:
                return middle + inputs[: len(low)] * (high - low) / 2, observation(inputs)
    return middle, observation_of(scene, low, high, False, inputs)


def _excess(outputs: Array, truths: Array, limits: Array | None) -> Array:
    """By how much [N] each row of outputs [N, outputs] breaks the claim. For classes, 0 breaks it too."""
    if limits is not None:
        return np.asarray((np.abs(outputs - truths) - limits).max(axis=1))
    return leads(outputs, truths)
