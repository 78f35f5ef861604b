"""One run on several cores, and the parts of one trace grown apart and put together again."""

import threading

import numpy as np
import pytest

from tests.random_problems import laborious
from zonoscope.engine import InputError, Options, Verdict, check, verify
from zonoscope.engine.cancellation import never_cancel
from zonoscope.engine.cores import pieces_of, spread, using_cores
from zonoscope.engine.errors import Interrupted
from zonoscope.engine.kernels import bisecting, tuning
from zonoscope.engine.proofs.bound_cache import BoundCache
from zonoscope.engine.proofs.snapshot import TreeSnapshot
from zonoscope.engine.proofs.subtrees import graft, pruned
from zonoscope.engine.proofs.tree import ProofTree
from zonoscope.engine.search import verify as verifying
from zonoscope.engine.search.options import AUTO
from zonoscope.engine.search.refine import refine

BOTH_SHAPES = pytest.mark.parametrize("inputs", [3, 40], ids=["few inputs", "many inputs"])


@pytest.mark.parametrize("cores", [1, 2, 5])
@pytest.mark.parametrize("count", [0, 1, 7, 1000])
def test_pieces_cover_the_work_and_results_keep_their_order(cores, count):
    with using_cores(cores):
        found = spread(lambda own, _: list(range(count))[own], pieces_of(count, 2, 64), never_cancel)
    assert [number for piece in found for number in piece] == list(range(count))
    assert all(0 < len(piece) <= 64 for piece in found)


def test_cancelling_ends_the_other_threads_before_it_is_raised():
    caller, began, running = threading.current_thread(), threading.Event(), set()

    def cancel():
        if began.is_set():
            raise Interrupted

    def work(piece, check_cancelled):
        running.add(piece)
        try:
            if threading.current_thread() is not caller:
                began.set()
            while True:
                check_cancelled()
        finally:
            running.remove(piece)

    with using_cores(2), pytest.raises(Interrupted):
        spread(work, range(4), cancel)
    assert not running


@BOTH_SHAPES
def test_any_number_of_cores_makes_the_same_run(inputs, monkeypatch):
    monkeypatch.setattr(verifying, "available_cores", lambda: 3)
    monkeypatch.setattr(tuning, "_LEAST_WORK", 1)
    monkeypatch.setattr(bisecting, "_WORK_AT_ONCE", 1e6)
    one, three = (verify(laborious(inputs), cores=cores).trace.columns() for cores in (1, 3))
    assert len(one.divided) > 20
    for name in ("divided", "targets", "at", "bounds"):
        assert np.array_equal(getattr(one, name), getattr(three, name))


@pytest.mark.parametrize("cores", [0, -1, 1.5])
def test_a_number_of_cores_is_whole_and_positive(cores):
    with pytest.raises(InputError, match="number of cores"):
        verify(laborious(3), cores=cores)


@BOTH_SHAPES
def test_leaves_refined_apart_make_one_proof(inputs):
    trace = verify(problem := laborious(inputs), Options(AUTO, max_fixes=12)).trace
    snapshot = TreeSnapshot.latest(trace)
    leaves = np.array(snapshot.open_nodes)
    assert len(leaves) >= 2
    for own, part in [(own, pruned(snapshot, own)) for own in (leaves[::2], leaves[1::2])]:
        assert TreeSnapshot.latest(trace).verdict is Verdict.UNKNOWN
        tree = ProofTree(problem)
        tree.fill(part.columns)
        opened = TreeSnapshot.latest(tree).open_nodes
        assert sorted(part.numbers[opened]) == sorted(own)
        list(refine(tree, BoundCache.of(tree), AUTO))
        numbers, _ = graft(trace, part, tree.columns())
        assert all(tree.subproblem(node) == trace.subproblem(numbers[node]) for node in range(len(numbers)))
    checked = check(trace, max_fixes=0)
    assert (checked.verdict, checked.stood) == (Verdict.UNSAT, True)
