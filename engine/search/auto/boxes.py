"""The frontier of input splitting, which bisects thousands of boxes at a time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...domains.balls import FEW_INPUTS
from ...domains.forms import Array, Indices
from ...domains.subproblem import SubProblem
from ...kernels.bisecting import Bisector, continuous_inputs
from ...kernels.box_tables import Bounded
from ...proofs.bound_cache import BoundCache
from ...proofs.columns import FixBatch
from ...proofs.counterexample import Counterexample, try_inputs
from ...proofs.snapshot import TreeSnapshot
from ...proofs.tree import ProofTree
from ...specs.input_groups import nearest_allowed
from ..attacks import attack
from ..loop import Branches, Frontier
from ..options import AUTO
from .attacks import Waves

_FEW_UNSTABLE = 3
_SMALLEST_BATCH, _LARGEST_BATCH = 32, 4096
_FIRST_WAVE_AFTER = 1024
_DIVES, _DEEPEST_DIVE, _MOST_BOXES = 24, 64, 2**20
_MOST_FOR_ONE_LAYER = 2**13
"""With one hidden layer no split leaves a later range stale, so splits do far better."""


class Boxes(NamedTuple):
    """Open boxes. The ends and the scores are [boxes, inputs that can vary]."""

    numbers: Indices
    lower: Array
    upper: Array
    cuts: Indices
    bounds: Array
    seen: Array = np.zeros(0)
    scores: Array = np.zeros(0)

    def pick(self, which: Indices | NDArray[np.bool_] | slice) -> "Boxes":
        return Boxes._make(column[which] for column in self)


def bisection_spent(cuts: Indices, unstable: Indices, inputs: int) -> NDArray[np.bool_]:
    """[boxes]: whether ReLU splits should take over, as boxes along a kink never become linear."""
    spent: NDArray[np.bool_] = (unstable == 0) | (cuts >= inputs * np.where(unstable > _FEW_UNSTABLE, 16, 7))
    return spent


def input_scores(scores: Array, lower: Array, upper: Array) -> Array:
    """[boxes, inputs]: the kernel's scores, or else the widths. An input that cannot be bisected gets -1."""
    middle, total = lower / 2 + upper / 2, scores.sum(axis=1, keepdims=True)
    return np.where(
        (lower < middle) & (middle < upper),
        np.where((total > 0) & (total < np.inf), scores, upper - lower),
        -1,
    )


def bisection_scores(
    bisector: Bisector, bounded: Bounded, lower: Array, upper: Array, cuts: Indices
) -> Array:
    """`input_scores`. Where bisection is spent, all are -1 but for inputs that a group leaves open."""
    spent = bisection_spent(cuts, bounded.unstable + (_FEW_UNSTABLE + 1) * bounded.smooth, lower.shape[1])
    useless = spent[:, None] & ~bisector.undetermined(lower, upper)
    return np.where(useless, -1, input_scores(bounded.scores, lower, upper))


def bisection_works(cache: BoundCache, region: int) -> bool:
    """Whether bisecting the input box would end soon enough. With more than a few inputs, that is estimated
    from a sample of the open boxes at each depth (Rubinstein's stochastic enumeration, 2013)."""

    def estimate() -> bool:
        bisector, random = cache.tightened.bisector(root), cache.random(root, "dives")
        lower, upper = (end[None] for end in cache.tightened.box(root))
        most = _MOST_FOR_ONE_LAYER if len(network.relus) == len(network.activations) == 1 else _MOST_BOXES
        bounds, boxes, weight = np.full((1, len(cache.conditions(root))), -np.inf), 0.0, 1.0
        for _ in range(_DEEPEST_DIVE):
            found, boxes = (
                bisector.bound(lower, upper, bounds, cache.check_cancelled),
                boxes + weight * len(lower),
            )
            go = (found.unstable > 0) | found.smooth | bisector.undetermined(lower, upper).any(axis=1)
            unproved = np.flatnonzero(go & (found.bounds.min(axis=1) <= 0))
            if boxes > most or not len(unproved):
                break
            kept = random.permutation(unproved)[:_DIVES]
            choices = input_scores(found.scores, lower, upper).argmax(axis=1)[kept]
            lower, upper = bisector.hull(*halves(lower[kept], upper[kept], choices)[:2])
            bounds, weight = found.bounds[kept].repeat(2, axis=0), weight * len(unproved) / len(kept)
        return boxes <= most

    root, network = SubProblem(region), cache.problem.network
    if not cache.tightened.suits_boxes(region):
        return False
    if len(cache.tightened.box(root)[0]) <= FEW_INPUTS or cache.store.remember(("dives", region), estimate):
        return True
    # Where the hull of some groups holds a violation, no amount of splitting can do without bisecting them.
    box = cache.problem.property.regions[region]
    return bool(box.groups) and continuous_inputs(box) <= FEW_INPUTS and attack(cache, root).in_hull <= 0


def halves(lower: Array, upper: Array, choices: Indices) -> tuple[Array, Array, Array]:
    """For boxes [boxes, inputs] and one input of each, the two halves [2 · boxes, inputs] and the middles."""
    each = np.arange(len(lower))
    at = lower[each, choices] / 2 + upper[each, choices] / 2
    lower, upper = lower.repeat(2, axis=0), upper.repeat(2, axis=0)
    upper[2 * each, choices] = lower[2 * each + 1, choices] = at
    return lower, upper, at


def boxes_of(snapshot: TreeSnapshot, nodes: Indices, root: int) -> tuple[Array, Array]:
    """The lower and upper ends [nodes, inputs that can vary] of many nodes below one root."""
    columns, tree_index, region = (
        snapshot.columns,
        snapshot.tree_index,
        snapshot.trace.problem.property.regions[root],
    )
    free, bisects = (region.lower < region.upper).numpy(), columns.bisects
    lower, upper = (np.tile(end.numpy()[free], (len(nodes), 1)) for end in (region.lower, region.upper))
    which, first_target = np.arange(len(nodes)), columns.first_target
    while (below := nodes != root).any():
        which, nodes = which[below], nodes[below]
        decisions = tree_index.origin[nodes]
        for branch, ends, tighter in ((0, upper, np.minimum), (1, lower, np.maximum)):
            cut = bisects[decisions] & (nodes == tree_index.first_child[decisions] + branch)
            places = which[cut], (free.cumsum() - 1)[columns.targets[first_target[decisions[cut]], 1]]
            ends[places] = tighter(ends[places], columns.at[first_target[decisions[cut]]])
        nodes = tree_index.parent[nodes]
    return lower, upper


class BoxFrontier(Frontier[Boxes, Boxes]):
    """By turns it takes the boxes nearest to a violation, and those with the worst bounds. Once the open ones
    outgrow `room` bytes it takes the newest, which keeps them few."""

    def __init__(
        self, tree: ProofTree, cache: BoundCache, like: SubProblem, given: Boxes, room: float, waves: Waves
    ) -> None:
        """The `given` boxes lie in the input box of `like`, and have its splits. They need no scores yet."""
        super().__init__(tree, cache)
        self._like, self._bisector = like, cache.tightened.bisector(like)
        self._room, self._count, self._turn = room, 0, 0
        self._attack = waves.schedule(int(given.numbers[0]), _FIRST_WAVE_AFTER)
        self._lead: Array | None = None
        self._pool = given.pick(slice(0))._replace(scores=given.lower[:0])
        self._admit(given, raising=False)

    def __bool__(self) -> bool:
        return self._count > 0

    def choose(self, boxes: Boxes) -> Boxes:
        """The kernel has scored each box's inputs as it bounded the box."""
        self._attack(self._lead)
        return boxes

    def branch(self, parents: Boxes) -> Branches:
        choices = parents.scores.argmax(axis=1)
        lower, upper, at = halves(parents.lower, parents.upper, choices)
        numbers, above = len(self.tree.bound) + np.arange(len(lower)), parents.bounds.repeat(2, axis=0)
        bounds, seen, found = self._admit(
            Boxes(numbers, lower, upper, parents.cuts.repeat(2) + 1, above), raising=True
        )
        self.tree.observe(self._like.region, float(seen.min()), None)
        targets = np.column_stack([0 * choices, self._bisector.whole.free.numpy()[choices]])
        inside = np.full_like(seen, np.inf) if self._like.splits else seen  # No input is tried on the splits.
        fixes = FixBatch(
            parents.numbers, targets[:, None], at[:, None], parents.bounds.argmin(axis=1), bounds, inside
        )
        return Branches(fixes, AUTO.author(), found)

    def _admit(self, new: Boxes, raising: bool) -> tuple[Array, Array, tuple[int, Counterexample] | None]:
        """Bound new boxes, look for violations in the open ones, and keep those."""
        lower, upper = self._bisector.hull(new.lower, new.upper)
        # A box that is open on record stays open, and gets its scores, whatever it is bounded by now.
        known = new.bounds if raising else np.where(new.bounds > 0, new.bounds, -np.inf)
        bounded = self._bisector.bound(lower, upper, known, self.cache.check_cancelled)
        bounds = bounded.bounds if raising else new.bounds
        unproved = np.flatnonzero(bounds.min(axis=1) <= 0)
        points = np.vstack([bounded.corners[unproved], lower[unproved] / 2 + upper[unproved] / 2])
        inputs = self._bisector.inputs(points)
        if groups := self._bisector.whole.groups:
            ends = (self._bisector.inputs(np.tile(end[unproved], (2, 1))) for end in (lower, upper))
            inputs = nearest_allowed(groups, inputs, *ends)
        margins, found = try_inputs(self.cache.problem, self._like.region, inputs)
        seen = np.full(len(lower), np.inf)
        seen[unproved] = margins.min(axis=1).reshape(2, -1).min(axis=0)
        self._lead = inputs[margins.min(axis=1).argmin()] if len(inputs) else self._lead

        scores = bisection_scores(self._bisector, bounded, lower, upper, new.cuts)
        boxes = Boxes(new.numbers, lower, upper, new.cuts, bounds, seen, scores).pick(unproved)
        spent = boxes.scores.max(axis=1) < 0
        self.left += boxes.numbers[spent].tolist()
        self._add(boxes.pick(~spent))
        return bounds, seen, found and (int(unproved[found[0] % len(unproved)]), found[1])

    def _add(self, boxes: Boxes) -> None:
        count = self._count + len(boxes.numbers)
        if count > len(self._pool.numbers):
            self._pool = Boxes._make(
                np.resize(column, (count * 3 // 2, *column.shape[1:])) for column in self._pool
            )
        for column, new in zip(self._pool, boxes, strict=True):
            column[self._count : count] = new
        self._count = count

    def take(self, most: float) -> Boxes:
        pool, self._turn = self._pool.pick(slice(self._count)), self._turn + 1
        count = int(min(max(self._count // 4, _SMALLEST_BATCH), _LARGEST_BATCH, self._count, most))
        crowded = sum(column.nbytes for column in pool) > self._room
        priority = -pool.numbers if crowded else pool.seen if self._turn % 2 else pool.bounds.min(axis=1)
        chosen = np.argpartition(priority, count - 1)[:count]
        taken = pool.pick(chosen[np.argsort(pool.numbers[chosen])])
        self._count -= count
        holes = chosen[chosen < self._count]
        last = np.setdiff1d(np.arange(self._count, self._count + count), chosen, assume_unique=True)
        for column in pool:
            column[holes] = column[last]
        return taken
