"""Walking down a trace by fixes and branches, and not by the numbers of its nodes."""

from collections.abc import Sequence

from ...engine.debugging.analyst import Analyst
from ...engine.debugging.fixes import Fix
from ...engine.debugging.options import Tactic
from ...engine.debugging.stage import Stage
from ...engine.debugging.steps import apply
from ...engine.debugging.trace import Author, Trace
from ...engine.errors import InputError


def walk(
    trace: Trace, analyst: Analyst, tactic: Tactic, node: int, turns: Sequence[tuple[Fix, int]], extend: bool
) -> tuple[int, bool]:
    """The node reached from a root, and whether it is the last. With `extend`, open leaves are fixed."""
    if node >= trace.roots:
        raise InputError(f"the link names input box {node + 1:,}, but the property has {trace.roots:,}")
    for fix, branch in turns:
        made = Stage.latest(trace).decision_at(node)
        if made is None and extend and trace.bound[node] <= 0 and trace.refutation is None:
            made = apply(trace, analyst, node, fix, Author(tactic, by_hand=True), trace.worst_condition(node))
        if made is None or made.fix != fix:
            return node, False
        node = made.children[branch]
    return node, True
