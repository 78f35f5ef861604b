"""One run of `auto` on a pool of workers, each of which takes some of the open leaves for a while."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...engine.cancellation import CancelCheck, within
from ...engine.domains.range_record import RangeRecord
from ...engine.errors import OverBudget
from ...engine.kernels.warming import warm_up
from ...engine.ops.registry import ORIGINS, register_operator
from ...engine.own_code import Origin
from ...engine.proofs.bound_cache import BoundCache
from ...engine.proofs.columns import Columns
from ...engine.proofs.settings import Search
from ...engine.proofs.snapshot import TreeSnapshot
from ...engine.proofs.subtrees import graft, pruned
from ...engine.proofs.tree import Decision, ProofTree, Refutation
from ...engine.search.auto.run import AutoFrontier
from ...engine.search.loop import Stuck, branch_and_bound
from ...engine.search.options import Tactic
from ...engine.search.refine import refine
from ...engine.traces import problem_bytes, read_problem_bytes
from ...engine.workers import KILLED, Pool, Supply, Task
from ...engine.workers.code import Code

SECONDS_ALONE = 1.0
_SHORTEST_ROUND, _SECONDS_TO_REPLY = 1.0, 0.5


class _Share(NamedTuple):
    """A worker's part of one round."""

    columns: Columns
    ranges: RangeRecord
    seconds: float
    fixes: float
    memory: int | None


class _Grown(NamedTuple):
    columns: Columns
    ranges: RangeRecord
    stuck: list[Stuck]
    refutation: Refutation | None
    over_budget: str


@dataclass(frozen=True)
class SharedSearch:
    """As `refine`. A round lasts half as long as the run so far, since a worker first retraces its paths."""

    pool: Pool
    code: Code
    timeout: float | None

    def __call__(
        self, trace: ProofTree, cache: BoundCache, tactic: Tactic, max_fixes: int | None, memory: int | None
    ) -> Iterator[Decision | Stuck]:
        started, given_up = time.monotonic(), set[int]()
        for event in refine(trace, cache, tactic, max_fixes, memory):
            yield event
            if isinstance(event, Stuck):
                given_up.add(event.node)
            ripe = time.monotonic() - started >= SECONDS_ALONE and self.pool.size
            if ripe and len(TreeSnapshot.latest(trace).open_nodes) > len(given_up) + 1:
                break
        else:
            return
        supply = Supply.of(_cache, problem_bytes(trace.problem), trace.search, self.code, tuple(ORIGINS))
        while trace.refutation is None:
            snapshot, spent = TreeSnapshot.latest(trace), time.monotonic() - started
            leaves = np.array([node for node in snapshot.open_nodes if node not in given_up])
            room = math.inf if max_fixes is None else max_fixes - trace.fixes
            if (count := int(min(max(self.pool.size, 1), len(leaves), room))) <= 0:
                return
            left = math.inf if self.timeout is None else self.timeout - spent - _SECONDS_TO_REPLY
            seconds, fixes = min(max(spent / 2, _SHORTEST_ROUND), left), np.floor(room / count)
            parts = [pruned(snapshot, leaves[number::count]) for number in range(count)]
            shares = (_Share(part.columns, trace.ranges, seconds, fixes, memory) for part in parts)
            tasks = (Task(_grow, (supply,), share) for share in shares)
            for number, grown in self.pool.run(tasks, cache.check_cancelled):
                if grown is KILLED:
                    raise KILLED
                numbers, last = graft(trace, parts[number], grown.columns)
                for sub, ranges in grown.ranges.items():
                    trace.ranges.keep(sub, ranges)
                if grown.refutation:
                    trace.observe(int(numbers[grown.refutation.node]), math.inf, grown.refutation[1])
                    return
                if grown.over_budget:
                    raise OverBudget(grown.over_budget)
                stuck = [Stuck(int(numbers[node]), obstacle) for node, obstacle in grown.stuck]
                given_up.update(each.node for each in stuck)
                yield from [last] if last else ()
                yield from stuck


def _cache(problem: bytes, search: Search, code: Code, operators: tuple[Origin, ...]) -> BoundCache:
    """In a worker, for the whole run. The ranges that it is sent are this very run's, so it believes them."""
    code.install()
    for operator in set(operators) - set(ORIGINS):
        register_operator(operator)
    warm_up()
    return BoundCache(read_problem_bytes(problem), search, believes=True)


def _grow(cache: BoundCache, share: _Share, check_cancelled: CancelCheck) -> _Grown:
    """The clock is read only between batches, so that every round gets somewhere."""
    due, tree = time.monotonic() + share.seconds, ProofTree(cache.problem, cache.search)
    tree.fill(share.columns)
    known, stuck, over_budget, limit = set(share.ranges), list[Stuck](), "", tree.fixes + share.fixes
    cache = replace(cache, ranges=share.ranges, check_cancelled=within(share.memory, check_cancelled))
    try:
        for event in branch_and_bound(AutoFrontier(tree, cache, limit, share.memory), limit):
            if isinstance(event, Stuck):
                stuck.append(event)
            if time.monotonic() > due:
                break
    except OverBudget as budget:
        over_budget = str(budget)
    new = RangeRecord({sub: ranges for sub, ranges in share.ranges.items() if sub not in known})
    return _Grown(tree.columns(), new, stuck, tree.refutation, over_budget)
