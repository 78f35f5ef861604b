"""The example of the SURGEON paper, from its ONNX file. Every figure can be checked on paper."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from tests import reference
from tests.random_problems import worked_example
from zonoscope.engine.diagnosis.critical import Safety, diagnose
from zonoscope.engine.domains.bounds import blame, input_blame
from zonoscope.engine.domains.subproblem import SubProblem
from zonoscope.engine.proofs.bound_cache import BoundCache
from zonoscope.engine.proofs.fixes import Split
from zonoscope.engine.proofs.snapshot import Status, TreeSnapshot, Verdict
from zonoscope.engine.proofs.steps import preview
from zonoscope.engine.proofs.tree import Outcome
from zonoscope.engine.search.options import Options, Tactic
from zonoscope.engine.search.ranking import Case
from zonoscope.engine.search.strategies import rank
from zonoscope.engine.search.verify import verify

ROOT = SubProblem()


@pytest.fixture(scope="module")
def cache() -> BoundCache:
    return BoundCache(worked_example())


def test_the_first_layer_has_one_undecided_neuron_and_one_that_ends_at_zero(cache):
    relaxation = cache.abstractions(ROOT).relaxations[1]
    assert relaxation.lower.tolist() == [-2, -4]
    assert relaxation.upper.tolist() == [4, 0]
    assert relaxation.relaxed.tolist() == [0]


@pytest.mark.parametrize(
    ("layer", "centre", "generators"),
    [
        (0, [0, 0], [[1, 0], [0, 1]]),
        (1, [1, -2], [[1, -2], [1, 1]]),
        (2, [4 / 3, 0], [[2 / 3, -4 / 3, 2 / 3], [0, 0, 0]]),
        (5, [0.34375, -5.6875], [[0.625, -1.25, 0.625, 0.15625], [-1.25, 2.5, -1.25, -0.3125]]),
    ],
)
def test_zonotopes(cache, layer, centre, generators):
    forms = cache.abstractions(ROOT).neurons(layer, torch.arange(2))
    assert_allclose(forms.centre, centre, atol=1e-11)
    assert_allclose(forms.generators, generators, atol=1e-11)


def test_deepz_fails_although_the_true_margin_is_two(cache):
    result = verify(cache.problem, Options(Tactic("deepz")))
    assert (result.verdict, result.fixes) == (Verdict.UNKNOWN, 0)
    assert result.bound == pytest.approx(-1.9375, abs=1e-10)
    assert result.bound <= -1.9375
    assert reference.true_margins(cache.problem, ROOT) == pytest.approx([2])


def test_blame_adds_up_to_the_bound(cache):
    state, (bound,) = cache.abstractions(ROOT), cache.bounds(ROOT)
    assert (bound.centre, bound.splits) == pytest.approx((6.03125, 0))
    assert_allclose(input_blame(state, bound), [1.875, 3.75])
    assert_allclose(blame(state, bound, 1), [1.875, 0])
    assert_allclose(blame(state, bound, 3), [0, 0.46875])
    assert bound.value == pytest.approx(6.03125 - 5.625 - 1.875 - 0.46875)


def test_the_first_relu_is_the_root_cause(cache):
    diagnosis = diagnose(cache, ROOT, 0)
    assert (diagnosis.critical, diagnosis.root_cause, diagnosis.counterexample) == (2, 1, None)
    assert [diagnosis.safety(layer) for layer in range(6)] == [Safety.LIKELY] * 2 + [Safety.UNSAFE] * 4
    assert diagnosis.probes[0].margin == pytest.approx(2)
    assert diagnosis.witness.values[5][0] <= diagnosis.witness.values[5][1]


def test_surgeon_ranks_the_neuron_that_it_splits(cache):
    ranking = rank(cache, Case(ROOT, 0), Tactic("surgeon"))
    (candidate,) = ranking.candidates
    assert ranking.choice == candidate.fix == Split(1, 0)
    assert (candidate.lower, candidate.upper, candidate.score) == (-2, 4, 3)
    assert [other.fix for other in ranking.elsewhere] == [Split(3, 1)]


def test_surgeon_needs_one_fix(cache):
    result = verify(cache.problem, Options(Tactic("surgeon")))
    assert (result.verdict, result.fixes, result.critical) == (Verdict.UNSAT, 1, 2)
    assert list(result.trace.bound) == pytest.approx([-1.9375, 2, 2])


def test_splitting_the_later_neuron_is_not_enough(cache):
    outcomes = preview(cache, ROOT, Outcome((-np.inf,), np.inf), Split(3, 1))
    assert [outcome.bounds[0] for outcome in outcomes] == pytest.approx([-1, -1])


def test_gradient_needs_four_fixes_as_a_bound_of_zero_is_no_proof(cache):
    result = verify(cache.problem, Options(Tactic("gradient")))
    assert (result.verdict, result.fixes) == (Verdict.UNSAT, 4)
    assert result.trace.decision(0).fix == Split(0, 1, 0)
    at_zero = [node for node, bound in enumerate(result.trace.bound) if abs(bound) < 1e-9]
    assert [TreeSnapshot.latest(result.trace).status(node) for node in at_zero] == [Status.DIVIDED] * 2
