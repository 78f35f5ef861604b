"""Bounds under splits, below one tightened sub-problem, for many branches at once.

A branch keeps the tightened ranges, and starts from its parent's slopes and multipliers. So its bound is a
function of the splits that lead to it and of their order, and not of what is in the batch beside it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..cancellation import CancelCheck
from ..cores import spread
from ..domains.abstractions import Abstractions
from ..domains.forms import Array, Indices
from ..graph.network import Neuron
from ..specs.property import Condition
from .choice import Choice
from .corners import corner_scores
from .jobs import Effort, Jobs, Phases, Singles, Tuned
from .pool import pick, write
from .reduced import COUNTED_BYTES, Reduced
from .tuning import Tuner, convex

_FIRST = Effort(steps=200, rate=0.3, decay=0.98, patience=25, hope=1e3)
_BRANCH = Effort(steps=16, rate=0.4, decay=0.82, patience=8, hope=8.0)
_FURTHER = (
    Effort(steps=48, rate=0.08, decay=0.92, patience=16, hope=8.0),
    Effort(steps=100, rate=0.01, decay=0.96, patience=25, hope=8.0),
)
_NEAR, _FLAT = 0.01, 1e-8
"""A gap to 0 is small below the first share of `Tuned.reach`, and is only rounding below the second."""
_STALLED = 0.02
"""The share of its parent's gap to 0 below which a branch has hardly gained."""
_WORK_OF_A_STALL, _LARGEST_PROGRAM = 3e4, 3e5
"""A program is solved after 2 + n² stalls in a row, where n is `Tables.cost` in units of the first.
The solver cannot be interrupted, so it gets no program that costs more than the largest."""
_WORSE_BRANCH = 0.4
"""Its weight beside the better one. One pass shows too little of its gain, and closing a branch pays most."""
_NUMBERS_AT_ONCE = 2**17


class Settings(NamedTuple):
    """What gives each of some branches its bound for one condition. A single one has no first axis."""

    conditions: Indices
    bounds: Array
    phases: Phases
    """The splits that it was found under."""
    settings: Singles
    weights: Singles
    """As in `Jobs`."""
    nominees: Indices
    """As in `Tuned`."""
    stalls: Indices
    """How many splits in a row have hardly gained."""

    @staticmethod
    def stack(singles: Sequence["Settings"]) -> "Settings":
        return Settings._make(map(np.array, zip(*singles, strict=True)))

    def singles(self) -> list["Settings"]:
        """Each owns its arrays, so that it does not keep the whole batch alive."""
        return [Settings._make(part.copy() for part in row) for row in zip(*self, strict=True)]


class Branch(NamedTuple):
    """One node below the base: its ReLUs' `phases` [neurons], and its `bounds` [conditions]."""

    phases: Phases
    bounds: Array
    settings: tuple[Settings, ...]
    """For each condition, as are the bounds. A proved one keeps what proved it, here or above."""

    @property
    def linear(self) -> bool:
        """Whether it is open with no neuron left to split. Only a linear program can settle it."""
        worst = int(self.bounds.argmin())
        return bool(self.bounds[worst] <= 0 and self.settings[worst].nominees[0] < 0)


class BranchInputs(NamedTuple):
    """For each branch, the best real input that its bounds point to."""

    symbols: Array
    margins: Array
    seen: Array
    """The smallest margin of such an input that meets the splits."""

    @staticmethod
    def none(count: int, inputs: int) -> "BranchInputs":
        return BranchInputs(np.zeros((count, inputs)), np.full(count, np.inf), np.full(count, np.inf))


@dataclass(frozen=True, eq=False)
class Splitter:
    """Bounds branches by β-CROWN. Neurons are numbered as in `jobs`."""

    tuner: Tuner
    counts: Indices
    """How many of the tuner's rows each condition has."""

    @staticmethod
    def of(state: Abstractions, conditions: Sequence[Condition], check_cancelled: CancelCheck) -> "Splitter":
        reduced = Reduced.start(state).caught_up(state, check_cancelled)
        tuner = Tuner.of(reduced, reduced.of_conditions(state, conditions, check_cancelled))
        return Splitter(tuner, np.array([len(condition.rows) for condition in conditions], np.intp))

    @property
    def nbytes(self) -> int:
        """For a cache."""
        return min(24 * self.tuner.tables.cost, COUNTED_BYTES)

    @cached_property
    def _firsts(self) -> Indices:
        return np.append(0, self.counts.cumsum()[:-1])

    @cached_property
    def neurons(self) -> list[Neuron]:
        return [Neuron(*pair) for pair in self.tuner.reduced.neurons.tolist()]

    @cached_property
    def numbers(self) -> dict[Neuron, int]:
        """Of the neurons that can be split."""
        return {
            self.neurons[number]: number for number in np.flatnonzero(self.tuner.reduced.unstable).tolist()
        }

    def start(
        self, check_cancelled: CancelCheck, proved: Array | float = -np.inf
    ) -> tuple[Branch, BranchInputs]:
        """The base's own branch, by α-CROWN. A condition that stays open takes `proved` if that is higher."""
        jobs = self.tuner.fresh(self._firsts, self.counts)
        tuned = self.tuner.tune(jobs, _FIRST, check_cancelled)
        tuned.bounds[:] = np.where(tuned.bounds > 0, tuned.bounds, np.maximum(tuned.bounds, proved))
        self._nominate_on_flats(jobs, tuned)
        conditions, stalls = np.arange(len(self.counts)), np.zeros_like(self.counts)
        found = Settings(conditions, tuned.bounds, *jobs[2:], tuned.nominees, stalls)
        leads = self.leads(found, tuned.points, stalls, tuned.bounds[None], check_cancelled)
        return Branch(jobs.phases[0].copy(), tuned.bounds, tuple(found.singles())), leads

    def split(
        self,
        parents: Sequence[Branch],
        neurons: Indices,
        active: NDArray[np.bool_],
        check_cancelled: CancelCheck,
    ) -> list[Branch]:
        """One branch of each parent, in which one more neuron has a phase."""
        bounds, phases = np.stack([each.bounds for each in parents]), [each.phases.copy() for each in parents]
        for own, neuron, sign in zip(phases, neurons.tolist(), (2 * active - 1).tolist(), strict=True):
            own[neuron] = sign
        settings, (owners, conditions) = [list(each.settings) for each in parents], np.nonzero(bounds <= 0)
        if pairs := list(zip(owners.tolist(), conditions.tolist(), strict=True)):
            found = Settings.stack([settings[owner][k] for owner, k in pairs])
            self.advance(found, neurons[owners], active[owners], check_cancelled)
            bounds[owners, conditions] = found.bounds
            for (owner, condition), single in zip(pairs, found.singles(), strict=True):
                settings[owner][condition] = single
        return [
            Branch(own, least.copy(), tuple(each))
            for own, least, each in zip(phases, bounds, settings, strict=True)
        ]

    def advance(
        self, rows: Settings, neurons: Indices, active: NDArray[np.bool_], check_cancelled: CancelCheck
    ) -> Singles:
        """Give one more neuron a phase in each row, in place. Returns the points, as in `Tuned`."""
        each = np.arange(len(neurons))
        rows.phases[each, neurons], rows.settings[each, neurons] = np.where(active, 1, -1), 0
        tuned = self._tune(self.jobs(rows), rows.bounds, rows.stalls, check_cancelled)
        rows.bounds[:], rows.nominees[:] = np.maximum(rows.bounds, tuned.bounds), tuned.nominees
        return tuned.points

    def trials(
        self, parents: Sequence[Branch], conditions: Indices, check_cancelled: CancelCheck
    ) -> list[Array]:
        """For each parent, the `gains` of its nominees on its condition."""
        rows = Settings.stack(
            [each.settings[k] for each, k in zip(parents, conditions.tolist(), strict=True)]
        )
        return [own[own > -np.inf] for own in self.gains(rows, check_cancelled)]

    @np.errstate(all="ignore")
    def gains(self, rows: Settings, check_cancelled: CancelCheck) -> Array:
        """[rows, nominees]: what one pass in each branch gains, in a weighted sum. It is -∞ for no neuron."""
        bounds = self.tuner.trials(self.jobs(rows), rows.nominees, check_cancelled).clip(max=0)
        each = np.moveaxis(bounds, 2, 0) - rows.bounds[:, None]
        gains = np.nan_to_num(np.maximum(*each) + _WORSE_BRANCH * np.minimum(*each))
        return np.where(rows.nominees < 0, -np.inf, gains)

    def choice(self, branch: Branch, condition: int, check_cancelled: CancelCheck) -> Choice:
        """The slopes, row weights and multipliers that give a branch its bound for one condition."""
        check_cancelled()
        reduced, setting = self.tuner.reduced, branch.settings[condition]
        jobs = self.jobs(Settings.stack([setting]))
        (mu,) = self.tuner.coefficients(jobs)
        unstable, settings = reduced.unstable & (setting.phases == 0), np.nan_to_num(setting.settings)
        slopes = np.where(unstable & (mu > 0), settings, np.nan)
        split = np.flatnonzero(~unstable & (reduced.neurons[:, 0] >= 0)).tolist()
        return Choice(
            reduced.by_layer(np.append(np.zeros(reduced.inputs), slopes), np.nan),
            convex(jobs.weights, jobs.rows)[0, : self.counts[condition]],
            {self.neurons[number]: float(settings[number]) for number in split},
        )

    def leads(
        self, rows: Settings, points: Singles, owners: Indices, bounds: Array, check_cancelled: CancelCheck
    ) -> BranchInputs:
        """The optimum of each branch's worst relaxation, run through the real neurons.

        `owners` are the rows' branches, in order. A margin is that of the conditions which the branches'
        `bounds` [branches, conditions] leave open.
        """
        reduced, goals = self.tuner.reduced, self.tuner.goals
        leads = BranchInputs.none(len(bounds), reduced.inputs)
        worst = np.flatnonzero((rows.bounds <= 0) & (rows.conditions == bounds.argmin(axis=1)[owners]))

        @np.errstate(all="ignore")
        def work(some: Indices, _: CancelCheck) -> None:
            (before, after), own = reduced.run(points[some].astype(np.float64)), owners[some]
            each = np.maximum.reduceat(after @ goals.fast.T + goals.constant, self._firsts, axis=1)
            margins = np.nan_to_num(each.min(axis=1, where=bounds[own] <= 0, initial=np.inf), nan=np.inf)
            leads.symbols[own], leads.margins[own] = np.nan_to_num(after[:, : reduced.inputs]), margins
            if reduced.exact:
                sides = rows.phases[some] + reduced.sides
                inside = (before[:, reduced.inputs :] * sides >= 0).all(axis=1)
                leads.seen[own[inside]] = margins[inside]

        # A product's rounding depends on its size, so these pieces are the same on any number of cores.
        size = max(_NUMBERS_AT_ONCE // max(reduced.size, 1), 16)
        spread(work, [worst[start : start + size] for start in range(0, len(worst), size)], check_cancelled)
        return leads

    @np.errstate(all="ignore")
    def _tune(self, jobs: Jobs, above: Array, stalls: Indices, check_cancelled: CancelCheck) -> Tuned:
        """Long steps cannot resolve a small gap. A job that has hardly gained goes on in shorter ones, and if
        its ancestors did no better, by its linear program. `stalls` is brought up to date."""
        tuned, enough = self.tuner.tune(jobs, _BRANCH, check_cancelled), np.minimum((1 - _STALLED) * above, 0)
        enough[-tuned.bounds > _NEAR * tuned.reach] = -np.inf
        flat = self._flat(np.maximum(above, tuned.bounds), tuned)
        for effort in _FURTHER:
            if len(short := np.flatnonzero((tuned.bounds < enough) & ~flat)):
                write(tuned, short, self.tuner.tune(again := pick(jobs, short), effort, check_cancelled))
                write(jobs, short, again)
        stalls[:] = np.where(tuned.bounds < enough, stalls + 1, 0)
        cost = self.tuner.tables.cost
        stuck = np.flatnonzero(flat | (stalls >= 2 + (cost // _WORK_OF_A_STALL) ** 2))
        if cost <= _LARGEST_PROGRAM and len(stuck):
            exact = self.tuner.solve(again := pick(jobs, stuck), check_cancelled)
            gained, stalls[stuck] = exact.bounds > tuned.bounds[stuck], 0
            write(tuned, stuck, exact._replace(bounds=np.maximum(exact.bounds, tuned.bounds[stuck])))
            write(jobs, stuck[gained], pick(again, gained))
        self._nominate_on_flats(jobs, tuned._replace(bounds=np.maximum(above, tuned.bounds)))
        return tuned

    def _flat(self, bounds: Array, tuned: Tuned) -> NDArray[np.bool_]:
        """[jobs]: whether `corner_scores` applies."""
        reduced = self.tuner.reduced
        shallow = len(reduced.blocks) == 2 and reduced.inputs * reduced.size <= _LARGEST_PROGRAM
        flat: NDArray[np.bool_] = shallow & (bounds <= 0) & (-bounds <= _FLAT * tuned.reach)
        return flat

    def _nominate_on_flats(self, jobs: Jobs, tuned: Tuned) -> None:
        for job in np.flatnonzero(self._flat(tuned.bounds, tuned)).tolist():
            goal = self.tuner.matrix[jobs.first[job] : jobs.first[job] + jobs.rows[job]].sum(axis=0)
            scores = corner_scores(self.tuner.reduced, goal, jobs.phases[job])
            if scores.max(initial=0) > 0:
                tuned.nominees[job, 0], tuned.nominees[job, 1:] = scores.argmax(), -1

    def jobs(self, rows: Settings) -> Jobs:
        """They share the rows' arrays."""
        first, counts = self._firsts[rows.conditions], self.counts[rows.conditions]
        return Jobs(first, counts, rows.phases, rows.settings, rows.weights)
