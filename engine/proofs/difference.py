"""Where two traces of one problem first decide differently."""

import heapq
from typing import NamedTuple

from ..cancellation import CancelCheck, never_cancel
from ..specs.problem import Problem
from ..specs.property import differing_part
from .fixes import Fix
from .snapshot import TreeSnapshot
from .tree import Decision


class Side(NamedTuple):
    """One trace's number for the sub-problem, and what it decided there, if anything."""

    node: int
    decision: Decision | None


def mismatch(one: Problem, other: Problem) -> str | None:
    """Which of "networks", "input ranges" and "conditions" differ. Names and comments do not count."""
    first, second = ([each.original and each.original.onnx for each in p.networks] for p in (one, other))
    part = differing_part(one.property, other.property)
    # A property's own terms add layers.
    deeper = (
        one.network.depth != other.network.depth and one.property.composition == other.property.composition
    )
    if one.network is not other.network and (not all(first) or first != second or deeper):
        return "networks"
    return "input ranges" if part == "boxes" else part


def first_difference(
    one: TreeSnapshot, other: TreeSnapshot, check_cancelled: CancelCheck = never_cancel
) -> tuple[Side, Side] | None:
    """The earliest sub-problem of both trees that they fix differently, or else that only one of them fixes.

    Sub-problems are paired by the fixes that lead to them, so the order of the work makes no difference.
    It is None if the trees are the same.
    """
    waiting: list[tuple[int, int, int]] = []
    one_sided: tuple[Side, Side] | None = None

    def meet(this: int, that: int) -> None:
        pairs = (one, this), (other, that)
        if numbers := [
            snapshot.trace.divided_by[node] for snapshot, node in pairs if snapshot.children(node)
        ]:
            heapq.heappush(waiting, (min(numbers), this, that))

    for root in range(one.trace.roots):
        meet(root, root)
    while waiting:
        check_cancelled()
        _, this, that = heapq.heappop(waiting)
        first, second = one.decision_at(this), other.decision_at(that)
        sides = Side(this, first), Side(that, second)
        if first is None or second is None:
            one_sided = one_sided or sides
        elif (order := _pairing(first.fix, second.fix)) is None:
            return sides
        else:
            for child, branch in zip(first.children, order, strict=True):
                meet(child, second.children[branch])
    return one_sided


def _pairing(one: Fix, other: Fix) -> list[int] | None:
    """The other's number for each branch, if the fixes are the same but for the order of their neurons."""
    if set(one.splits) == set(other.splits):
        numbers = {frozenset(other.sides(branch)): branch for branch in range(other.branches)}
        return [numbers[frozenset(one.sides(branch))] for branch in range(one.branches)]
    return None
