"""The optional members that hold what another verifier claimed of an imported tree."""

from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from ..proofs.claims import Claim, Claims, Kind, Unsound
from ..proofs.tree import MAX_NODES, ProofTree
from .archive import Archive, array_members
from .fields import damaged, to_json
from .settings import read_name

_OUTLINE = "claims.json"
_KINDS: tuple[Kind, ...] = get_args(Kind)


def claim_members(trace: ProofTree) -> dict[str, bytes]:
    if (found := trace.claims) is None:
        return {}
    claims, unsound = found.claims, found.unsound
    arrays: dict[str, ArrayLike] = {
        "claims/node.i32": [each.node for each in claims],
        "claims/condition.i32": [0 if each.condition is None else each.condition + 1 for each in claims],
        "claims/kind.u8": [_KINDS.index(each.kind) for each in claims],
        "claims/bound.f64": [each.bound for each in claims],
        "unsound/claim.i32": [claims.index(each.claim) for each in unsound],
        "unsound/margin.f64": [each.margin for each in unsound],
        "unsound/inputs.f64": [each.inputs for each in unsound],
    }
    outline = {"tool": found.tool, "claims": len(claims), "unsound": len(unsound)}
    return {_OUTLINE: to_json(outline), **array_members(arrays)}


def read_claims(archive: Archive, trace: ProofTree, widths: np.ndarray) -> Claims | None:
    """`widths` has each node's number of conditions."""
    if _OUTLINE not in archive:
        return None
    outline, inputs = archive.fields(_OUTLINE), trace.problem.property.inputs
    count, refuted = outline.index("claims", MAX_NODES), outline.index("unsound", MAX_NODES)
    nodes, conditions, kinds = (
        archive.indices(f"claims/{name}", count) for name in ("node.i32", "condition.i32", "kind.u8")
    )
    places = archive.indices("unsound/claim.i32", refuted)
    if (nodes >= len(widths)).any() or (conditions > widths[nodes]).any() or (places >= count).any():
        raise damaged("another tool's claim is of a sub-problem or a condition that does not exist")
    if (kinds >= len(_KINDS)).any():
        raise damaged(f"another tool's claim is of the unknown kind {kinds.max()}")
    columns = nodes, conditions, kinds, archive.floats("claims/bound.f64", count)
    claims = tuple(
        Claim(node, condition - 1 if condition else None, _KINDS[kind], bound)
        for node, condition, kind, bound in zip(*(each.tolist() for each in columns), strict=True)
    )
    points = archive.floats("unsound/inputs.f64", refuted * inputs).reshape(refuted, inputs).tolist()
    rows = zip(places.tolist(), archive.floats("unsound/margin.f64", refuted).tolist(), points, strict=True)
    unsound = tuple(Unsound(claims[place], margin, tuple(point)) for place, margin, point in rows)
    return Claims(read_name(outline, "tool"), claims, unsound)
