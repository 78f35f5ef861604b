"""The strategy `auto`: complete, sound at its limits, and an ordinary trace at every node."""

import math
from collections import Counter
from contextlib import suppress
from functools import cache
from itertools import count, islice, pairwise

import numpy as np
import pytest

from tests import reference
from tests.random_problems import (
    QUICK,
    chain,
    condition,
    dense,
    laborious,
    on_box,
    random_network,
    random_problem,
    samples,
    shifted,
    with_many_inputs,
    worked_example,
)
from zonoscope.engine import Options, Tactic, Verdict, check, verify
from zonoscope.engine.domains.subproblem import SubProblem
from zonoscope.engine.errors import InputError, Interrupted
from zonoscope.engine.kernels.ranges import MOST_ROUNDS
from zonoscope.engine.ops import LeakyReLU, ReLU, Sigmoid, Tanh
from zonoscope.engine.proofs.bound_cache import BoundCache
from zonoscope.engine.proofs.fixes import Tighten
from zonoscope.engine.proofs.snapshot import TreeSnapshot
from zonoscope.engine.proofs.steps import bound_roots, outcome_of, preview
from zonoscope.engine.proofs.tree import ProofTree
from zonoscope.engine.search.advice import Way, advise
from zonoscope.engine.search.attacks import attack
from zonoscope.engine.search.auto import attacks, boxes, splits
from zonoscope.engine.search.auto import run as auto_run
from zonoscope.engine.search.auto.boxes import bisection_works
from zonoscope.engine.search.options import AUTO
from zonoscope.engine.search.ranking import Case
from zonoscope.engine.search.refine import apply, refine
from zonoscope.engine.search.strategies import rank

pytestmark = pytest.mark.filterwarnings("error")

UNLIMITED = Options(AUTO, timeout=120)  # The time limit only turns a hang into a failure.
BOTH_SHAPES = pytest.mark.parametrize("inputs", [3, 40], ids=["few inputs", "many inputs"])


def decisions(trace):
    return [trace.decision(number) for number in range(trace.fixes)]


def kinds(trace):
    return Counter(decision.fix.kind for decision in decisions(trace))


def filled(problem, columns):
    trace = ProofTree(problem, UNLIMITED.search)
    trace.fill(columns)
    return trace


def record(trace):
    return [(d.node, d.fix, d.condition) for d in decisions(trace)], list(trace.bound)


@cache
def proof(inputs):
    """Tests share it, and must not change it."""
    return verify(laborious(inputs), UNLIMITED)


@pytest.fixture
def no_attacks(monkeypatch):
    for module, name in [
        (auto_run, "sample"),
        (auto_run, "attack_node"),
        (attacks, "sample"),
        (attacks, "pgd_attack"),
    ]:
        monkeypatch.setattr(module, name, lambda *_: None)


@pytest.mark.parametrize("many", [False, True], ids=["few inputs", "many inputs"])
def test_it_settles_every_close_call_as_an_exact_milp_does(many, no_attacks):
    """With no attack, a violation of 0.0001 has to come from the bounds and the linear programs."""
    verdicts = Counter()
    for seed in range(16):
        random = np.random.default_rng(seed)
        problem = random_problem(random, random_network(random, 3, 5))
        problem = with_many_inputs(random, problem) if many else problem
        roots = map(SubProblem, range(len(problem.property.regions)))
        margin = 1e-4 if seed % 2 else -1e-4
        problem = shifted(problem, margin - min(min(reference.true_margins(problem, sub)) for sub in roots))
        result = verify(problem, UNLIMITED)
        assert result.verdict is (Verdict.UNSAT if margin > 0 else Verdict.SAT), (seed, result.reason)
        assert result.bound <= margin + 1e-5
        verdicts[result.verdict] += result.fixes > 1
    assert min(verdicts.values()) >= 3


def test_the_shape_of_the_problem_decides_the_kind_of_fix():
    few, many = proof(3), proof(40)
    assert (few.verdict, many.verdict) == (Verdict.UNSAT, Verdict.UNSAT)
    assert kinds(few.trace)["bisect"] > 30
    assert kinds(many.trace).keys() == {"tighten", "split"}
    assert kinds(many.trace)["split"] > 30


def test_between_the_two_it_estimates_whether_bisection_would_end():
    wide = laborious(24)
    (region,) = wide.property.regions
    thin = np.where(np.arange(24) < 3, 1, 1e-5)
    nearly_flat = on_box(wide.network, -thin, thin, *region.conditions)
    assert [bisection_works(BoundCache(problem), 0) for problem in (wide, nearly_flat)] == [False, True]
    assert "bisect" not in kinds(verify(wide, UNLIMITED).trace)


@BOTH_SHAPES
def test_leaves_cover_the_box_and_their_bounds_hold(inputs):
    problem = laborious(inputs, LeakyReLU(0.1))
    trace = verify(problem, Options(AUTO, max_fixes=60)).trace
    values = problem.network.run(
        [
            problem.property.regions[0].lower.new_tensor(
                samples(np.random.default_rng(0), -np.ones(inputs), np.ones(inputs), 3000)
            )
        ]
    )
    layers, covered = [values[k].numpy() for k in problem.network.tensors], np.zeros(3000, bool)
    for node in range(len(trace.bound)):
        inside = reference.belongs(problem, trace.subproblem(node), layers)
        covered |= inside & (trace.divided_by[node] < 0)
        for goal, bound in zip(
            problem.property.regions[0].conditions, trace.outcome(node).bounds, strict=True
        ):
            assert bound <= reference.margins(goal, layers[-1][inside]).min(initial=math.inf)
    assert trace.fixes > 20
    assert covered.all()


@BOTH_SHAPES
def test_any_node_opens_with_its_decision_its_ranking_and_its_bound(inputs):
    trace = proof(inputs).trace
    cache = BoundCache(trace.problem)
    for decision in decisions(trace)[:: max(trace.fixes // 12, 1)]:
        sub, node = trace.subproblem(decision.node), decision.node
        if cache.abstractions(sub).empty:
            continue
        ranking = rank(cache, Case.of(trace, node, decision.condition), AUTO)
        assert ranking.choice == decision.fix
        assert isinstance(decision.fix, Tighten) or ranking.candidates[0].fix == decision.fix
        above = -math.inf if node == 0 else trace.outcome(trace.parent(node)).bounds[decision.condition]
        drawn = cache.bounds(sub)[decision.condition].value
        assert max(drawn, above) == pytest.approx(trace.bound[node], abs=1e-4)
        for child, outcome in zip(
            decision.children, preview(cache, sub, trace.outcome(node), decision.fix), strict=True
        ):
            assert min(outcome.bounds) in (math.inf, pytest.approx(trace.bound[child], abs=1e-9))


@BOTH_SHAPES
def test_the_same_seed_gives_the_same_run_and_check_confirms_it(inputs):
    first, second = proof(inputs), verify(laborious(inputs), UNLIMITED)
    assert record(first.trace) == record(second.trace)
    checked = check(first.trace)
    assert (checked.verdict, checked.stood, checked.fixes) == (Verdict.UNSAT, True, first.fixes)
    assert list(checked.trace.bound) == pytest.approx(list(first.trace.bound), abs=1e-9)


@BOTH_SHAPES
def test_check_gives_no_credit_for_the_proof_of_an_easier_property(inputs):
    trace, false = proof(inputs).trace, laborious(inputs, room=-0.001)
    checked = check(filled(false, trace.columns()))
    assert checked.verdict is not Verdict.UNSAT
    assert not checked.stood


@BOTH_SHAPES
def test_check_refines_further_where_another_machine_would_tune_less_well(inputs):
    problem = laborious(inputs)
    easier = verify(shifted(problem, 0.01), UNLIMITED).trace
    columns = easier.columns()
    columns.bounds[: columns.widths[0]] -= 0.01
    checked = check(filled(problem, columns))
    assert (checked.verdict, checked.stood) == (Verdict.UNSAT, True)
    assert checked.fixes > easier.fixes


@BOTH_SHAPES
@pytest.mark.parametrize("limit", [0, 1, 2, 7, 20])
def test_the_fix_limit_is_never_exceeded(inputs, limit):
    result = verify(laborious(inputs), Options(AUTO, max_fixes=limit))
    assert (result.verdict, result.fixes, result.reason) == (
        Verdict.UNKNOWN,
        limit,
        f"the limit of {limit} fixes was reached",
    )


def test_auto_is_the_default_and_has_a_time_limit_but_no_fix_limit():
    assert Options() == Options(AUTO, max_fixes=None, timeout=120)
    assert Options(Tactic(k=2)) == Options(Tactic("surgeon", 2), max_fixes=256, timeout=120)
    assert Options(timeout=None).timeout is None
    assert Options(AUTO, max_fixes=3).max_fixes == 3


@BOTH_SHAPES
def test_a_person_can_stop_it_fix_nodes_and_let_it_go_on(inputs):
    problem = laborious(inputs)
    trace, by_hand = ProofTree(problem, QUICK), Tactic().author(by_hand=True)
    list(refine(trace, BoundCache(problem), AUTO, max_fixes=20))
    cache = BoundCache(problem, QUICK)
    for node, kind in zip(TreeSnapshot.latest(trace).open_nodes, ("surgeon", "gradient", None), strict=False):
        worst = trace.worst_condition(node)
        fix = rank(cache, Case.of(trace, node, worst), Tactic(kind, k=2)).choice if kind else Tighten()
        apply(trace, cache, node, fix, by_hand, worst)
    assert trace.fixes == 23
    list(refine(trace, BoundCache(problem), AUTO))
    assert TreeSnapshot.latest(trace).verdict is Verdict.UNSAT
    assert check(trace).stood


@BOTH_SHAPES
def test_it_takes_over_from_another_strategy_and_hands_back(inputs):
    problem = laborious(inputs, room=0.3)
    trace, cache = ProofTree(problem, QUICK), BoundCache(problem, QUICK)
    for tactic, more in ((Tactic("surgeon"), 2), (AUTO, 2), (Tactic("surgeon"), 1), (Tactic("random"), 1)):
        list(refine(trace, cache, tactic, trace.fixes + more))
    list(refine(trace, cache, AUTO))
    assert len({decision.author for decision in decisions(trace)}) == 3
    assert TreeSnapshot.latest(trace).verdict is Verdict.UNSAT


@BOTH_SHAPES
def test_a_run_that_is_interrupted_again_and_again_still_ends_in_a_proof(inputs):
    problem = laborious(inputs)
    trace, cache = ProofTree(problem), BoundCache(problem)
    for patience in count(1, 2):
        calls = count()

        def check_cancelled(calls=calls, patience=patience):
            if next(calls) >= patience:
                raise Interrupted

        with suppress(Interrupted):
            list(refine(trace, cache.watched(check_cancelled), AUTO))
            break
    assert patience > 5
    assert (TreeSnapshot.latest(trace).verdict, check(trace).stood) == (Verdict.UNSAT, True)


@BOTH_SHAPES
def test_with_no_room_for_open_nodes_it_goes_deep_first(inputs, monkeypatch):
    monkeypatch.setattr(boxes, "_SMALLEST_BATCH", 2)  # So that a small tree takes many batches.
    monkeypatch.setattr(splits, "_FEWEST_JOBS", 8)

    def most_open(memory):
        trace = ProofTree(problem := laborious(inputs))
        sizes = [
            len(TreeSnapshot.latest(trace).open_nodes)
            for _ in islice(refine(trace, BoundCache(problem), AUTO, None, memory), 400)
        ]
        assert TreeSnapshot.latest(trace).verdict is Verdict.UNSAT
        return max(sizes)

    assert most_open(1e-6) < most_open(None)


def test_a_run_ends_at_its_memory_budget_with_its_trace():
    ballast = []
    options = Options(AUTO, memory=64, timeout=120)
    result = verify(laborious(40), options, progress=lambda _: ballast.append(np.ones(2**23)))
    assert (result.verdict, result.reason) == (Verdict.UNKNOWN, "the memory budget of 64 MB was reached")
    assert result.fixes > 0


@pytest.mark.parametrize("inputs", [1, 2, 40])
@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("shape", ["kink", "plateau"])
def test_a_margin_of_exactly_zero_is_a_proof_only_of_a_strict_condition(inputs, strict, shape):
    """With z = Σx - 1/4, |z| touches 0 on a plane, and relu(z) + relu(z - 1) is 0 on half of the box."""
    signs, biases = ([[1], [-1]], [-0.25, 0.25]) if shape == "kink" else ([[1], [1]], [-0.25, -1.25])
    network = chain(dense(np.tile(signs, inputs), biases), ReLU(), dense([[1, 1]]))
    result = verify(
        on_box(network, -np.ones(inputs), np.ones(inputs), condition([[1]], [0], strict)), UNLIMITED
    )
    if strict or (shape, inputs) != ("kink", 40):  # A sum of 40 floats need not hit the plane exactly.
        assert result.verdict is (Verdict.UNSAT if strict else Verdict.SAT)
    assert result.bound <= 0


@pytest.mark.parametrize("inputs", [1, 40])
@pytest.mark.parametrize("big", [2.0**25, 2.0**53, 2.0**60])
def test_rounding_that_would_fake_a_proof_gives_none(inputs, big, no_attacks):
    """relu(relu(x + big) - big) is x, so it passes 0.7 on [0.25, 0.75], though float64 may not see it."""
    mean = dense(np.ones((1, inputs)) / inputs, [big])
    network = chain(mean, ReLU(), dense([[1]], [-big]), ReLU(), dense([[-1]]))
    problem = on_box(network, np.full(inputs, 0.25), np.full(inputs, 0.75), condition([[1]], [0.7]))
    assert verify(problem, UNLIMITED).verdict in (Verdict.SAT, Verdict.UNKNOWN)


@pytest.mark.parametrize("activation", [Sigmoid(), Tanh()], ids=["sigmoid", "tanh"])
def test_smooth_networks_with_few_inputs_are_bisected(activation):
    result = verify(laborious(2, activation, (12, 12), room=0.001), UNLIMITED)
    assert (result.verdict, kinds(result.trace).keys()) == (Verdict.UNSAT, {"tighten", "bisect"})


def test_tightening_has_a_last_round():
    problem = shifted(worked_example(), -2.5)
    trace, cache = ProofTree(problem), BoundCache(problem)
    bound_roots(trace, cache)
    for node in range(MOST_ROUNDS):
        apply(trace, cache, node, Tighten(), AUTO.author(), 0)
    with pytest.raises(InputError, match="cannot be tightened any further"):
        apply(trace, cache, MOST_ROUNDS, Tighten(), AUTO.author(), 0)


def advice_on(problem, sub=None):
    cache, sub = BoundCache(problem), sub or SubProblem()
    return advise(cache, sub, outcome_of(cache, sub, ProofTree(problem).outcome(0)), 0)


@pytest.mark.parametrize(
    ("outputs", "best", "tightening"), [([1, 0], Way.TIGHTEN, 1), ([1, -1], Way.DIVIDE, 0)]
)
def test_advice_goes_by_the_measured_gains(outputs, best, tightening):
    """Two copies of relu(x) on [-1, 1]. A slope proves one positive, and only dividing shows them equal."""
    advice = advice_on(
        on_box(chain(dense([[1], [1]]), ReLU(), dense([outputs])), [-1], [1], condition([[1]], [0.1]))
    )
    assert (advice.best, advice.dividing, advice.attacking) == (best, 1, 0)
    assert advice.tightening == pytest.approx(tightening, abs=1e-9)


def test_advice_is_to_attack_where_further_attacks_still_gain():
    random = np.random.default_rng(0)
    layers = [dense(random.normal(size=(m, n)) / n**0.5) for n, m in pairwise([40, 60, 60, 60, 1])]
    network = chain(layers[0], ReLU(), layers[1], ReLU(), layers[2], ReLU(), layers[3])
    problem = on_box(network, -np.ones(40), np.ones(40), condition([[1]], [1000]))
    for room in (1, 0.001, 0.001):  # The first attack just fails. Where it gives up depends on the margin.
        problem = shifted(problem, room - attack(BoundCache(problem), SubProblem()).margins[0])
    advice = advice_on(problem)
    assert (advice.best, advice.attacking) == (Way.ATTACK, 1)
    assert advice.counterexample is not None


def test_after_two_rounds_advice_gives_the_gain_of_the_last():
    once = Tighten().apply(SubProblem())
    problem = laborious(40, widths=(12, 12))
    before, now = (BoundCache(problem).bounds(sub)[0].value for sub in (once, Tighten().apply(once)))
    advice = advice_on(problem, Tighten().apply(once))
    assert (advice.in_hindsight, advice.tightening) == (True, pytest.approx(1 - now / before, abs=1e-4))


def test_with_few_inputs_it_bisects_in_batches_below_a_persons_splits_too():
    trace = ProofTree(problem := laborious(3), QUICK)
    list(refine(trace, BoundCache(problem, QUICK), Tactic("surgeon"), 4))
    batches = list(refine(trace, BoundCache(problem), AUTO))
    assert (TreeSnapshot.latest(trace).verdict, check(trace).stood) == (Verdict.UNSAT, True)
    assert kinds(trace)["bisect"] > 2 * len(batches)
    assert math.inf in trace.bound  # Some box breaks a split throughout.
