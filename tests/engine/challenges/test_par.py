"""The search for par, against a plain enumeration through the public API."""

import numpy as np
import pytest

from tests.challenges import FIRST, LAST, LEAKS, OPINION, POTHOLE, SHIPPED, decisions, run_by, solution
from tests.engine.traces.examples import worked_margin
from zonoscope.engine import InputError, Run
from zonoscope.engine.challenges.moves import Move
from zonoscope.engine.challenges.par import solve
from zonoscope.engine.challenges.sameness import difference
from zonoscope.engine.challenges.standing import broken_rule
from zonoscope.engine.errors import Interrupted
from zonoscope.engine.proofs.snapshot import TreeSnapshot
from zonoscope.sample_models.training.challenges import RECIPES


def ends_within(result, moves, fixes, goal):
    """Whether any sequence of so many moves gives the verdict. A proof may take its leaves in any order."""
    if result.verdict != "unknown" or not fixes:
        return result.verdict == goal
    run = Run(result)
    for node in run.open_nodes[: 1 if goal == "unsat" else None]:
        for fix in run.node(node).fixes:
            if fix.kind in moves:
                tried = Run(result)
                tried.apply(node, fix)
                if ends_within(tried.result, moves, fixes - 1, goal):
                    return True
    return False


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_challenge_is_its_recipe_with_the_par_that_the_search_finds(name):
    challenge, recipe, found = SHIPPED[name], RECIPES[name], solution(name)
    assert (found.goal, found.trace.fixes, found.least) == (challenge.goal, challenge.par, True)
    assert challenge.least and broken_rule(TreeSnapshot.latest(found.trace), challenge.moves) is None
    assert difference(challenge.problem, recipe.problem()) is None
    stated = challenge.title, challenge.summary, challenge.moral, challenge.moves
    assert stated == (recipe.title, recipe.summary, recipe.moral, recipe.moves)


@pytest.mark.parametrize("name", [POTHOLE, OPINION])
def test_no_sequence_of_moves_beats_par(name):
    challenge = SHIPPED[name]
    start, goal = Run(challenge.problem).result, "unsat" if challenge.goal == "prove" else "sat"
    assert not ends_within(start, challenge.moves, challenge.par - 1, goal)
    assert ends_within(start, challenge.moves, challenge.par, goal)


@pytest.mark.parametrize("name", SHIPPED)
def test_onnxruntime_agrees_with_the_goal(name):
    challenge = SHIPPED[name]
    network, conditions = challenge.problem.network, challenge.problem.property.regions[0].conditions
    points = np.random.default_rng(0).uniform(-1, 1, (2000, network.size(0)))
    outputs = np.array([network.original(point) for point in points])
    margins = np.min([outputs @ each.rows.numpy()[0] + each.offsets.item() for each in conditions], axis=0)
    share = (margins <= 0).mean()
    assert share == 0 if challenge.goal == "prove" else 0 < share < 0.02


def test_the_stories_are_true():
    runs = run_by("surgeon", OPINION), run_by("surgeon", LAST), run_by("gradient", LAST)
    assert [run.fixes for run in runs] == [4, 8, 7]
    assert solve(SHIPPED[LEAKS].problem, frozenset({Move.SPLIT})).trace.fixes > SHIPPED[LEAKS].par
    pars = [challenge.par for challenge in SHIPPED.values()]
    assert pars == sorted(pars)


def test_the_boxes_of_a_property_add_up():
    # The worked example needs one split on [-1, 1]², and none on a small box.
    boxes = ([-1, -1], [1, 1], [0]), ([0, 0], [0.1, 0.1], [0]), ([-1, -1], [1, 1.01], [0])
    found = solve(worked_margin(*boxes))
    assert sorted(made.node for made in decisions(found.trace)) == [0, 2] and found.least


@pytest.mark.parametrize("name", [OPINION, POTHOLE])
def test_a_search_that_gives_up_says_so_and_still_has_a_solution(name):
    challenge = SHIPPED[name]
    found = solve(challenge.problem, challenge.moves, effort=2)
    assert not found.least and found.goal == challenge.goal and found.trace.fixes >= challenge.par
    snapshot = TreeSnapshot.latest(found.trace)
    assert snapshot.verdict != "unknown" and broken_rule(snapshot, challenge.moves) is None


@pytest.mark.parametrize(
    ("threshold", "cause"), [(-10, "proved with no fix"), (10, "counterexample as it opens")]
)
def test_a_problem_that_solves_itself_makes_no_challenge(threshold, cause):
    with pytest.raises(InputError, match=cause):
        solve(worked_margin(([-1, -1], [1, 1], [threshold])))


def test_the_search_can_be_stopped():
    def stop():
        raise Interrupted

    with pytest.raises(Interrupted):
        solve(SHIPPED[FIRST].problem, check_cancelled=stop)
