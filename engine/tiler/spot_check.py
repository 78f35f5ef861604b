"""The check before a run: does the scene fit the network, and do its enclosures hold its own observations?

Sampling can refute an enclosure but never prove it. A scene that passes is still trusted to be sound.
"""

from collections.abc import Sequence

import numpy as np

from ..errors import InputError
from ..graph.network import Network
from .guard import guarded
from .scene import Array, Scene

_MOST_TILES, _FEWEST_TILES, _VALUES = 256, 8, 2**18
"""As many tiles are checked at once as have about this many input values between them."""
_ROUNDS = 24
_MOST_CORNERS = 16
_ARITHMETIC = 2.0**-48
"""The relative error allowed to this check's own evaluation of a zonotope."""


def spot_check(
    scene: Scene, network: Network, widths: Sequence[float], correlated: bool = False, seed: int = 0
) -> None:
    """Test the enclosures on sampled states and noise, in tiles of the cell `widths` and in smaller ones.

    Raises:
        InputError: the scene does not fit the network, its code fails or gives unusable numbers, or an
            observation or a truth lies outside its enclosure. The message has the state.
    """
    scene = guarded(scene, rounded=False)
    check_sizes(scene, network)
    _check_request(scene, widths, correlated)
    random = np.random.default_rng(seed)
    low, high = _tiles(scene, widths, random)
    if not scene.certified:
        for states in (low, high, random.uniform(low, high)):
            scene.observe(states)
            scene.observe_noisy(states, scene.noise * random.uniform(-1, 1, (len(low), scene.inputs)))
            scene.truth(states)
        return

    box, truths = scene.enclose(low, high), scene.truth_range(low, high)
    zonotope = scene.correlate(low, high) if correlated else None
    dtype = np.dtype(np.float64) if network.original is None else network.original.dtype
    for fractions in _fractions(low.shape, random):
        states = np.where(fractions == 1, high, np.minimum(low + fractions * (high - low), high))
        observed, true = [("its box", *box)], [("its truth_range", *truths)]
        if zonotope:
            sides = np.where(high > low, high - low, np.inf)  # A side of no width has the symbol 0.
            symbols, scale = (2 * states - low - high) / sides, (np.abs(low) + np.abs(high)) / sides
            observed.append(("its correlated enclosure", *_slice(symbols, scale, *zonotope[:3])))
            true.append(("its correlated enclosure", *_slice(symbols, scale, *zonotope[3:])))
        for name, lower, upper in true:
            _require(scene, "truth", scene.truth(states), name, lower, upper, states, low, high)
        for kind, inputs in _observations(scene, states, random):
            for name, lower, upper in observed:
                _require(scene, kind, inputs, name, lower, upper, states, low, high)
                cast = inputs.astype(dtype).astype(np.float64)
                cast_kind = f"{kind} (once cast to the network's {dtype}, which the scene must allow for)"
                _require(scene, cast_kind, cast, name, lower, upper, states, low, high)


def check_sizes(scene: Scene, network: Network) -> None:
    """Raise InputError unless the network takes the scene's observations and gives its answers."""
    ours, theirs = ([size for size in shape if size > 1] for shape in (scene.shape, network.input_shape))
    if scene.inputs != network.size(0) or (len(ours) == len(theirs) and ours != theirs):
        raise InputError(
            f"the scene {scene.name} observes {scene.inputs} values in the shape {list(scene.shape)}, "
            f"but the network takes {network.size(0)} in the shape {list(network.input_shape)}"
        )
    answers, outputs = len(scene.outputs or scene.classes), network.size(network.depth)
    if answers != outputs:
        kind = "classes" if scene.classes else "outputs"
        raise InputError(
            f"the scene {scene.name} has {answers} {kind}, but the network has {outputs} outputs"
        )


def _check_request(scene: Scene, widths: Sequence[float], correlated: bool) -> None:
    if len(widths) != len(scene.variables) or not all(0 < width < np.inf for width in widths):
        names = ", ".join(variable.name for variable in scene.variables)
        raise InputError(
            f"the cell widths are {list(widths)}: expected a positive number for each of {names}"
        )
    if correlated and not (scene.correlated and scene.certified):
        raise InputError(
            f"the scene {scene.name} has no correlated enclosure: it needs enclose and correlate"
        )


def _tiles(scene: Scene, widths: Sequence[float], random: np.random.Generator) -> tuple[Array, Array]:
    """Corners [tiles, d] of the first, the last and random cells. A quarter are split further."""
    count = int(np.clip(_VALUES // scene.inputs, _FEWEST_TILES, _MOST_TILES))
    low, high = np.empty((2, count, len(widths)))
    for axis, (variable, width) in enumerate(zip(scene.variables, widths, strict=True)):
        starts, ends = variable.cells(max(width, (variable.high - variable.low) / 2**20))
        chosen = np.append([0, len(starts) - 1], random.integers(len(starts), size=count - 2))
        low[:, axis], high[:, axis] = starts[chosen], ends[chosen]
        for depth in range(0 if variable.discrete else 4):
            part = slice(count - count // (4 << depth), count)
            middle = variable.middle(low[part, axis], high[part, axis])
            first = random.random(len(middle)) < 0.5
            high[part, axis] = np.where(first, middle, high[part, axis])
            low[part, axis] = np.where(first, low[part, axis], middle)
    return low, high


def _fractions(shape: tuple[int, ...], random: np.random.Generator) -> list[Array]:
    """Places in each tile, from 0 to 1 along each axis: corners, the centre, then inner and edge points."""
    axes = np.arange(shape[1])
    if 2 ** len(axes) <= _MOST_CORNERS:
        places = [np.broadcast_to(corner >> axes & 1, shape) for corner in range(2 ** len(axes))]
    else:
        places = list(random.integers(2, size=(_MOST_CORNERS, *shape)))
    inner = random.uniform(-0.2, 1.2, (_ROUNDS, *shape)).clip(0, 1)
    return [np.asarray(place, np.float64) for place in (*places, np.full(shape, 0.5), *inner)]


def _observations(scene: Scene, states: Array, random: np.random.Generator) -> list[tuple[str, Array]]:
    found = [("input", scene.observe(states))]
    if scene.noise:
        noise = scene.noise * random.uniform(-2, 2, (len(states), scene.inputs)).clip(-1, 1)
        found.append(("noisy input", scene.observe_noisy(states, noise)))
    return found


def _slice(symbols: Array, scale: Array, centre: Array, shared: Array, private: Array) -> tuple[Array, Array]:
    """A zonotope's box at fixed shared `symbols` [tiles, d], whose rounding errors grow with `scale`."""
    middle = centre + np.einsum("nd,ndi->ni", symbols, shared)
    size = np.abs(centre) + private + np.einsum("nd,ndi->ni", 1 + scale, np.abs(shared))
    return middle - private - _ARITHMETIC * size, middle + private + _ARITHMETIC * size


def _require(
    scene: Scene, kind: str, values: Array, enclosure: str, lower: Array, upper: Array, *where: Array
) -> None:
    excess = np.maximum(lower - values, values - upper)
    tile, position = np.unravel_index(excess.argmax(), excess.shape)
    if excess[tile, position] > 0:
        state, low, high = (scene.describe(states[tile]) for states in where)
        value, least, most = (float(array[tile, position]) for array in (values, lower, upper))
        raise InputError(
            f"the scene {scene.name} is unsound: in the state ({state}), the {kind} at index {position} is "
            f"{value}, but {enclosure} gives {least} to {most} for the tile from ({low}) to ({high})"
        )
