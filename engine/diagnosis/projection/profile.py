"""The profile of a run: which layers, neurons and inputs its fixes named, and what those gained."""

from typing import NamedTuple

import numpy as np

from ...domains.forms import Array, Indices
from ...graph.network import Neuron
from ...proofs.snapshot import TreeSnapshot

TIGHTENINGS = -1
"""Their place among the layers."""


class Tally(NamedTuple):
    layer: int
    position: int | None
    """None for a whole layer."""
    fixes: int
    gain: float
    """The mean of `gains`."""
    closed: int
    """How many of the fixes' branches were proved or empty at once."""
    seconds: float


class Profile(NamedTuple):
    layers: list[Tally]
    neurons: list[Tally]
    """Inputs too. Both lists have the most used first. A split of several neurons counts for each."""
    distinct: int
    """How many neurons and inputs were named, listed or not."""


def gains(snapshot: TreeSnapshot) -> Array:
    """For each fix, the share of the gap from its node's bound to 0 that it closed in its worst branch."""
    before = snapshot.bounds[snapshot.columns.divided]
    after = np.minimum.reduceat(snapshot.bounds, snapshot.tree_index.first_child)
    with np.errstate(all="ignore"):
        share = np.where(np.isfinite(before) & (before < 0), 1 - after / before, 0)
    return np.where(after > 0, 1.0, share)


def fixes_of(snapshot: TreeSnapshot, neuron: Neuron) -> Indices:
    """The numbers of the fixes that split a neuron, or bisect an input."""
    layers, positions = snapshot.columns.targets.T
    fixes: Indices = _owners(snapshot)[(layers == neuron.layer) & (positions == neuron.position)]
    return fixes


def profile(snapshot: TreeSnapshot, most: int) -> Profile:
    """The `most` used layers and neurons of a run, with what their fixes gained."""
    columns, owners = snapshot.columns, _owners(snapshot)
    closed = np.add.reduceat((snapshot.bounds > 0).astype(np.intp), snapshot.tree_index.first_child)
    measures = snapshot.derive(gains), closed, columns.seconds

    depth = snapshot.trace.problem.network.depth + 1

    def tally(keys: Indices, fixes: Indices) -> dict[int, tuple[int, float, int, float]]:
        counts = np.bincount(keys)
        gain, shut, seconds = (np.bincount(keys, measure[fixes]) for measure in measures)
        used = np.flatnonzero(counts)
        return {
            int(key): (int(counts[key]), float(gain[key] / counts[key]), int(shut[key]), float(seconds[key]))
            for key in used[np.argsort(-counts[used], kind="stable")][:most]
        }

    layers, positions = columns.targets.T
    tightenings = np.flatnonzero(columns.target_counts == 0)
    fixes, once = np.divmod(np.unique(owners * depth + layers), depth)
    by_layer = tally(np.append(once + 1, np.zeros_like(tightenings)), np.append(fixes, tightenings))
    named, keys = np.unique(positions * depth + layers, return_inverse=True)
    return Profile(
        [Tally(key - 1, None, *facts) for key, facts in by_layer.items()],
        [
            Tally(int(named[key] % depth), int(named[key] // depth), *facts)
            for key, facts in tally(keys, owners).items()
        ],
        len(named),
    )


def _owners(snapshot: TreeSnapshot) -> Indices:
    """For each target, its fix."""
    return np.arange(snapshot.fixes).repeat(snapshot.columns.target_counts)
