"""Traces to test with, and ways to edit their files."""

import io
import json
import zipfile
from dataclasses import fields
from functools import cache
from itertools import islice

import numpy as np
import torch

from zonoscope.engine.formats.load import pose
from zonoscope.engine.proofs.bound_cache import BoundCache
from zonoscope.engine.proofs.fixes import Fix, Split, Tighten
from zonoscope.engine.proofs.settings import Search
from zonoscope.engine.proofs.snapshot import TreeSnapshot
from zonoscope.engine.proofs.tree import ProofTree
from zonoscope.engine.search.attacks import examine_roots
from zonoscope.engine.search.options import Tactic
from zonoscope.engine.search.refine import apply, refine
from zonoscope.engine.specs.problem import Problem
from zonoscope.engine.specs.property import Condition, Property, Region
from zonoscope.sample_models.catalogue import find_sample

QUICK = Search(seed=3, starts=2, steps=10)
ELEMENT_TYPES = {"u8": "u1", "i32": "<i4", "f64": "<f8"}


@cache
def sample(name: str) -> Problem:
    return find_sample(name).problem()


def worked_margin(*boxes: tuple[list[float], list[float], list[float]]) -> Problem:
    """The worked example's y_0 - y_1 exceeds each threshold in each box (lower, upper, thresholds).

    Its least value on [-1, 1]² is 2.
    """

    def region(*parts: list[float]) -> Region:
        lower, upper, thresholds = (torch.tensor(part, dtype=torch.float64) for part in parts)
        row = torch.tensor([[1.0, -1.0]], dtype=torch.float64)
        return Region(
            lower, upper, tuple(Condition(row, -t[None], torch.tensor([False])) for t in thresholds)
        )

    return pose(sample("worked-example").network, Property(tuple(region(*box) for box in boxes)), "margin")


@cache
def two_boxes() -> Problem:
    return worked_margin(([-1, -1], [1, 1], [1.9, 0]), ([-2, -2], [2, 1], [1.9, 1, -50]))


def worked_by(problem: Problem, moves: list[str], seed: int = 0) -> ProofTree:
    """A move is a strategy's name, or by hand "tighten" or a random "split" or "bisect"."""
    trace, cache, random = ProofTree(problem, QUICK), BoundCache(problem, QUICK), np.random.default_rng(seed)
    examine_roots(trace, cache)
    for move in moves:
        if move not in ("split", "bisect", "tighten"):
            list(islice(refine(trace, cache, Tactic(move)), 1))
        elif nodes := TreeSnapshot.latest(trace).open_nodes:
            node = nodes[random.integers(len(nodes))]
            state = cache.abstractions(trace.subproblem(node))
            neurons = [Split(layer, k) for layer, r in state.relaxations.items() for k in r.relaxed.tolist()]
            if move == "tighten" and Tighten.allowed(trace.subproblem(node)):
                fix = Tighten()
            elif move == "split" and neurons:
                fix = Fix.of(
                    tuple(neurons[k] for k in random.permutation(len(neurons))[: random.integers(1, 3)])
                )
            else:
                k = int(random.integers(2))
                fix = Split(0, k, float(0.7 * state.lower[k] + 0.3 * state.upper[k]))
            apply(trace, cache, node, fix, Tactic(k=2).author(by_hand=True), trace.worst_condition(node))
    return trace


def assert_same(trace: ProofTree, other: ProofTree) -> None:
    """Every attribute is equal, so one that the file forgets is noticed."""
    for name in vars(trace).keys() - {"problem", "refutation"}:
        assert repr(getattr(other, name)) == repr(getattr(trace, name)), name
    assert (trace.refutation is None) == (other.refutation is None)
    if trace.refutation:
        assert trace.refutation.node == other.refutation.node
        for field in fields(found := trace.refutation.counterexample):
            assert np.array_equal(
                getattr(found, field.name), getattr(other.refutation.counterexample, field.name)
            )
    assert trace.problem.name == other.problem.name


def unzipped(data: bytes) -> dict:
    """Each member as JSON, as an array that can be written to, or as bytes."""
    members = {}
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for name in archive.namelist():
            content, suffix = archive.read(name), name.rpartition(".")[2]
            if suffix in ELEMENT_TYPES:
                members[name] = np.frombuffer(content, ELEMENT_TYPES[suffix]).copy()
            else:
                members[name] = json.loads(content) if suffix == "json" else content
    return members


def zipped(members: dict, method: int = zipfile.ZIP_DEFLATED) -> bytes:
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method) as archive:
        for name, value in members.items():
            if isinstance(value, np.ndarray):
                value = value.tobytes()
            archive.writestr(name, value if isinstance(value, bytes) else json.dumps(value))
    return stream.getvalue()
