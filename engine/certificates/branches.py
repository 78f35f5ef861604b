"""Proves conditions over fixed ranges: along the trace's splits of neurons, and then by splits of its own."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..cancellation import CancelCheck
from ..checker.bounds import Claim
from ..checker.checking import Task
from ..checker.records import Linear
from ..kernels.pool import pick, write
from ..kernels.splitting import Settings, Splitter
from .leaves import Leaves, checked_bounds
from .parts import Guide, Part

_BATCH = 512

_Slot = list[Any]
"""A proof as it grows: nothing yet, a leaf, or a neuron and the slots of its two branches."""


class _Job(NamedTuple):
    """One condition at or below a part. `task` has the splits so far."""

    part: Part
    task: Task
    condition: int
    slot: _Slot


class Branches:
    """`splitter` has the conditions of `task`, over the ranges of its region."""

    def __init__(
        self, splitter: Splitter, leaves: Leaves, guide: Guide, most_splits: int, check_cancelled: CancelCheck
    ) -> None:
        """A condition may take `most_splits` of its own below each leaf of the trace."""
        self._splitter, self._leaves, self._guide = splitter, leaves, guide
        self._most_splits, self._check_cancelled = most_splits, check_cancelled
        self._proofs: dict[tuple[Part, int], tuple[Task, _Slot]] = {}
        self._splits = Counter[tuple[Part, int]]()

    def prove(self, part: Part, task: Task) -> list[tuple[Part, Task]]:
        """Write the proofs into the part and those below it. Returns the parts that have conditions left."""
        self._first = part
        rows = Settings.stack(self._splitter.start(self._check_cancelled)[0].settings)
        waiting = [(rows, [self._begin(part, task, condition) for condition in task.conditions])]
        while waiting:
            rows, jobs = self._branched(*self._still_open(*waiting.pop()))
            pieces = (slice(start, start + _BATCH) for start in range(0, len(jobs), _BATCH))
            waiting += [(pick(rows, own), jobs[own]) for own in pieces]
        proved, left = defaultdict[Part, dict[int, list[int | Linear]]](dict), dict[Part, Task]()
        for (own, condition), (its, slot) in self._proofs.items():
            if None in (proof := list(_flat(slot))):
                left.setdefault(own, its._replace(conditions={})).conditions[condition] = its.conditions[
                    condition
                ]
            else:
                proved[own][condition] = proof
        for own, proofs in proved.items():
            own.prove(self._leaves.neurons, proofs)
        return list(left.items())

    def _begin(self, part: Part, task: Task, condition: int) -> _Job:
        slot: _Slot = []
        self._proofs[part, condition] = task, slot
        return _Job(part, task, condition, slot)

    def _still_open(self, rows: Settings, jobs: list[_Job]) -> tuple[Settings, list[_Job]]:
        """Without the jobs that the checker accepts. Where no neuron is left, a linear program is tried."""
        splitter, region = self._splitter, jobs[0].task.region
        if len(linear := np.flatnonzero((rows.bounds <= 0) & (rows.nominees[:, 0] < 0))):
            splitter.tuner.solve(splitter.jobs(solved := pick(rows, linear)), self._check_cancelled)
            write(rows, linear, solved)
        ruled_out = np.array([region.is_empty(job.task.path[-1:]) for job in jobs])
        tried = np.flatnonzero((rows.bounds > 0) | (rows.nominees[:, 0] < 0) | ruled_out).tolist()
        paths = [jobs[k].task.path for k in tried]
        written = self._leaves.of(splitter.jobs(pick(rows, tried)), paths)
        claims = [
            Claim(jobs[k].task.conditions[jobs[k].condition], path, self._leaves.neurons, leaf)
            for k, path, leaf in zip(tried, paths, written, strict=True)
        ]
        rows.bounds[tried] = np.nan_to_num(checked_bounds(region, region.network.output, claims))
        for k, leaf in zip(tried, written, strict=True):
            if rows.bounds[k] > 0:
                jobs[k].slot.append(leaf)
        kept = np.flatnonzero(rows.bounds <= 0)
        return pick(rows, kept), [jobs[k] for k in kept]

    def _branched(self, rows: Settings, jobs: list[_Job]) -> tuple[Settings, list[_Job]]:
        parents, children, unguided = list[int](), list[_Job](), list[int]()
        for k, (part, task, condition, _) in enumerate(jobs):
            if (decision := self._guide.decision(part.node)) is None:
                self._splits[part, condition] += 1
                if rows.nominees[k, 0] < 0:
                    self._splits[part, condition] += self._most_splits
                unguided += [k] if self._splits[part, condition] <= self._most_splits else []
            elif decision.fix.kind == "split" and decision.fix.branches == 2 and not self._is_base(part):
                del self._proofs[part, condition]
                children += (
                    self._begin(*each, condition) for each in self._guide.divide(part, task, decision)
                )
                parents += [k, k]
        best = self._splitter.gains(pick(rows, unguided), self._check_cancelled).argmax(axis=1)
        for k, neuron in zip(
            unguided, self._leaves.numbers[rows.nominees[unguided, best]].tolist(), strict=True
        ):
            job = jobs[k]
            job.slot.extend([neuron, [], []])
            for sign, slot in zip((-1, 1), job.slot[1:], strict=True):
                path = (*job.task.path, (neuron, sign))
                children.append(job._replace(task=job.task._replace(path=path), slot=slot))
            parents += [k, k]
        return self._advanced(pick(rows, parents), children), children

    def _is_base(self, part: Part) -> bool:
        """Whether the trace narrows the ranges again at a part below the first."""
        return part is not self._first and self._guide.rounds(part.node) > 0

    def _advanced(self, rows: Settings, jobs: list[_Job]) -> Settings:
        """The rows under each job's last split, if that neuron is unstable here."""
        unstable = self._splitter.tuner.reduced.unstable
        places = np.array([self._leaves.places.get(job.task.path[-1][0], -1) for job in jobs], np.intp)
        some = np.flatnonzero(places >= 0)
        some = some[unstable[places[some]] & (rows.phases[some, places[some]] == 0)]
        if len(some):
            active = np.array([jobs[k].task.path[-1][1] > 0 for k in some])
            self._splitter.advance(moved := pick(rows, some), places[some], active, self._check_cancelled)
            write(rows, some, moved)
        return rows


def _flat(slot: _Slot) -> Iterator[Any]:
    """In preorder, with None for a branch that has no proof."""
    waiting = [slot]
    while waiting:
        first, *branches = waiting.pop() or [None]
        yield first
        waiting += branches[::-1]
