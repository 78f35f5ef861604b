"""A sub-problem named by the fixes that lead to it. That means the same in every trace of its problem."""

import math
import re
from typing import NamedTuple

from ..errors import InputError
from ..proofs.fixes import Fix, Split, Tighten
from ..proofs.settings import MOST_NEURONS_A_FIX
from ..proofs.snapshot import TreeSnapshot
from ..proofs.tree import ProofTree

_NUMBER = r"-?\d+\.?\d*(?:e[-+]?\d+)?"
_BISECTION = re.compile(rf"b(\d{{1,9}})_({_NUMBER})")
_SPLIT = re.compile(rf"(\d{{1,9}})\.(\d{{1,9}})(?:@({_NUMBER}))?")


class Route(NamedTuple):
    """From a root, each fix with the branch that is taken."""

    root: int
    turns: tuple[tuple[Fix, int], ...]


def route_to(trace: ProofTree, node: int) -> Route:
    path = trace.path(node)
    return Route(path[0][0].node if path else node, tuple((made.fix, branch) for made, branch in path))


def follow_route(snapshot: TreeSnapshot, route: Route) -> tuple[int, bool]:
    """The last node on the route that the snapshot has, and whether that is the route's end."""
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
        if fix.kind == "bisect":
            turns.append(f"b{fix.splits[0].position}_{fix.splits[0].at!r}-{branch}")
        else:
            splits = (f"{s.layer}.{s.position}{f'@{s.at!r}' if s.at else ''}" for s in fix.splits)
            turns.append(f"s{'_'.join(splits)}-{branch}" if fix.splits else "t")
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
    if text == "t":
        return Tighten(), 0
    (body, _, branch), splits = text.rpartition("-"), list[Split]()
    if found := _BISECTION.fullmatch(body):
        splits = [Split(0, int(found[1]), float(found[2]))]
    elif body.startswith("s") and all(parts := [_SPLIT.fullmatch(part) for part in body[1:].split("_")]):
        splits = [Split(int(part[1]), int(part[2]), float(part[3] or 0)) for part in parts if part]
    finite = all(math.isfinite(split.at) for split in splits)
    if not (0 < len(splits) <= MOST_NEURONS_A_FIX and finite and re.fullmatch(r"[0-9]{1,9}", branch)):
        raise InputError(f"{source} has the fix {text[:40]!r}, which is not understood")
    if int(branch) >= (fix := Fix.of(splits)).branches:
        raise InputError(
            f"{source}'s branch is {branch!r}: expected a whole number from 0 to {fix.branches - 1}"
        )
    return fix, int(branch)
