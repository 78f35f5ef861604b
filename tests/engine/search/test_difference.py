from dataclasses import replace

import pytest

from zonoscope.engine.proofs.difference import first_difference, mismatch
from zonoscope.engine.proofs.fixes import Fix, Split
from zonoscope.engine.proofs.snapshot import TreeSnapshot
from zonoscope.engine.proofs.tree import Outcome, ProofTree
from zonoscope.engine.search.options import Tactic
from zonoscope.engine.specs.property import class_wins
from zonoscope.engine.traces import read_trace, trace_bytes
from zonoscope.sample_models.catalogue import find_sample

PROBLEM = find_sample("worked-example").problem()
X, Y, Z = Split(0, 0, 0.0), Split(0, 1, 0.0), Split(0, 1, 0.5)
P, Q = Split(1, 0), Split(1, 1)


def snapshot(*fixes):
    trace = ProofTree(PROBLEM)
    for node, fix in fixes:
        trace.divide(node, fix, Tactic().author(), 0, 0.0, [Outcome((-1.0,), 1.0)] * fix.branches)
    return TreeSnapshot.latest(trace)


def parting(one, other):
    sides = first_difference(one, other)
    return sides and [(side.node, side.decision and side.decision.fix) for side in sides]


def test_the_order_of_the_work_is_no_difference():
    assert parting(snapshot((0, X), (1, Y), (2, Z)), snapshot((0, X), (2, Z), (1, Y))) is None


def test_sub_problems_are_paired_by_their_fixes_and_not_by_their_numbers():
    one, other = snapshot((0, X), (1, Y), (2, Y), (3, X)), snapshot((0, X), (2, Y), (1, Y), (5, Z))
    assert parting(one, other) == [(3, X), (5, Z)]
    assert one.trace.subproblem(3) == other.trace.subproblem(5)


def test_the_earliest_disagreement_comes_before_a_fix_that_only_one_makes():
    longer = snapshot((0, X), (1, Y), (2, Y), (5, X), (6, X))
    assert parting(longer, snapshot((0, X), (2, Y), (4, Z), (3, Z))) == [(6, X), (4, Z)]
    assert parting(longer, snapshot((0, X))) == [(1, Y), (1, None)]
    assert parting(TreeSnapshot(longer.trace, 0), longer) == [(0, None), (0, X)]


def test_a_split_of_the_same_neurons_in_another_order_is_the_same():
    one = snapshot((0, Fix.of([P, Q])), (2, X))
    assert parting(one, snapshot((0, Fix.of([Q, P])), (3, X))) is None
    assert parting(one, snapshot((0, Fix.of([Q, P])), (3, Y))) == [(2, X), (3, Y)]


def test_a_problem_is_the_same_under_another_name_and_after_saving():
    saved = read_trace(trace_bytes(ProofTree(replace(PROBLEM, name="other"))))
    assert mismatch(PROBLEM, saved.trace.problem) is None
    assert mismatch(PROBLEM, find_sample("classifier").problem()) == "networks"


@pytest.mark.parametrize(("shift", "swap", "what"), [(1e-9, 0, "input ranges"), (0, 1, "conditions")])
def test_another_property_is_another_problem(shift, swap, what):
    (region,) = PROBLEM.property.regions
    other = class_wins(region.lower + shift, region.upper, region.favourite ^ swap, 2)
    assert mismatch(PROBLEM, replace(PROBLEM, property=other)) == what
