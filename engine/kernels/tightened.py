"""The ranges, bounds and zonotopes of tightened sub-problems, each worked out from those above it.

The *base* of such a sub-problem has its box, and the splits up to its last tightening. All the branches
below a base share its ranges, unless they split a smooth activation. Those of a base come from:

- With few inputs, the compiled forward pass over its box, unless this is a second tightening.
- Otherwise, if an input was bisected since the tightening, its zonotope, within the ranges found then.
- In a wide network, if tuned slopes alone prove the first tightening, the ranges that it had before.
- Otherwise a round of `Tightener`, within the ranges of the tightening before.

A search calls the same `Bisector` and `Splitter` in batches, so a node opens with the bound that it recorded.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..cancellation import CancelCheck
from ..domains.abstractions import Abstractions
from ..domains.balls import FEW_INPUTS
from ..domains.bounds import Bound, bound_at, bound_conditions
from ..domains.deepz import DEEPZ
from ..domains.domain import Domain, Ranges
from ..domains.forms import Array
from ..domains.generators import is_wide
from ..domains.intervals import Intervals, propagate_intervals
from ..domains.range_record import RangeRecord
from ..domains.subproblem import SubProblem
from ..ops import Smooth
from ..specs.problem import Problem
from ..specs.property import TIE, Condition
from ..store import Store
from .bisecting import Bisector, suits_boxes
from .choice import Choice
from .ranges import KnownRanges, Tightener, WithinRanges, ranges_of
from .slopes import tune_slopes
from .splitting import Branch, BranchInputs, Splitter


@dataclass(frozen=True, eq=False)
class TightenedBounds:
    """Every method takes a sub-problem with at least one tightening, unless it is about intervals."""

    problem: Problem
    store: Store
    check_cancelled: CancelCheck
    record: RangeRecord
    """It receives what each round of `Tightener` finds."""
    believes: bool
    """Whether ranges that are in `record` are taken as they are, and not worked out again."""

    def suits_boxes(self, region: int) -> bool:
        network, root = self.problem.network, SubProblem(region)
        if not suits_boxes(network, self.problem.property.regions[region]) or self._in_ball(root):
            return False
        # The kernel's allowances for rounding are those of the whole box, which a pole makes infinite.
        return not network.needs_intervals or math.isfinite(self._whole(root).total_slack)

    def boxed(self, sub: SubProblem) -> bool:
        """Whether the compiled forward pass bounds it."""
        if not sub.tightenings or sub.tightenings[-1].splits < len(sub.splits):
            return False
        again = sub.rounds and any(earlier.splits == len(sub.splits) for earlier in sub.tightenings[:-1])
        return not again and self.suits_boxes(sub.region)

    def branched(self, sub: SubProblem) -> bool:
        """Whether every split since its last tightening is one that `Splitter` makes: of a ReLU, at 0."""
        if self._in_ball(sub):
            return False
        since = sub.splits[sub.tightenings[-1].splits :]
        return all(side.at == 0 and side.neuron.layer in self.problem.network.relus for side in since)

    def bisector(self, sub: SubProblem) -> Bisector:
        """The kernel that bounds input boxes under the sub-problem's splits."""

        def compute() -> Bisector:
            root = SubProblem(sub.region)
            return Bisector.of(self._whole(root), self._conditions(root), self.check_cancelled)

        return self.store.remember(("bisector", sub.region), compute).under(sub.splits)

    def box(self, sub: SubProblem) -> tuple[Array, Array]:
        """The sub-problem's lower and upper ends [inputs that can vary]."""
        free = self.bisector(sub).whole.free
        lower, upper = sub.box(self.problem.property)
        return lower[free].numpy(), upper[free].numpy()

    def splitter(self, base: SubProblem) -> Splitter:
        """The kernel that bounds ReLU splits below a base."""
        return self.store.remember(
            ("splitter", base),
            lambda: Splitter.of(self.abstractions(base), self._conditions(base), self.check_cancelled),
        )

    def start(self, base: SubProblem) -> tuple[Branch, BranchInputs]:
        """The base's tuned bounds, and the input that they point to."""

        def compute() -> tuple[Branch, BranchInputs]:
            proved = self.raised_by_intervals(base, [-np.inf] * len(self._conditions(base)))
            return self.splitter(base).start(self.check_cancelled, np.array(proved))

        return self.store.remember(("start", base), compute)

    def branches(self, subs: Sequence[SubProblem]) -> list[Branch]:
        """The kernel's state for sub-problems of one base, which is not empty."""
        base = subs[0].base
        splitter, first = self.splitter(base), len(base.splits)
        known, missing = {base: self.start(base)[0]}, dict[int, dict[SubProblem, SubProblem]]()
        for sub in subs:
            while sub not in known and sub not in missing.get(len(sub.splits), ()):
                if (cached := self.store.peek(("branch", sub))) is not None:
                    known[sub] = cached
                    break
                parent = replace(sub, splits=sub.splits[:-1])
                missing.setdefault(len(sub.splits), {})[sub], sub = parent, parent
        for depth in range(first + 1, max(missing, default=0) + 1):
            wanted = []
            for sub, parent in missing.get(depth, {}).items():
                known[sub], number = known[parent], splitter.numbers.get(sub.splits[-1].neuron)
                if number is None or sub.splits[-1].at or known[sub].phases[number]:
                    continue  # The kernel only splits unstable ReLUs at 0. Ignoring a split is sound.
                if known[sub].bounds.min() <= 0:
                    wanted.append(sub)
            if wanted:
                numbers = np.array([splitter.numbers[sub.splits[-1].neuron] for sub in wanted])
                active = np.array([sub.splits[-1].above for sub in wanted])
                found = splitter.split([known[sub] for sub in wanted], numbers, active, self.check_cancelled)
                for sub, branch in zip(wanted, found, strict=True):
                    known[sub] = self.store.remember(("branch", sub), lambda: branch)  # noqa: B023
        return [known[sub] for sub in subs]

    def abstractions(self, sub: SubProblem) -> Abstractions:
        """DeepZ over the tightened ranges, with the chord's slope everywhere."""

        def compute() -> Abstractions:
            if self.believes and (known := self.record.get(sub)):
                return self._propagate(KnownRanges(known), sub)
            state = self._propagate(domain := self._domain(sub), sub)
            if isinstance(domain, Tightener) and not state.empty:
                self.record.keep(sub, ranges_of(state))
            return state

        return self.store.remember(("abstractions", sub), compute)

    def zonotope(self, sub: SubProblem, condition: int) -> Abstractions:
        """The same ranges and noise symbols, with the slopes that give the condition its bound."""

        def compute() -> Abstractions:
            state = self.abstractions(sub)
            if state.empty or state.symbols() == len(state.free):
                return state
            if self._by_kernel(sub, condition):
                slopes = self._choice(sub, condition).slopes
                return self._propagate(KnownRanges(ranges_of(state), slopes), sub, True)
            return self._tuned(sub, condition)

        return self.store.remember(("zonotope", sub, condition), compute)

    def bounds(self, sub: SubProblem) -> tuple[Bound, ...]:
        """Each condition's, read off its zonotope, at the kernel's multipliers or else the simplex's."""
        state, conditions = self.abstractions(sub), self._conditions(sub)
        order = [side.neuron for relaxation in state.relaxations.values() for side in relaxation.splits]
        bounds = list[Bound]()
        for number, condition in enumerate(conditions):
            if not self._by_kernel(sub, number):
                bounds += bound_conditions(self.zonotope(sub, number), [condition], self.check_cancelled)
                continue
            choice = self._choice(sub, number)
            multipliers = np.array([choice.multipliers.get(neuron, 0.0) for neuron in order])
            bounds.append(bound_at(self.zonotope(sub, number), condition, choice.weights, multipliers))
        return tuple(bounds)

    def proved(self, sub: SubProblem, above: Sequence[float]) -> list[float]:
        """The bounds that a search records, given those of the parent. All are ∞ if it is found empty."""
        return self.store.remember(("proved", sub, tuple(above)), lambda: self._prove(sub, above))

    def intervals(self, sub: SubProblem) -> Intervals:
        """Plain intervals under the sub-problem's cuts and splits."""
        plain = replace(sub, tightenings=())
        return self.store.remember(("intervals", plain), lambda: propagate_intervals(self.problem, plain))

    def proves_tie(self, sub: SubProblem, condition: int) -> bool:
        """Whether intervals prove the condition with a margin of exactly 0, as no zonotope can."""
        goal = self._conditions(sub)[condition]
        return bool(goal.ties.any()) and self.intervals(sub).bound(goal) == TIE

    def raised_by_intervals(self, sub: SubProblem, bounds: Sequence[float]) -> list[float]:
        """The conditions' `bounds`, with that of the intervals for each open one that they prove."""
        pairs = zip(bounds, self._conditions(sub), strict=True)
        found = (old if old > 0 else self.intervals(sub).bound(each) for old, each in pairs)
        return [new if new > 0 else old for old, new in zip(bounds, found, strict=True)]

    def _prove(self, sub: SubProblem, above: Sequence[float]) -> list[float]:
        if self.boxed(sub):
            lower, upper = self.box(sub)
            found = self.bisector(sub).bound(
                lower[None], upper[None], np.array([above]), self.check_cancelled
            )
            bounds = list(map(float, found.bounds[0]))
            if not sub.rounds:
                return bounds
            smooth = any(isinstance(each, Smooth) for each in self.problem.network.activations.values())
            if smooth and min(bounds) <= 0 and not self.abstractions(sub).empty:  # The pass tunes only ReLUs.
                bounds = [max(old, new.value) for old, new in zip(bounds, self.bounds(sub), strict=True)]
            return self.raised_by_intervals(sub, bounds)
        if self.abstractions(sub.base).empty:
            return [np.inf] * len(above)
        branch = None if self._in_ball(sub) or self._slopes_suffice(sub) else self.branches([sub])[0]
        own = np.maximum(branch.bounds if branch else -np.inf, above)
        for number in np.flatnonzero(own <= 0).tolist() if self._mixes_curves(sub) else ():
            own[number] = self._proved_with_curves(sub, number) or own[number]
        if branch is None or branch.linear or not self.branched(sub):
            exact = np.inf if self.abstractions(sub).empty else [bound.value for bound in self.bounds(sub)]
            own = np.maximum(own, exact)
        return list(map(float, own))

    def _by_kernel(self, sub: SubProblem, condition: int) -> bool:
        """Whether a kernel's slopes give the condition its bound. A kernel tunes only those of ReLUs."""
        if not (self.abstractions(sub).unstable_relus and self.branched(sub)) or self._slopes_suffice(sub):
            return False
        if not self._mixes_curves(sub) or self.branches([sub])[0].bounds[condition] > 0:
            return True
        return not self._proved_with_curves(sub, condition)

    def _mixes_curves(self, sub: SubProblem) -> bool:
        """Whether it has just been tightened, and has both ReLUs and other neurons with slopes to tune."""
        if not sub.rounds or self.boxed(sub) or (state := self.abstractions(sub)).empty:
            return False
        curves = (layer for layer in state.relaxations if layer not in state.network.relus)
        return state.unstable_relus > 0 and any(len(state.splittable(layer)) for layer in curves)

    def _proved_with_curves(self, sub: SubProblem, condition: int) -> float:
        """The bound with every slope tuned, or 0 if that is no proof."""
        goal = self._conditions(sub)[condition]
        return max(bound_conditions(self._tuned(sub, condition), [goal], self.check_cancelled)[0].value, 0.0)

    def _tuned(self, sub: SubProblem, condition: int) -> Abstractions:
        """The zonotope with `tune_slopes`'s slopes, if it beats the chords' and that proves nothing."""
        plain = replace(sub, tightenings=())
        return self._tuned_over(plain if self._slopes_suffice(sub) else sub, condition)

    def _tuned_over(self, sub: SubProblem, condition: int) -> Abstractions:
        """The same over the ranges of any sub-problem, tightened or not."""
        above, of = (sub.base, self.abstractions) if sub.tightenings else (sub, self._whole)

        def compute() -> Abstractions:
            state, goal = of(sub), self._conditions(sub)[condition]
            (plain,) = bound_conditions(state, [goal], self.check_cancelled)
            if plain.value > 0 or (base := of(above)).empty:
                return state
            # Tuning takes far longer than a bound, so every branch below a base has the base's shares.
            row, offset = goal.rows[plain.best_row], float(goal.offsets[plain.best_row])
            shares = self.store.remember(
                ("shares", above, condition, plain.best_row),
                lambda: tune_slopes(base, row, offset, self.check_cancelled),
            )
            tuned = self._propagate(KnownRanges(ranges_of(state), shares), sub, True)
            better = bound_conditions(tuned, [goal], self.check_cancelled)[0].value > plain.value
            return tuned if better else state

        return self.store.remember(("tuned", sub, condition), compute)

    def _slopes_suffice(self, sub: SubProblem) -> bool:
        """Whether it is a wide network's first tightening, and is proved over the ranges that it had."""
        if sub.tightenings != (sub.now,) or sub.splits or not is_wide(self.problem.network):
            return False

        def compute() -> bool:
            goals, check = self._conditions(sub), self.check_cancelled
            if self.boxed(sub) or self._whole(plain := replace(sub, tightenings=())).empty:
                return False
            values = np.array([each.value for each in bound_conditions(self._whole(plain), goals, check)])
            return bool(values.min() <= 0) and all(
                bound_conditions(self._tuned_over(plain, k), [goals[k]], check)[0].value > 0
                for k in np.argsort(values)[: (values <= 0).sum()].tolist()
            )

        return self.store.remember(("slopes suffice", sub), compute)

    def _in_ball(self, sub: SubProblem) -> bool:
        """Whether it is of a ball that fills little of its box. The kernels know only boxes."""
        region = self.problem.property.regions[sub.region]
        return region.ball is not None and int((region.lower < region.upper).sum()) > FEW_INPUTS

    def _conditions(self, sub: SubProblem) -> tuple[Condition, ...]:
        return self.problem.property.regions[sub.region].conditions

    def _whole(self, root: SubProblem) -> Abstractions:
        return self.store.remember(("abstractions", root), lambda: self._propagate(DEEPZ, root))

    def _explained(self, sub: SubProblem) -> tuple[dict[int, Ranges], list[Choice]]:
        return self.store.remember(("box", sub), lambda: self.bisector(sub).explain(*self.box(sub)))

    def _choice(self, sub: SubProblem, condition: int) -> Choice:
        if self.boxed(sub):
            return self._explained(sub)[1][condition]
        return self.splitter(sub.base).choice(self.branches([sub])[0], condition, self.check_cancelled)

    def _propagate(self, domain: Domain, sub: SubProblem, to_the_end: bool = False) -> Abstractions:
        return domain.propagate(self.problem, sub, None, self.check_cancelled, to_the_end)

    def _domain(self, sub: SubProblem) -> Domain:
        """DeepZ, with the sub-problem's source of ranges."""
        if self.boxed(sub):
            return KnownRanges(self._explained(sub)[0])
        if sub != sub.base:
            base = self.abstractions(sub.base)
            return (KnownRanges if self.branched(sub) and not base.empty else WithinRanges)(ranges_of(base))
        if len(sub.cuts) > sub.tightenings[-1].cuts:
            uncut = replace(sub, cuts=sub.cuts[: sub.tightenings[-1].cuts])
            return WithinRanges(ranges_of(self.abstractions(uncut)))
        if self._in_ball(sub):
            return WithinRanges({})
        if self._slopes_suffice(sub):
            return KnownRanges(ranges_of(self._whole(replace(sub, tightenings=()))))
        if len(sub.tightenings) == 1:
            return Tightener({}, 1)
        return Tightener(
            ranges_of(self.abstractions(replace(sub, tightenings=sub.tightenings[:-1]))), sub.rounds
        )
