"""What a tab's Compare page holds, and the background work that fills it.

Strategies run one after another, each with a cache of its own, so that their times can be compared.
"""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from ....engine.cancellation import CancelCheck
from ....engine.domains.catalogue import as_domain
from ....engine.errors import InputError, Interrupted
from ....engine.forms.radius import Radii, find_radii
from ....engine.proofs.bound_cache import BoundCache
from ....engine.proofs.difference import first_difference
from ....engine.proofs.snapshot import TreeSnapshot
from ....engine.proofs.tree import Decision, ProofTree
from ....engine.search.options import Options, Tactic
from ....engine.search.ranking import Case, Ranking
from ....engine.search.strategies import rank
from ....engine.search.verify import Result, verify
from ....engine.specs.problem import Problem
from ....views.compare.difference import Choice
from ....views.compare.run import Run
from ....views.names import Names
from ....views.numbers import count
from ...quotas.turns import give_way, run_megabytes
from ...session.faults import guarded
from ...session.history import SampleChoice
from ...session.latest_task import LatestTask, Task
from ...session.tile_origin import TileOrigin
from .files import CompareStart, Table, check_room
from .settings import Settings

_REDRAW_SECONDS, _REDRAW_SHARE = 2.0, 0.03
"""A run is drawn again at most so often, and that takes at most this share of its time."""


@dataclass(eq=False)
class Comparison:
    """Runs of one problem. Background work writes only to the comparison that it was started for."""

    problem: Problem
    names: Names
    sample: SampleChoice | None = None
    tile: TileOrigin | None = None
    runs: tuple[Run, ...] = ()
    waiting: tuple[str, ...] = ()
    """The labels of the runs that are still to start."""
    pair: tuple[int, int] = (0, 1)
    choices: dict[tuple[int, int], tuple[Choice, ...]] = field(default_factory=dict)
    """Where each pair that was looked at differs. It is empty for two trees that are the same."""
    radii: Mapping[str, Radii] = field(default_factory=dict)

    @property
    def ended(self) -> bool:
        return not self.waiting and all(run.ending for run in self.runs)


class CompareSession:
    def __init__(
        self,
        start: CompareStart,
        tactic: Tactic,
        changed: Callable[[], None],
        complain: Callable[[str], None],
        await_drawing: Callable[[], None] = lambda: None,
    ) -> None:
        self._await_drawing = await_drawing
        self.comparison: Comparison | None = None
        self.tables: tuple[Table, ...] = ()
        self.table: int | None = None
        """The table on screen, or None while the runs are."""
        self.page = 0
        self.settings = Settings.usual(tactic)
        self.activity = ""
        self._stopping, self._changed, self._complain = False, changed, complain
        self._runner, self._differ = LatestTask(changed, complain), LatestTask(changed, complain)
        if start.runs:
            self.show_runs(start.runs)
        if start.tables:
            self.add_tables([Table(table.name, table.rows, table.folder) for table in start.tables])

    @property
    def running(self) -> bool:
        return self._runner.busy

    @property
    def stopping(self) -> bool:
        return self._stopping and self.running

    @property
    def busy(self) -> bool:
        return self._runner.busy or self._differ.busy

    def stop(self) -> None:
        """A run ends after the fix that it is making, and keeps what it has."""
        self._stopping = True
        self._runner.stop()
        if self.comparison and not self.comparison.runs:  # The first may still be waiting for its turn.
            self.comparison.waiting = ()

    def close(self, wait: float = 0) -> None:
        for task in (self._runner, self._differ):
            task.close(wait)

    def clear(self) -> None:
        """Take away what is on screen: the runs, or one table."""
        if self.table is None:
            self.stop()
            self._differ.stop()
            self.comparison = None
        else:
            tables = self.tables[: self.table] + self.tables[self.table + 1 :]
            self.table, self.page = 0 if tables else None, 0
            self.tables = tables

    def add_tables(self, tables: Sequence[Table]) -> None:
        check_room(len(self.tables) + len(tables), "tables")
        self.tables += tuple(tables)
        self.table, self.page = len(self.tables) - len(tables), 0

    def show_runs(self, runs: tuple[Run, ...]) -> None:
        """Saved runs, or the present ones with more. The last is then set against the first."""
        if (comparison := self.comparison) and comparison.runs[:1] == runs[:1]:
            comparison.runs, comparison.pair = runs, (0, len(runs) - 1)
        else:
            self.stop()
            problem = runs[0].snapshot.trace.problem
            self.comparison = comparison = Comparison(problem, Names.of(problem), runs=runs)
        self.table = None
        self.find_difference(comparison)

    def run(self, comparison: Comparison, plan: Mapping[str, Options]) -> None:
        def task(check_cancelled: CancelCheck) -> None:
            try:
                for label, options in plan.items():
                    check_cancelled()
                    self._run_one(
                        comparison, label, replace(options, memory=run_megabytes()), check_cancelled
                    )
                give_way()  # A run that a classroom's limit has ended says only that it was interrupted.
            finally:
                dividing = [index for index, run in enumerate(comparison.runs) if run.snapshot.fixes]
                if len(dividing) > 1 and comparison.pair == (0, 1):
                    comparison.pair = dividing[0], dividing[-1]
                comparison.waiting = ()
                self.find_difference(comparison)

        self._differ.stop()
        comparison.waiting = tuple(plan)
        self.comparison, self.table = comparison, None
        self._start(task)

    def find_radii(self, comparison: Comparison, plan: Mapping[str, Options]) -> None:
        if (form := comparison.names.form) is None:
            raise InputError("only a robustness problem has a radius")

        def search(label: str, options: Options, check_cancelled: CancelCheck) -> Radii:
            def trying(radius: float) -> None:
                check_cancelled()
                self._say(f"{label}: radius {radius:g}")

            network = comparison.problem.networks[0]
            options = replace(options, memory=run_megabytes())
            return find_radii(network, form, options, trying=trying, stop=check_cancelled)

        def task(check_cancelled: CancelCheck) -> None:
            with suppress(KeyboardInterrupt):
                for label, options in plan.items():
                    comparison.radii = {**comparison.radii, label: search(label, options, check_cancelled)}
            give_way()

        comparison.radii = {}
        self._start(task)

    def find_difference(self, comparison: Comparison) -> None:
        runs, pair = comparison.runs, comparison.pair

        def task(check_cancelled: CancelCheck) -> None:
            sides = first_difference(runs[pair[0]].snapshot, runs[pair[1]].snapshot, check_cancelled)
            choices = list(map(Choice, pair, sides or ()))
            comparison.choices[pair] = tuple(choices)
            for place, choice in enumerate(choices):
                self._changed()
                if made := choice.side.decision:
                    tactic = self.settings.ranker(Tactic.of(made.author))
                    ranking = _ranking(runs[choice.run].snapshot.trace, made, tactic, check_cancelled)
                    choices[place] = choice._replace(ranking=ranking)
                    comparison.choices[pair] = tuple(choices)

        if comparison is self.comparison and comparison.ended and max(pair) < len(runs):
            self._differ.start(task)

    def _start(self, task: Task) -> None:
        self._stopping, self.activity = False, "Starting"
        self._runner.start(task)

    def _say(self, activity: str) -> None:
        self.activity = activity
        self._changed()

    def _run_one(
        self, comparison: Comparison, label: str, options: Options, check_cancelled: CancelCheck
    ) -> None:
        before, trace = (
            comparison.runs,
            ProofTree(comparison.problem, options.search, as_domain(options.domain)),
        )
        due, results, faults = 0.0, list[Result](), list[str]()

        def show() -> None:
            nonlocal due
            began = time.monotonic()
            comparison.runs = (*before, Run.of(label, trace, options, None))
            due = time.monotonic() + max(_REDRAW_SECONDS, (time.monotonic() - began) / _REDRAW_SHARE)
            self._say(f"{label}: {count(trace.fixes, 'fix', 'fixes')}")

        def progress(growing: ProofTree) -> None:
            nonlocal trace
            trace = growing
            if time.monotonic() > due:
                show()

        show()
        comparison.waiting = comparison.waiting[1:]
        self._changed()
        self._await_drawing()
        started = time.monotonic()
        due = started + _REDRAW_SECONDS
        guarded(
            lambda: results.append(
                verify(comparison.problem, options, cores=1, progress=progress, stop=check_cancelled)
            ),
            faults.append,
        )
        if not results:  # The other strategies still run, and this one keeps the fixes that it made.
            self._complain(f"{label}: {faults[0]}")
            trace = trace.prefix(trace.fixes)
            results.append(
                Result(TreeSnapshot.latest(trace).verdict, faults[0], time.monotonic() - started, trace)
            )
        comparison.runs = (*before, Run.ended(label, results[0], options))


def _ranking(trace: ProofTree, made: Decision, tactic: Tactic, check_cancelled: CancelCheck) -> Ranking | str:
    """A trace records no rankings. This one is worked out again, from the trace's own seed."""
    cache = BoundCache.of(trace, check_cancelled)
    case, found = Case.of(trace, made.node, made.condition), list[Ranking | str]()
    if not guarded(
        lambda: found.append(rank(cache, case, tactic)),
        lambda fault: found.append(f"There is no ranking: {fault}"),
    ):
        raise Interrupted
    return found[0]
