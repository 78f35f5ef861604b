"""A run of `auto` on a trace, from whatever leaves are open in it."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import torch

from ...domains.deepz import DEEPZ
from ...domains.pgd import is_large
from ...domains.points import Runner
from ...domains.subproblem import SubProblem
from ...ops import Rectifier
from ...proofs.bound_cache import BoundCache
from ...proofs.columns import FixBatch
from ...proofs.fixes import Tighten
from ...proofs.snapshot import TreeSnapshot
from ...proofs.steps import bound_roots, note_real_cause
from ...proofs.tree import Decision, Outcome, ProofTree, batch_of_one
from ..attacks import attack_node
from ..loop import Branches, Frontier, Stuck, branch_and_bound
from ..nodes import Move, NodeFrontier
from ..options import AUTO
from ..ranking import Case, Obstacle
from .attacks import Waves, attack_before_bounds, is_slow, sample
from .boxes import Boxes, BoxFrontier, bisection_works, boxes_of
from .deciding import Trial, decide
from .halving import HalvingFrontier, suits_halving
from .splits import SplitFrontier

_FIRST_WAVE_AFTER = 32
"""Fixes that are made one at a time."""


def finish(
    trace: ProofTree,
    cache: BoundCache,
    max_fixes: float,
    memory: int | None,
    only: Collection[int] | None = None,
) -> Iterator[Decision | Stuck]:
    """Extend the trace until it has a verdict or `max_fixes` fixes, below the leaves `only` if given.

    Complete, given time. Only a margin within rounding of 0 stays open, or with smooth activations one within
    `TOLERANCE`.
    """
    attacked = is_slow(trace.problem.network) and trace.roots == 1
    if attacked and not trace.examined:
        attack_before_bounds(trace, cache, 0)
    if trace.refutation is None or trace.examined:
        bound_roots(trace, cache, intervals=range(trace.roots))
    rectified = all(isinstance(each, Rectifier) for each in trace.problem.network.activations.values())
    for root in range(trace.roots):
        if (
            trace.refutation is not None
            or attacked
            or not trace.is_open(root)
            or suits_halving(cache, SubProblem(root))
        ):
            continue
        if boxes := cache.tightened.suits_boxes(root):
            sample(trace, cache, root)
        # Only ReLUs are sure to be bisected so fast that PGD can wait.
        if not (boxes and rectified and cache.domain is DEEPZ) and trace.refutation is None:
            attack_node(trace, cache, root)
    if trace.refutation is None and trace.fixes < max_fixes:
        yield from branch_and_bound(AutoFrontier(trace, cache, max_fixes, memory, only), max_fixes)
    note_real_cause(trace)


class AutoFrontier(NodeFrontier):
    """It decides node by node, and hands a node to a batched frontier wherever a kernel can take over."""

    def __init__(
        self,
        tree: ProofTree,
        cache: BoundCache,
        max_fixes: float,
        memory: int | None,
        only: Collection[int] | None = None,
    ) -> None:
        super().__init__(tree, cache, ())
        self._max_fixes, self._room = max_fixes, math.inf if memory is None else memory * 2**20 / 4
        self._waves = Waves(tree, cache)
        self._attacks = {root: self._waves.schedule(root, _FIRST_WAVE_AFTER) for root in range(tree.roots)}
        self._under_way: dict[int, Frontier[Any, Any]] = {}
        """The batched frontiers of an earlier run, each under one node that stands for it in the queue."""
        for node, frontier in self._resume(only):
            self._under_way[node] = frontier
            self.wait(node, -math.inf)

    def choose(self, node: int) -> Move | Branches | Frontier[Any, Any] | None:
        tree, cache, tightened = self.tree, self.cache, self.cache.tightened
        if tree.fixes >= self._max_fixes:
            self.queue.clear()
            return None
        if node in self._under_way:
            return self._under_way.pop(node)
        sub, condition = tree.subproblem(node), tree.worst_condition(node)
        if suits_halving(cache, sub):
            return HalvingFrontier(tree, cache, [node, *self._take_alike(node)])
        if (
            sub.rounds
            and not tightened.boxed(sub)
            and tightened.branched(sub)
            and not cache.abstractions(sub).empty
        ):
            (lead,) = Runner(cache.abstractions(sub)).inputs(
                torch.from_numpy(tightened.start(sub)[1].symbols)
            )
            self._waves.launch(node, sub.rounds - 1, lead.numpy())
        if tree.refutation is not None:
            return None
        ranking, batched, trial = decide(cache, Case(sub, condition), self._max_fixes - tree.fixes)
        fix, outcome = ranking.choice, tree.outcome(node)
        if isinstance(fix, Obstacle):
            attack_node(tree, cache, node)
            self.stuck.append(Stuck(node, Obstacle.REAL_VIOLATION if tree.seen[node] <= 0 else fix))
            return None
        if trial:
            return self._adopt(node, trial)
        if batched and fix.kind == "split":
            return SplitFrontier(tree, cache, {node: sub}, self._room, self._waves)
        if batched:
            ends, cuts = (end[None] for end in tightened.box(sub)), np.array([len(sub.cuts)])
            box = Boxes(np.array([node]), next(ends), next(ends), cuts, np.array([outcome.bounds]))
            return BoxFrontier(tree, cache, sub, box, self._room, self._waves)
        if isinstance(fix, Tighten) and _kernel_bounds(cache, child := fix.apply(sub)):
            # The kernel's bounds are all that the search needs. Nobody may ever ask for the zonotopes.
            outcome = Outcome(tuple(tightened.proved(child, outcome.bounds)), outcome.seen)
            self.wait(len(tree.bound), min(outcome.bounds))
            return Branches(batch_of_one(node, fix, condition, [outcome]), AUTO.author())
        if fix.splits:
            self._attacks[sub.region](None)
        return Move(node, condition, fix, AUTO.author())

    def _take_alike(self, node: int) -> list[int]:
        """Remove the waiting nodes that can be halved in one batch with this one."""
        tree, width = self.tree, len(self.tree.outcome(node).bounds)
        alike = {
            other
            for _, other in self.queue
            if len(tree.outcome(other).bounds) == width and suits_halving(self.cache, tree.subproblem(other))
        }
        self.queue = sorted(entry for entry in self.queue if entry[1] not in alike)
        return sorted(alike)

    def _adopt(self, node: int, trial: Trial) -> Branches:
        """The whole tree of a trial, as one batch below `node`."""
        tried, columns = trial.tree, trial.tree.columns()
        numbers = np.append(node, len(self.tree.bound) + np.arange(2 * tried.fixes))
        # A trial does not know what the node's own parent had proved.
        bounds = np.maximum(columns.bounds.reshape(len(numbers), -1), self.tree.outcome(node).bounds)
        for place in trial.left:
            self.wait(int(numbers[place]), float(bounds[place].min()))
        self.stuck += [Stuck(int(numbers[place]), obstacle) for place, obstacle in trial.stuck]
        self.tree.observe(self.tree.root_of(node), tried.seen[0], None)
        splits = columns.targets[:, None], columns.at[:, None]
        fixes = FixBatch(numbers[columns.divided], *splits, columns.condition, bounds[1:], columns.seen[1:])
        found = tried.refutation and (tried.refutation.node - 1, tried.refutation.counterexample)
        return Branches(fixes, AUTO.author(), found)

    def _resume(self, only: Collection[int] | None) -> Iterator[tuple[int, Frontier[Any, Any]]]:
        """Queue the open leaves. Those that belong in a batched frontier come together, with one of them."""
        tree, cache, known = self.tree, self.cache, dict[int, SubProblem]()
        snapshot = TreeSnapshot.latest(tree)
        leaves = snapshot.open_nodes if only is None else list(filter(tree.is_open, only))
        if cache.domain is not DEEPZ or not (tree.fixes and leaves):
            self.add(leaves)
            return
        nodes, index, columns = np.array(leaves), snapshot.tree_index, snapshot.columns
        anchors, cuts = (
            index.highest_through(columns.bisects)[nodes],
            index.count_above(columns.bisects)[nodes],
        )
        bisected = (anchors != nodes) & (index.count_above(columns.tightens)[nodes] > 0)
        alone = np.ones(len(nodes), np.bool_)
        for anchor in dict.fromkeys(anchors[bisected].tolist()):
            like = tree.subproblem(anchor, known)
            if like == like.base and bisection_works(cache, like.region):
                alone &= ~(own := bisected & (anchors == anchor))
                boxes = Boxes(
                    nodes[own],
                    *boxes_of(snapshot, nodes[own], like.region),
                    cuts[own],
                    columns.bounds_of(nodes[own]),
                )
                yield int(nodes[own][0]), BoxFrontier(tree, cache, like, boxes, self._room, self._waves)
        by_base = defaultdict[SubProblem, dict[int, SubProblem]](dict)
        for node in nodes[alone].tolist():
            cache.check_cancelled()
            sub = tree.subproblem(node, known)
            if (
                sub.tightenings
                and sub != sub.base
                and cache.tightened.branched(sub)
                and not bisection_works(cache, sub.region)
            ):
                by_base[sub.base][node] = sub
            else:
                self.add([node])
        for base, subs in by_base.items():
            if cache.abstractions(base).empty:
                self.add(subs)
            else:
                yield next(iter(subs)), SplitFrontier(tree, cache, subs, self._room, self._waves)


def _kernel_bounds(cache: BoundCache, sub: SubProblem) -> bool:
    """Whether a kernel bounds a tightened sub-problem, and will go on with it if that is no proof."""
    tightened = cache.tightened
    if tightened.boxed(sub):
        return True
    if is_large(cache.problem.network) or not (sub.rounds and tightened.branched(sub)):
        return False
    return not (state := cache.abstractions(sub)).empty and bool(state.unstable_relus)
