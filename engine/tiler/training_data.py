"""The states in which a network does worst, as data to train it on."""

import io
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from .guard import guarded
from .measure import Gauge
from .scene import Array, Scene
from .tiles import Status
from .tiling import Tiling

STATES = 1000
_CELLS_A_STATE = 8
"""The states come from the worst of this many times as many cells, so that they do not crowd at one peak."""


class WorstStates(NamedTuple):
    """N states, the worst first."""

    states: Array
    """[N, variables]"""
    inputs: NDArray[np.float32]
    """[N, *shape]: what the network sees, without noise."""
    targets: NDArray[np.float32 | np.int64]
    """[N, outputs]: the right answers. For a classifier, [N]: the numbers of the right classes."""
    errors: Array
    """[N, outputs]. For a classifier, [N, 1]: the best wrong class's lead."""

    def npz(self) -> bytes:
        np.savez_compressed(stream := io.BytesIO(), **self._asdict())
        return stream.getvalue()


def worst_of(tiling: Tiling, scene: Scene, count: int = STATES) -> WorstStates:
    """Each output has its turn. A coarse map may have fewer than `count`."""
    if count < 1:
        raise InputError(f"the number of states is {count}: expected at least 1")
    rows = np.flatnonzero(tiling.status != Status.PENDING)
    if not len(rows):
        raise InputError("no tile of the map has been computed, so it has no worst states")
    scene, variables = guarded(scene), scene.variables
    low, high = np.array([(v.low, v.high) for v in variables], np.float64).T
    discrete = np.array([v.discrete for v in variables])
    side = ceil((_CELLS_A_STATE * count) ** (1 / max(int((~discrete).sum()), 1)))
    order = np.argsort(-tiling.sampled[rows], axis=0, kind="stable")
    states = tiling.witness[rows[order], np.arange(order.shape[1])].reshape(-1, len(variables))
    cells = np.where(discrete, states, np.floor(side * (states - low) / np.where(discrete, 1, high - low)))
    states = states[np.sort(np.unique(cells, axis=0, return_index=True)[1])[:count]]
    truths = scene.truth(states)
    return WorstStates(
        states,
        scene.observe(states).astype(np.float32).reshape(-1, *scene.shape),
        truths[:, 0].astype(np.int64) if scene.classes else truths.astype(np.float32),
        Gauge(scene, tiling.scene, tiling.network, correlated=False).errors(states),
    )
