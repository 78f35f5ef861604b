"""Which tiles to split next, and when to stop. Both are functions of the present tiles alone.

A smaller tile cannot be expected to beat the enclosure of a single state, which noise or a loose `enclose`
keeps wider than a point. Where that enclosure is itself too loose for the gap, refinement gets as near to it
as the gap and ends.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..domains.forms import Indices
from .scene import Array, Variable, relative_sides
from .tiles import Status, Tiles
from .tiling import Tiling

Probe = Callable[[Array], Tiles]
"""Bounds single states [states, d], as tiles of no width."""

SAMPLES_A_CHILD = 2
_NARROWEST = 2.0**-24
"""No side is split that is a smaller share than this of its variable's range."""
_AXES_A_SPLIT = 3
_CLOSE, _LONGEST = 0.6, 256
"""A side is halved if it has this share of the greatest blame, or is so many times as long as that side."""
_PROBES = 64


class Ending(NamedTuple):
    """Whether a refinement reached its gap, and a sentence on why it ended."""

    converged: bool
    reason: str


def choose(tiling: Tiling, gap: float, most: int, probe: Probe) -> Indices | Ending:
    """The indices of up to `most` tiles to split, worst first, or the `Ending` if there are none."""
    return (_choose_undecided if tiling.scene.classes else _choose_worst)(tiling, gap, most, probe)


def _choose_worst(tiling: Tiling, gap: float, most: int, probe: Probe) -> Indices | Ending:
    scene, bound = tiling.scene, tiling.bound
    excess, reasons = np.zeros(tiling.tiles), []
    for k in np.flatnonzero(tiling.highest - tiling.lower > gap):
        worst = bound[:, k].argmax()
        state = tiling.witness[worst, k]
        floor, name = probe(state[None]).bound[0, k], scene.outputs[k].name
        if tiling.lower[k] + gap < floor and tiling.highest[k] <= floor + gap:
            reasons.append(
                f"the enclosure of the single state {scene.describe(state)} already allows an error of "
                f"{floor:.6g} in {name}"
            )
        elif not _splittable(tiling, np.array([worst])).all():
            reasons.append(f"the worst tile for {name}, at {scene.describe(state)}, is too small to split")
        else:
            least = floor if floor > tiling.lower[k] + gap else tiling.lower[k]
            np.maximum(excess, bound[:, k] - least - gap, out=excess)
            excess[worst] = max(excess[worst], np.finfo(np.float64).tiny)
    chosen = np.flatnonzero(excess)
    if len(chosen):
        chosen = _greatest(chosen, excess[chosen], most)
        chosen = chosen[_splittable(tiling, chosen)]
    if len(chosen):
        return chosen
    if excess.any():
        reasons.append("the worst tiles are too small to split")
    if reasons:
        return Ending(False, f"The gap {gap:g} cannot be reached: {'; '.join(reasons)}.")
    return Ending(True, f"Each global bound is within {gap:g} of the greatest error really seen.")


def _choose_undecided(tiling: Tiling, gap: float, most: int, probe: Probe) -> Indices | Ending:
    undecided = np.flatnonzero(tiling.status == Status.UNDECIDED)
    low, high = tiling.low[undecided], tiling.high[undecided]
    volumes = tiling.scene.volumes(low, high)
    share = volumes.sum()
    if share <= gap:
        return Ending(True, f"The undecided share of the state space is at most {gap:g}.")
    random = np.random.default_rng((tiling.plan.seed, tiling.tiles))
    drawn = random.choice(len(undecided), _PROBES, p=volumes / share)
    states = random.uniform(low[drawn], high[drawn]).clip(low[drawn], high[drawn])
    irreducible = share * np.mean(probe(states).status == Status.UNDECIDED)
    if gap < irreducible and share <= irreducible + gap:
        return Ending(
            False,
            f"The gap {gap:g} cannot be reached: in about {100 * irreducible:.3g}% of the state space, "
            "not even the enclosure of a single state is decided.",
        )
    able = _splittable(tiling, undecided)
    if not able.any():
        return Ending(
            False, f"The gap {gap:g} cannot be reached: the undecided tiles are too small to split."
        )
    return _greatest(undecided[able], volumes[able], most)


def _greatest(tiles: Indices, scores: Array, most: int) -> Indices:
    """The tiles with the greatest scores, in falling order. Ties go to the earlier tile."""
    if len(tiles) > most:
        kept = scores >= np.partition(scores, -most)[-most]
        tiles, scores = tiles[kept], scores[kept]
    return tiles[np.argsort(-scores, kind="stable")[:most]]


def _splittable(tiling: Tiling, tiles: Indices) -> np.typing.NDArray[np.bool_]:
    return np.asarray(_sides(tiling.scene.variables, tiling.low[tiles], tiling.high[tiles]).any(axis=1))


def _sides(variables: Sequence[Variable], low: Array, high: Array) -> Array:
    """Each side [N, d] as a share of its variable's range, or 0 if it is not to be split."""
    sides = relative_sides(variables, low, high)
    distinct = high - low > 1024 * np.spacing(np.maximum(np.abs(low), np.abs(high)))
    return np.where((sides > _NARROWEST) & distinct, sides, 0)


def children(variables: Sequence[Variable], tiles: Tiles) -> tuple[Array, Array, Indices]:
    """Halve the most blamed sides, or without blame the widest. Returns corners, and each child's parent."""
    low, high = tiles.low.copy(), tiles.high.copy()
    sides = _sides(variables, low, high)
    blame = np.where(sides > 0, tiles.blame, 0)
    known = (blame.max(axis=1, keepdims=True) > 0) & ~np.isnan(tiles.blame)
    # The blame is an estimate, so no side is left to grow very much longer than the one that is split.
    scores = np.where(
        known,
        np.maximum(
            blame, sides / (_LONGEST * sides[np.arange(len(low)), blame.argmax(axis=1), None] + _NARROWEST)
        ),
        sides,
    )
    ranks = np.argsort(np.argsort(-scores, axis=1, kind="stable"), axis=1)
    wanted = ~known | (scores >= _CLOSE * scores.max(axis=1, keepdims=True))
    halved, parents = (sides > 0) & wanted & (ranks < _AXES_A_SPLIT), np.arange(len(low))
    for axis, variable in enumerate(variables):
        cut = np.flatnonzero(halved[parents, axis])
        if len(cut):
            ends = low[cut, axis], high[cut, axis]
            middle = variable.middle(*ends)
            middle = np.where((ends[0] < middle) & (middle < ends[1]), middle, ends[0] / 2 + ends[1] / 2)
            first_new = len(low)
            low, high, parents = np.r_[low, low[cut]], np.r_[high, high[cut]], np.r_[parents, parents[cut]]
            high[cut, axis] = low[first_new:, axis] = middle
    order = np.argsort(parents, kind="stable")
    return low[order], high[order], parents[order]


def inherit(tiles: Tiles, parents: Tiles, bounds: bool) -> None:
    """Copy a parent's witness to the child that holds it, if its error is greater. Rows are paired.

    With `bounds`, a lower bound is copied too. It holds for the child's states, if not for all of its box.
    """
    if bounds:
        np.minimum(tiles.bound, parents.bound, out=tiles.bound)
    inside = ((tiles.low[:, None] <= parents.witness) & (parents.witness <= tiles.high[:, None])).all(axis=2)
    greater = inside & (parents.sampled > tiles.sampled)
    np.copyto(tiles.sampled, parents.sampled, where=greater)
    np.copyto(tiles.witness, parents.witness, where=greater[:, :, None])
