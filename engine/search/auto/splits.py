"""The frontier of ReLU splitting below one tightened sub-problem, up to thousands of branches at a time."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch

from ...domains.forms import Array, Indices
from ...domains.points import Runner
from ...domains.subproblem import Side, SubProblem
from ...kernels.pool import RowPool, pick
from ...kernels.splitting import BranchInputs, Settings
from ...kernels.tuning import both_branches
from ...proofs.bound_cache import BoundCache
from ...proofs.columns import FixBatch
from ...proofs.counterexample import Counterexample, try_inputs
from ...proofs.tree import NONE, ProofTree
from ..loop import Branches, Frontier, Stuck
from ..options import AUTO
from ..ranking import Obstacle
from .attacks import Waves

_FEWEST_JOBS, _MOST_JOBS, _MOST_WORK = 256, 8192, 4e8
"""A batch takes a quarter of the open nodes, within these limits. Work is jobs times `Tables.cost`."""
_FIRST_WAVE_AFTER = 512
_FLAT = 1e-5
"""Where a bound is within this share of its base's from a real margin, no split can find a deeper one."""


class _Open(NamedTuple):
    """Open nodes, with their recorded `bounds` [nodes, conditions]."""

    numbers: Indices
    bounds: Array
    places: Indices
    """[nodes, conditions]: where the `Settings` of each open condition are kept, and otherwise `NONE`."""


class SplitFrontier(Frontier[_Open, tuple[_Open, Indices]]):
    """It takes the worst bounds first. Once the open branches outgrow `room` bytes it takes the newest."""

    def __init__(
        self,
        tree: ProofTree,
        cache: BoundCache,
        subs: Mapping[int, SubProblem],
        room: float,
        waves: Waves | None,
    ) -> None:
        """`subs` are open nodes with one base, by their numbers. Each gets its settings once it is taken."""
        super().__init__(tree, cache)
        self._base, self._given = subs[first := next(iter(subs))].base, dict(subs)
        self._splitter = cache.tightened.splitter(self._base)
        self._runner = Runner(cache.abstractions(self._base))
        self._hull = bool(cache.abstractions(self._base).undetermined.any())
        """Whether its box holds inputs between the alternatives of a group, whose margins are not real."""
        bounds = np.array([tree.outcome(node).bounds for node in subs])
        given = _Open(np.array(list(subs)), bounds, np.full(bounds.shape, NONE))
        self._nodes = RowPool(given)
        self._settings = RowPool(Settings.stack(cache.tightened.start(self._base)[0].settings))
        self._waiting, self._least = self._nodes.put(given), bounds.min(axis=1)
        """The places of the open nodes, oldest first, and their bounds."""
        self._scale = float(np.abs(bounds[np.isfinite(bounds)]).max(initial=1))
        self._room, self._root = room, tree.root_of(first)
        self._attack = waves and waves.schedule(first, _FIRST_WAVE_AFTER)
        self._lead: Array | None = None
        self.jobs = 0
        """How many bounds it has worked out, one for each branch and open condition."""

    def __bool__(self) -> bool:
        return len(self._waiting) > 0

    def take(self, most: float) -> _Open:
        count, crowded = len(self._waiting), self._nodes.nbytes + self._settings.nbytes > self._room
        jobs = max(min(count // 2, _MOST_JOBS, _MOST_WORK / self._splitter.tuner.tables.cost), _FEWEST_JOBS)
        wanted = int(min(jobs // 2, most, count))
        if crowded:
            chosen = np.arange(count - wanted, count)[::-1]
        else:
            chosen = np.argpartition(self._least, wanted - 1)[:wanted]
            chosen = chosen[np.lexsort((chosen, self._least[chosen]))]
        each = 2 * (self._nodes.rows.bounds[self._waiting[chosen]] <= 0).sum(axis=1)
        chosen = chosen[each.cumsum() - each < jobs]
        taken = pick(self._nodes.rows, self._waiting[chosen])
        self._nodes.release(self._waiting[chosen])
        self._waiting, self._least = np.delete(self._waiting, chosen), np.delete(self._least, chosen)
        self._recall(taken)
        spent = self._settings.rows.nominees[_worst(taken), 0] < 0
        self.left += taken.numbers[spent].tolist()
        self._settings.release(taken.places[spent[:, None] & (taken.bounds <= 0)])
        return pick(taken, ~spent)

    def choose(self, parents: _Open) -> tuple[_Open, Indices] | None:
        """Blame nominates some neurons, and a trial pass in each branch ranks them (filtered BaBSR)."""
        if self._attack:
            self._attack(self._lead)
        if not len(parents.numbers):
            return None
        rows = pick(self._settings.rows, _worst(parents))
        best = self._splitter.gains(rows, self.cache.check_cancelled).argmax(axis=1)
        return parents, rows.nominees[np.arange(len(best)), best]

    def branch(self, choice: tuple[_Open, Indices]) -> Branches:
        (parents, chosen), splitter, check = choice, self._splitter, self.cache.check_cancelled
        bounds, active = parents.bounds.repeat(2, axis=0), both_branches(len(chosen))
        owners, conditions = np.nonzero(bounds <= 0)
        rows = pick(self._settings.rows, parents.places[owners // 2, conditions])
        self._settings.release(parents.places[parents.bounds <= 0])
        points = splitter.advance(rows, chosen[owners // 2], active[owners], check)
        self.jobs += len(owners)
        bounds[owners, conditions] = np.maximum(bounds[owners, conditions], rows.bounds)
        leads = splitter.leads(rows, points, owners, bounds, check)
        found = self._follow(leads)

        worst = (conditions == bounds.argmin(axis=1)[owners]) & (rows.bounds <= 0)
        for place in owners[worst & (rows.nominees[:, 0] < 0)].tolist():
            side = Side(splitter.neurons[chosen[place // 2]], 0.0, bool(place % 2))
            sub = self.tree.subproblem(int(parents.numbers[place // 2])).narrowed(side)
            bounds[place], counterexample = self._solve(sub, bounds[place])
            if counterexample and not found:
                found = place, counterexample
        self._admit(bounds, leads.seen, rows, owners)
        targets, at = splitter.tuner.reduced.neurons[chosen, None], np.zeros((len(chosen), 1))
        seen = np.where(self._hull, np.inf, leads.seen)
        fixes = FixBatch(parents.numbers, targets, at, parents.bounds.argmin(axis=1), bounds, seen)
        return Branches(fixes, AUTO.author(), found)

    def _recall(self, taken: _Open) -> None:
        """Work out the settings of those nodes that the search was given."""
        if len(missing := np.flatnonzero(_worst(taken) == NONE)):
            subs = [self._given.pop(number) for number in taken.numbers[missing].tolist()]
            branches, (owners, ks) = (
                self.cache.tightened.branches(subs),
                np.nonzero(taken.bounds[missing] <= 0),
            )
            rows = Settings.stack([branches[owner].settings[k] for owner, k in zip(owners, ks, strict=True)])
            taken.places[missing[owners], ks] = self._settings.put(rows)

    def _admit(self, bounds: Array, seen: Array, rows: Settings, owners: Indices) -> None:
        """Keep the tree's next nodes, if they are open and splits can still help."""
        numbers, least = len(self.tree.bound) + np.arange(len(bounds)), bounds.min(axis=1)
        violated = (least <= 0) & (seen <= 0)
        if self._hull:
            self.left += numbers[violated].tolist()
        else:
            violated &= least >= seen - _FLAT * self._scale
            self.stuck += [Stuck(number, Obstacle.REAL_VIOLATION) for number in numbers[violated].tolist()]
        kept, places = (least <= 0) & ~violated, np.full(bounds.shape, NONE)
        needed = kept[owners] & (bounds[owners, rows.conditions] <= 0)
        places[owners[needed], rows.conditions[needed]] = self._settings.put(pick(rows, needed))
        self._waiting = np.append(self._waiting, self._nodes.put(pick(_Open(numbers, bounds, places), kept)))
        self._least = np.append(self._least, least[kept])

    def _solve(self, sub: SubProblem, bounds: Array) -> tuple[Array, Counterexample | None]:
        """The linear programs of a leaf: they prove it, or their minimiser is a real violation."""
        if self.cache.abstractions(sub).empty:
            return np.full_like(bounds, np.inf), None
        bounds = np.maximum(bounds, [bound.value for bound in self.cache.bounds(sub)])
        return bounds, None if bounds.min() > 0 else self.cache.try_minimisers(sub).counterexample

    def _follow(self, leads: BranchInputs) -> tuple[int, Counterexample] | None:
        places = np.union1d(np.flatnonzero(leads.margins <= 0), leads.margins.argmin())
        places = places[np.argsort(leads.margins[places], kind="stable")]
        inputs = self._runner.inputs(torch.from_numpy(leads.symbols[places])).numpy()
        self._lead = inputs[0]
        margins, found = try_inputs(self.cache.problem, self._base.region, inputs)
        self.tree.observe(self._root, float(margins.min()), None)
        return found and (int(places[found[0]]), found[1])


def _worst(nodes: _Open) -> Indices:
    """Where the settings of each node's worst condition are."""
    places: Indices = nodes.places[np.arange(len(nodes.numbers)), nodes.bounds.argmin(axis=1)]
    return places
