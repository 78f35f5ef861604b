"""A run of `auto` on a trace, from whatever leaves are open in it."""

import heapq
import math
import time
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import torch

from ...domains.forms import Array
from ...domains.points import Runner
from ...domains.subproblem import SubProblem
from ...errors import OverBudget
from ...proofs.bound_cache import BoundCache
from ...proofs.fixes import Bisection, Fix, Split, Tighten
from ...proofs.snapshot import TreeSnapshot
from ...proofs.steps import Stuck, apply, attack_node, examine_roots, note_real_cause
from ...proofs.tree import MAX_NODES, Decision, Outcome, ProofTree
from ..options import AUTO, Author
from ..ranking import Case, Obstacle
from .attacks import LAST_WAVE, pgd_attack, sample
from .batch import Batch
from .box_search import BoxSearch, bisection_works, boxes_of
from .deciding import BLAME, decide
from .split_search import SplitSearch

Events = Iterator[Decision | Stuck]

_AUTHOR = Author(AUTO)
_FIRST_WAVE_AFTER = {BoxSearch: 1024, SplitSearch: 512}
"""Fixes. Each later wave of attack comes after four times as many."""


def finish(trace: ProofTree, cache: BoundCache, max_fixes: int | None, memory: int | None) -> Events:
    """Extend the trace until it has a verdict or `max_fixes` fixes. See `refine`.

    Complete for ReLU and LeakyReLU networks, given time: only a margin within rounding of 0 stays open.
    """
    examine_roots(trace, cache, attack=False, intervals=range(trace.roots))
    yield from _Run(trace, cache, max_fixes, memory).events()
    note_real_cause(trace)


class _Run:
    def __init__(
        self, trace: ProofTree, cache: BoundCache, max_fixes: int | None, memory: int | None
    ) -> None:
        self._trace, self._cache = trace, cache
        self._max_fixes = math.inf if max_fixes is None else max_fixes
        self._room = math.inf if memory is None else memory * 2**20 / 4
        self._waiting: list[tuple[float, int]] = []
        """The open nodes that are decided one by one, worst first."""
        self._waves: set[tuple[int, int]] = set()
        """Each input box and wave of attack that it has had."""

    @property
    def _fixes_left(self) -> float:
        if len(self._trace.bound) + 2**14 > MAX_NODES:
            raise OverBudget(f"the trace has reached its limit of {MAX_NODES:,} sub-problems")
        return 0 if self._trace.refutation else self._max_fixes - self._trace.fixes

    def events(self) -> Events:
        trace, cache = self._trace, self._cache
        for root in range(trace.roots):
            if trace.refutation is None and trace.is_open(root):
                (sample if cache.tightened.suits_boxes(root) else attack_node)(trace, cache, root)
        for search, nodes in self._searches_under_way():
            yield from self._search(search, nodes)
        while self._waiting and trace.refutation is None:
            cache.check_cancelled()
            yield from self._move(heapq.heappop(self._waiting)[1])

    def _wait(self, nodes: Sequence[int]) -> None:
        for node in nodes:
            if self._trace.bound[node] <= 0:
                heapq.heappush(self._waiting, (self._trace.bound[node], node))

    def _searches_under_way(self) -> Iterator[tuple[BoxSearch | SplitSearch, Sequence[int]]]:
        """The open leaves that belong in a batched search, together. The others join the waiting ones."""
        trace, cache, known = self._trace, self._cache, dict[int, SubProblem]()
        snapshot = TreeSnapshot.latest(trace)
        if trace.refutation or not snapshot.open_nodes:
            return
        nodes, tree_index, columns = np.array(snapshot.open_nodes), snapshot.tree_index, snapshot.columns
        anchors, cuts = (
            tree_index.highest_through(columns.bisects)[nodes],
            tree_index.count_above(columns.bisects)[nodes],
        )
        bisected = (anchors != nodes) & (tree_index.count_above(columns.tightens)[nodes] > 0)
        alone = np.ones(len(nodes), np.bool_)
        for anchor in dict.fromkeys(anchors[bisected].tolist()):
            like = trace.subproblem(anchor, known)
            if self._fixes_left > 0 and like == like.base and bisection_works(cache, like.region):
                alone &= ~(own := bisected & (anchors == anchor))
                boxes, bounds = boxes_of(snapshot, nodes[own], like.region), columns.bounds_of(nodes[own])
                yield BoxSearch(cache, like, *boxes, cuts[own], bounds, self._room), nodes[own].tolist()
        by_base = defaultdict[SubProblem, list[int]](list)
        for node in nodes[alone].tolist():
            cache.check_cancelled()
            sub = trace.subproblem(node, known)
            if sub.tightenings and sub != sub.base and not bisection_works(cache, sub.region):
                by_base[sub.base].append(node)
            else:
                self._wait([node])
        for base, group in by_base.items():
            if self._fixes_left > 0 and not cache.abstractions(base).empty:
                subs = [trace.subproblem(node, known) for node in group]
                yield SplitSearch(cache, subs, columns.bounds_of(np.array(group)), self._room), group
            else:
                self._wait(group)

    def _move(self, node: int) -> Events:
        trace, cache, started = self._trace, self._cache, time.monotonic()
        sub, condition = trace.subproblem(node), trace.worst_condition(node)
        if self._fixes_left <= 0:
            self._waiting.clear()
            return
        if sub.rounds and not cache.tightened.boxed(sub) and not cache.abstractions(sub).empty:
            symbols = torch.from_numpy(cache.tightened.start(sub)[1].symbols)
            (lead,) = Runner(cache.abstractions(sub)).inputs(symbols).numpy()
            if self._attack(node, sub.region, sub.rounds - 1, lead):
                return
        ranking, trial = decide(cache, Case(sub, condition), self._fixes_left)
        fix, bounds = ranking.choice, np.array([trace.outcome(node).bounds])
        if isinstance(fix, Obstacle):
            attack_node(trace, cache, node)
            if trace.refutation is None:
                yield Stuck(node, Obstacle.REAL_VIOLATION if trace.seen[node] <= 0 else fix)
        elif trial:
            yield from self._search(trial.search, [node], trial.batches)
        elif isinstance(fix, Split):
            yield from self._search(SplitSearch(cache, [sub], bounds, self._room), [node])
        elif isinstance(fix, Bisection) and ranking.measure == BLAME:
            lower, upper = (end[None] for end in cache.tightened.box(sub))
            cuts = np.array([len(sub.cuts)])
            yield from self._search(BoxSearch(cache, sub, lower, upper, cuts, bounds, self._room), [node])
        else:
            decision = self._apply(node, sub, fix, condition, started)
            self._wait(decision.children)
            yield decision

    def _apply(self, node: int, sub: SubProblem, fix: Fix, condition: int, started: float) -> Decision:
        trace, tightened = self._trace, self._cache.tightened
        if not (isinstance(fix, Tighten) and tightened.boxed(child := fix.apply(sub))):
            return apply(trace, self._cache, node, fix, _AUTHOR, condition, started)
        # The kernel's bounds are all that the search needs. Nobody may ever ask for the zonotopes.
        outcome = Outcome(tuple(tightened.proved(child, trace.outcome(node).bounds)), trace.seen[node])
        return trace.divide(node, fix, _AUTHOR, condition, time.monotonic() - started, [outcome])

    def _search(
        self, search: BoxSearch | SplitSearch, given: Sequence[int], done: Sequence[Batch] = ()
    ) -> Events:
        """Record a search's batches to its end, with ever rarer waves of attack in between."""
        trace, nodes, ready = self._trace, array("i", given), list(reversed(done))
        root, first, wave = trace.subproblem(given[0]).region, trace.fixes, 0
        while (ready or search) and self._fixes_left > 0:
            self._cache.check_cancelled()
            if (batch := ready.pop() if ready else search.advance(self._fixes_left)) is None:
                continue
            fixes, found, least = batch
            size, parents = len(trace.bound), np.array([nodes[number] for number in fixes.nodes.tolist()])
            if done:  # A trial does not know what the node's own parent had proved.
                fixes = fixes._replace(bounds=np.maximum(fixes.bounds, trace.outcome(given[0]).bounds))
            decision = trace.halve(fixes._replace(nodes=parents), _AUTHOR)
            nodes.extend(range(size, len(trace.bound)))
            trace.observe(root, least, None)
            if found:
                trace.observe(size + found[0], math.inf, found[1])
            yield decision
            if search and trace.fixes - first >= _FIRST_WAVE_AFTER[type(search)] << 2 * wave and not found:
                wave += 1
                self._attack(given[0], root, wave, search.lead)
        if trace.refutation is not None:  # A trial's later batches may not be on record, nor their nodes.
            return
        self._wait([nodes[number] for number in search.left if number < len(nodes)])
        if isinstance(search, SplitSearch):
            yield from (Stuck(nodes[number], Obstacle.REAL_VIOLATION) for number in search.flat)

    def _attack(self, node: int, root: int, wave: int, lead: Array | None) -> bool:
        """Launch a wave, unless the input box has had it. Returns whether there is a counterexample now."""
        if (root, wave) not in self._waves:
            self._waves.add((root, wave))
            if wave and self._cache.tightened.suits_boxes(root):
                sample(self._trace, self._cache, root, min(wave, LAST_WAVE) + 1)
            if self._trace.refutation is None:
                pgd_attack(self._trace, self._cache, node, min(wave, LAST_WAVE), lead)
        return self._trace.refutation is not None
