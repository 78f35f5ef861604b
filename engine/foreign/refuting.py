"""Looks for real inputs whose margins lie below another verifier's claims."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import torch

from ..domains.forms import Array
from ..errors import Interrupted
from ..proofs.bound_cache import BoundCache
from ..proofs.claims import Claim, Claims, Unsound, own_bound
from ..proofs.counterexample import as_the_file_reads, margins_of
from ..proofs.tree import NONE, ProofTree
from ..search.attacks import attack

MOST_UNSOUND = 20
_MOST_ATTACKS = 24
_TOLERANCE = 1e-5
"""Of the outputs' magnitude. Most tools compute in float32, and a claim may be off by its rounding."""


def with_unsound(trace: ProofTree, claims: Claims, cache: BoundCache) -> Claims:
    """The claims, with those that an input refutes. A counterexample that turns up goes into the trace.

    Attacks go where a claim is nearest to a margin seen, and each input is tried on all claims on its path.
    """
    doubted = [
        claim
        for claim in claims.claims
        if claim.kind != "missing" and claim.bound >= own_bound(claim, trace.outcome(claim.node).bounds)
    ]
    doubted.sort(key=lambda claim: trace.seen[claim.node] - min(claim.bound, 1e300))
    points = [(trace.root_of(each.claim.node), np.array(each.inputs)) for each in claims.unsound]
    roots = dict.fromkeys(trace.root_of(claim.node) for claim in doubted)
    with suppress(Interrupted):
        for node in list(dict.fromkeys([*roots, *(claim.node for claim in doubted)]))[:_MOST_ATTACKS]:
            if not cache.abstractions(sub := trace.subproblem(node)).empty:
                found = attack(cache, sub)
                trace.observe(node, float(found.margins.min()), found.counterexample)
                points += ((sub.region, point) for point in found.inputs)
    if trace.refutation:
        node, violation = trace.refutation
        points.insert(0, (violation.region, violation.inputs))
        if node == violation.region:
            trace.refutation = trace.refutation._replace(node=list(_path(trace, node, violation.inputs))[-1])
    deepest = dict[Claim, Unsound]()
    for root, point in points:
        for each in _refuted(trace, claims, root, point):
            deepest[each.claim] = min(deepest.get(each.claim, each), each, key=lambda it: it.margin)
    unsound = sorted(deepest.values(), key=lambda each: each.margin - each.claim.bound)
    return replace(claims, unsound=tuple(unsound[:MOST_UNSOUND]))


def _refuted(trace: ProofTree, claims: Claims, root: int, point: Array) -> Iterator[Unsound]:
    region = trace.problem.property.given.regions[root]
    point, outputs = as_the_file_reads(trace.problem, root, point)
    margins = margins_of(region.conditions, torch.from_numpy(outputs)[None])[0].tolist()
    scale = max(float(each.rows.abs().max()) for each in region.conditions) * np.abs(outputs).max()
    for node in _path(trace, root, point):
        for claim in claims.at(node):
            if (
                claim.kind != "missing"
                and (margin := own_bound(claim, margins)) < claim.bound - _TOLERANCE * scale
            ):
                yield Unsound(claim, margin, tuple(point.tolist()))


def _path(trace: ProofTree, node: int, point: Array) -> Iterator[int]:
    """The nodes that hold an input, from a root down."""
    network = trace.problem.network
    values = network.run([torch.from_numpy(point)[None]])
    yield node
    while trace.divided_by[node] != NONE:
        decision, branch = trace.decision(trace.divided_by[node]), 0
        for split in decision.fix.splits:
            branch = 2 * branch + bool(values[network.tensors[split.layer]][0, split.position] >= split.at)
        yield (node := decision.children[branch])
