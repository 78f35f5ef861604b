"""Bounds under splits, below one tightened sub-problem, for many branches at once.

A branch keeps the tightened ranges, and starts from its parent's slopes and multipliers. So its bound is a
function of the splits that lead to it and of their order, and not of what is in the batch beside it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..cancellation import CancelCheck
from ..domains.abstractions import Abstractions
from ..domains.forms import Array, Indices
from ..graph.network import Neuron
from ..specs.property import Condition
from .choice import Choice
from .jobs import Effort, Jobs, Phases, Singles, Tables
from .reduced import COUNTED_BYTES, Reduced
from .tuning import ONE_PASS, Tuned, Tuner, both_branches, convex

_NOMINEES = 12
_FIRST = Effort(steps=200, rate=0.3, decay=0.98, patience=25, hope=1e3)
_BRANCH = Effort(steps=16, rate=0.4, decay=0.82, patience=8, hope=8.0)
_FURTHER = (
    Effort(steps=48, rate=0.08, decay=0.92, patience=16, hope=8.0),
    Effort(steps=100, rate=0.01, decay=0.96, patience=25, hope=8.0),
)
_NEAR = 0.01
"""A gap to 0 is small below this share of Σ |coefficient| × width, over the neurons."""
_STALLED = 0.02
"""The share of its parent's gap to 0 below which a branch has hardly gained."""
_WORK_OF_A_STALL, _LARGEST_PROGRAM = 3e4, 3e5
"""A program is solved after two stalls in a row, and one more for each so much of `Tables.cost`.
The solver cannot be interrupted, so it gets no program that costs more than the largest."""


class Setting(NamedTuple):
    """What gives one condition its bound."""

    phases: Phases
    """The splits that it was found under."""
    settings: Singles
    weights: Singles
    """As in `Jobs`."""
    nominees: Indices
    """The unstable neurons with the most blame, in that order."""
    stalls: int
    """How many splits in a row have hardly gained."""


class Branch(NamedTuple):
    """One node below the base: its ReLUs' `phases` [neurons], and its `bounds` [conditions]."""

    phases: Phases
    bounds: Array
    settings: tuple[Setting, ...]
    """For each condition, as are the bounds. A proved one keeps what proved it, here or above."""

    @property
    def linear(self) -> bool:
        """Whether it is open with no neuron left to split. Only a linear program can settle it."""
        worst = int(self.bounds.argmin())
        return bool(self.bounds[worst] <= 0) and not len(self.settings[worst].nominees)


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
        tuner = Tuner(reduced, Tables.of(reduced), reduced.of_conditions(state, conditions, check_cancelled))
        return Splitter(tuner, np.array([len(condition.rows) for condition in conditions], np.intp))

    @property
    def nbytes(self) -> int:
        """For a cache."""
        return min(20 * self.tuner.tables.cost, COUNTED_BYTES)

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
        leads = self._leads(tuned, jobs, np.zeros(len(self.counts), np.intp), tuned.bounds[None])
        phases = jobs.phases[0].copy()
        return Branch(
            phases,
            tuned.bounds,
            tuple(self._settings(tuned, jobs, [phases] * len(self.counts), 0 * self.counts)),
        ), leads

    def split(
        self,
        parents: Sequence[Branch],
        neurons: Indices,
        active: NDArray[np.bool_],
        check_cancelled: CancelCheck,
    ) -> tuple[list[Branch], BranchInputs]:
        """One branch of each parent, in which one more neuron has a phase."""
        bounds, phases = np.stack([each.bounds for each in parents]), [each.phases.copy() for each in parents]
        for own, neuron, sign in zip(phases, neurons.tolist(), (2 * active - 1).tolist(), strict=True):
            own[neuron] = sign
        owners, conditions = np.nonzero(bounds <= 0)
        if not len(owners):
            unchanged = [parent._replace(phases=own) for parent, own in zip(parents, phases, strict=True)]
            return unchanged, BranchInputs.none(len(parents), self.tuner.reduced.inputs)
        pairs = list(zip(owners.tolist(), conditions.tolist(), strict=True))
        jobs = self._jobs([parents[owner] for owner, _ in pairs], conditions)
        jobs = jobs.split(np.arange(len(owners)), neurons[owners], active[owners])
        stalls = np.array([parents[owner].settings[k].stalls for owner, k in pairs])
        tuned = self._tune(jobs, bounds[owners, conditions], stalls, check_cancelled)
        bounds[owners, conditions] = np.maximum(bounds[owners, conditions], tuned.bounds)
        settings = [list(parent.settings) for parent in parents]
        found = self._settings(tuned, jobs, [phases[owner] for owner, _ in pairs], stalls)
        for (owner, condition), setting in zip(pairs, found, strict=True):
            settings[owner][condition] = setting
        branches = [
            Branch(own, least.copy(), tuple(each))
            for own, least, each in zip(phases, bounds, settings, strict=True)
        ]
        return branches, self._leads(tuned, jobs, owners, bounds)

    def trials(
        self, parents: Sequence[Branch], conditions: Indices, check_cancelled: CancelCheck
    ) -> list[Array]:
        """For each parent, [nominees]: what one pass in both branches gains on its condition, added up."""
        nominees = [each.settings[k].nominees for each, k in zip(parents, conditions.tolist(), strict=True)]
        counts = np.array([len(each) for each in nominees])
        owners = np.arange(len(parents)).repeat(2 * counts)
        jobs = self._jobs(parents, conditions)
        jobs = jobs.split(owners, np.concatenate(nominees).repeat(2), both_branches(counts.sum()))
        before = np.array([each.bounds[k] for each, k in zip(parents, conditions.tolist(), strict=True)])
        with np.errstate(all="ignore"):
            gains = self.tuner.search(jobs, ONE_PASS, check_cancelled).bounds.clip(max=0) - before[owners]
            return np.split(np.nan_to_num(gains.reshape(-1, 2).sum(axis=1)), counts.cumsum()[:-1])

    def choice(self, branch: Branch, condition: int, check_cancelled: CancelCheck) -> Choice:
        """The slopes, row weights and multipliers that give a branch its bound for one condition."""
        reduced, setting = self.tuner.reduced, branch.settings[condition]
        jobs = self._jobs([branch], np.array([condition]))
        (mu,) = self.tuner.tune(jobs, ONE_PASS, check_cancelled).coefficients
        unstable, settings = reduced.unstable & (setting.phases == 0), np.nan_to_num(setting.settings)
        slopes = np.where(unstable & (mu > 0), settings, np.nan)
        split = np.flatnonzero(~unstable & (reduced.neurons[:, 0] >= 0)).tolist()
        return Choice(
            reduced.by_layer(np.append(np.zeros(reduced.inputs), slopes), np.nan),
            convex(jobs.weights, jobs.rows)[0, : self.counts[condition]],
            {self.neurons[number]: float(settings[number]) for number in split},
        )

    @np.errstate(all="ignore")
    def _tune(self, jobs: Jobs, above: Array, stalls: Indices, check_cancelled: CancelCheck) -> Tuned:
        """Long steps cannot resolve a small gap. A job that has hardly gained goes on in shorter ones, and if
        its ancestors did no better, by its linear program. `stalls` is brought up to date."""
        tuned, enough = self.tuner.tune(jobs, _BRANCH, check_cancelled), np.minimum((1 - _STALLED) * above, 0)
        lower, upper = self.tuner.reduced.ranges[:, self.tuner.reduced.inputs :]
        enough[-tuned.bounds > _NEAR * (np.abs(tuned.coefficients) @ (upper - lower))] = -np.inf
        for effort in _FURTHER:
            if len(short := np.flatnonzero(tuned.bounds < enough)):
                better = self.tuner.tune(again := jobs.pick(short), effort, check_cancelled)
                _write((*tuned, *jobs), short, (*better, *again), slice(None))
        stalls[:] = np.where(tuned.bounds < enough, stalls + 1, 0)
        cost = self.tuner.tables.cost
        if cost <= _LARGEST_PROGRAM and len(stuck := np.flatnonzero(stalls >= 2 + cost // _WORK_OF_A_STALL)):
            exact = self.tuner.solve(again := jobs.pick(stuck), check_cancelled)
            tuned.blame[stuck], tuned.points[stuck], stalls[stuck] = exact.blame, exact.points, 0
            gained = np.flatnonzero(exact.bounds > tuned.bounds[stuck])
            _write((*tuned, *jobs), stuck[gained], (*exact, *again), gained)
        return tuned

    def _settings(self, tuned: Tuned, jobs: Jobs, phases: Sequence[Phases], stalls: Indices) -> list[Setting]:
        """Each owns its arrays, so that it does not keep the whole batch alive."""
        blame, most = tuned.blame, min(_NOMINEES, tuned.blame.shape[1])
        blame[:, self.tuner.reduced.neurons[:, 0] == 0] = -1  # A split of an input changes the box.
        best = (
            np.sort(np.argpartition(-blame, most - 1, axis=1)[:, :most], axis=1)
            if most
            else blame.astype(np.intp)
        )
        best = np.take_along_axis(best, np.argsort(-np.take_along_axis(blame, best, 1), kind="stable"), 1)
        counts = (np.take_along_axis(blame, best, axis=1) >= 0).sum(axis=1).tolist()
        return [
            Setting(
                own,
                jobs.settings[job].copy(),
                jobs.weights[job].copy(),
                best[job, : counts[job]].copy(),
                int(stalls[job]),
            )
            for job, own in enumerate(phases)
        ]

    def _jobs(self, branches: Sequence[Branch], conditions: Indices) -> Jobs:
        chosen = [branch.settings[k] for branch, k in zip(branches, conditions.tolist(), strict=True)]
        phases, settings, weights = (np.stack([setting[part] for setting in chosen]) for part in range(3))
        return Jobs(self._firsts[conditions], self.counts[conditions], phases, settings, weights)

    @np.errstate(all="ignore")
    def _leads(self, tuned: Tuned, jobs: Jobs, owners: Indices, bounds: Array) -> BranchInputs:
        """The optimum of each branch's worst relaxation, run through the real neurons.

        Its margin is that of the conditions which the branches' `bounds` [branches, conditions] leave open.
        """
        reduced, goals = self.tuner.reduced, self.tuner.goals
        leads = BranchInputs.none(len(bounds), reduced.inputs)
        order = np.lexsort((tuned.bounds, owners))
        worst = order[np.diff(owners[order], prepend=-1) > 0]
        worst = worst[tuned.bounds[worst] <= 0]
        before, after = reduced.run(np.nan_to_num(tuned.points[worst].astype(np.float64)))
        rows = after @ goals.fast.T + goals.constant
        each = np.maximum.reduceat(rows, self._firsts, axis=1)
        margins = np.nan_to_num(
            each.min(axis=1, where=bounds[owners[worst]] <= 0, initial=np.inf), nan=np.inf
        )
        leads.symbols[owners[worst]], leads.margins[owners[worst]] = after[:, : reduced.inputs], margins
        if reduced.exact:
            sides = np.where(reduced.sides == 0, jobs.phases[worst], reduced.sides)
            inside = (before[:, reduced.inputs :] * sides >= 0).all(axis=1)
            leads.seen[owners[worst][inside]] = margins[inside]
        return leads


def _write(wholes: Sequence[Any], places: Indices, parts: Sequence[Any], which: Indices | slice) -> None:
    for whole, part in zip(wholes, parts, strict=True):
        whole[places] = part[which]
