"""A sub-problem named by the fixes that lead to it. That means the same in every trace of its problem."""

import math
import re
from typing import NamedTuple

from ..errors import InputError
from ..graph.network import Neuron
from ..proofs.fixes import Bisection, Fix, Split, Tighten
from ..proofs.snapshot import TreeSnapshot
from ..proofs.tree import ProofTree
from ..search.options import MOST_NEURONS_A_FIX

_BISECTION = re.compile(r"b(\d{1,9})_(-?\d+\.?\d*(?:e[-+]?\d+)?)-(?P<branch>\d)")
_SPLIT = re.compile(
    rf"s((?:\d{{1,9}}\.\d{{1,9}}(?:_|(?=-))){{1,{MOST_NEURONS_A_FIX}}})-(?P<branch>\d{{1,9}})"
)


class Route(NamedTuple):
    """From a root, each fix with the branch that is taken."""

    root: int
    turns: tuple[tuple[Fix, int], ...]


def route_to(trace: ProofTree, node: int) -> Route:
    path = trace.path(node)
    return Route(path[0][0].node if path else node, tuple((made.fix, branch) for made, branch in path))


def follow_route(snapshot: TreeSnapshot, route: Route) -> tuple[int, bool]:
    """The last node on the route that the stage has, and whether that is the route's end."""
    node = route.root
    for fix, branch in route.turns:
        if (made := snapshot.decision_at(node)) is None or made.fix != fix:
            return node, False
        node = made.children[branch]
    return node, True


def write_route(route: Route) -> str:
    """Such as 0~t~b2_0.5-1~s1.7-0: root 0, tightened, input 2 above 0.5, and neuron 7 of layer 1 inactive."""
    turns = [str(route.root)]
    for fix, branch in route.turns:
        match fix:
            case Bisection(position, at):
                turns.append(f"b{position}_{at!r}-{branch}")
            case Split(neurons):
                turns.append(f"s{'_'.join(f'{layer}.{position}' for layer, position in neurons)}-{branch}")
            case Tighten():
                turns.append("t")
    return "~".join(turns)


def read_route(text: str, source: str, most: int) -> Route:
    """A route of up to `most` fixes, which are not checked against any problem. `source` is for messages."""
    root, *turns = text.split("~")
    if len(turns) > most:
        raise InputError(f"{source} names {len(turns):,} fixes: expected at most {most:,}")
    if not re.fullmatch(r"[0-9]{1,9}", root):
        raise InputError(f"{source}'s input box is {root[:40]!r}: expected a whole number")
    return Route(int(root), tuple(_read_turn(turn, source) for turn in turns))


def _read_turn(text: str, source: str) -> tuple[Fix, int]:
    fix: Fix
    if text == "t":
        return Tighten(), 0
    if (found := _BISECTION.fullmatch(text)) and math.isfinite(float(found[2])):
        fix = Bisection(int(found[1]), float(found[2]))
    elif found := _SPLIT.fullmatch(text):
        fix = Split(tuple(Neuron(*map(int, pair)) for pair in re.findall(r"(\d+)\.(\d+)", found[1])))
    else:
        raise InputError(f"{source} has the fix {text[:40]!r}, which is not understood")
    if int(found["branch"]) >= fix.branches:
        raise InputError(
            f"{source}'s branch is {found['branch']!r}: expected a whole number from 0 to {fix.branches - 1}"
        )
    return fix, int(found["branch"])
