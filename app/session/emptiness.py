"""Sub-problems that hold no input. Below a tightening the search may record a bound for one, unawares."""

import math
from functools import partial

import numpy as np

from ...engine.diagnosis.projection.samples import executions
from ...engine.domains.subproblem import SubProblem
from ...engine.proofs.bound_cache import BoundCache
from ...engine.proofs.snapshot import Status, TreeSnapshot
from ...engine.proofs.tree import ProofTree
from ...views.debug.scene import Scene
from ...views.debug.tree import Folds, rows
from .jobs import Fetcher, Urgency


def is_empty(trace: ProofTree, node: int, sub: SubProblem, cache: BoundCache) -> bool:
    """As the page finds it when the node is selected."""
    if trace.bound[node] == math.inf or not (sub.splits and sub.tightenings):
        return trace.bound[node] == math.inf
    return cache.store.remember(
        ("empty", sub),
        lambda: cache.abstractions(sub).empty or cache.zonotope(sub, trace.worst_condition(node)).empty,
    )


def has_inputs(trace: ProofTree, node: int, cache: BoundCache) -> bool:
    """Below a tightening, an empty node may pass `is_empty` too. So there a real input must be found."""
    if is_empty(trace, node, sub := trace.subproblem(node), cache):
        return False
    if not (sub.splits and sub.tightenings):
        return True
    no_corners = np.zeros((0, len(cache.abstractions(sub).free)))
    return cache.store.remember(("inputs", sub), lambda: len(executions(cache, sub, no_corners)[0]) > 0)


def nearest_with_inputs(cache: BoundCache, snapshot: TreeSnapshot, node: int) -> int:
    """The node if it is known to hold inputs, or else such a sibling, and so on upwards."""
    trace = snapshot.trace
    while (parent := trace.parent(node)) is not None:
        for each in sorted(snapshot.children(parent), key=lambda child: (child != node, trace.bound[child])):
            if has_inputs(trace, each, cache):
                return each
        node = parent
    return node


def add_empty_nodes(scene: Scene, folds: Folds, fetch: Fetcher) -> None:
    """Those among the closed leaves that the tree shows."""
    trace, known = scene.snapshot.trace, dict[int, SubProblem]()
    for node, *_ in rows(scene.snapshot, scene.node, folds):
        if scene.snapshot.status(node) is not Status.PROVED:
            continue
        test = partial(is_empty, trace, node, sub := trace.subproblem(node, known))
        if (node == scene.node and scene.empty) or fetch(("empty", sub), Urgency.EXTRA, "Bounding", test):
            scene.empty_nodes.add(node)
