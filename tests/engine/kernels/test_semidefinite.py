"""The bounds of the semidefinite relaxation, against an exact MILP."""

import numpy as np
import pytest

from tests import reference
from tests.random_problems import chain, condition, dense, for_seeds, on_box
from zonoscope.engine.cancellation import never_cancel
from zonoscope.engine.domains.subproblem import SubProblem
from zonoscope.engine.kernels import semidefinite
from zonoscope.engine.kernels.semidefinite import Semidefinite
from zonoscope.engine.ops import LeakyReLU, ReLU
from zonoscope.engine.proofs.bound_cache import BoundCache
from zonoscope.engine.proofs.fixes import Tighten

pytestmark = pytest.mark.filterwarnings("error")

ONCE = Tighten().apply(SubProblem())


def drawn(random, widths, activation=None, inputs=40):
    steps = []
    for before, after in zip([inputs, *widths], widths, strict=False):
        weight = random.normal(size=(after, before)) / before**0.5
        steps += dense(weight, random.normal(size=after) / 2), activation or ReLU()
    goals = (condition([row], [-100]) for row in ([1, 0], [0, 1], [-1, 1]))
    network = chain(*steps, dense(random.normal(size=(2, widths[-1]))))
    return on_box(network, -np.ones(inputs), np.ones(inputs), *goals)


def both_bounds(problem):
    """Those of the relaxation, and those of tuned slopes alone."""
    tightened = BoundCache(problem).tightened
    tuner, rows = tightened.splitter(ONCE).tuner, np.arange(3)
    found = Semidefinite.of(tuner).solve(tuner.goals, tuner.fresh(rows, 0 * rows + 1), never_cancel)
    return np.array([each.bound for each in found]), tightened.start(ONCE)[0].bounds


@for_seeds(6)
def test_no_bound_passes_the_exact_minimum_whatever_the_search_finds(seed):
    random = np.random.default_rng(seed)
    problem = drawn(random, [5] * int(random.integers(1, 4)))
    exact, iterate = np.array(reference.true_margins(problem, SubProblem())), semidefinite.iterate
    found, _ = both_bounds(problem)
    assert np.isfinite(found).all() and (found <= exact + 1e-6).all()

    def spoiled(tables, vectors, steps, out):
        iterate(tables, vectors, steps, out)
        for part in out:
            part *= random.normal(1, spread, part.shape)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(semidefinite, "iterate", spoiled)
        for spread in (0.01, 0.3, 3):  # noqa: B007
            assert (both_bounds(problem)[0] <= exact + 1e-6).all()


@pytest.mark.parametrize("activation", [ReLU(), LeakyReLU(0.2)], ids=["relu", "leaky"])
def test_it_beats_the_triangles_where_many_errors_cancel_and_holds_under_attack(activation):
    problem = drawn(random := np.random.default_rng(0), [40, 40], activation, inputs=100)
    found, linear = both_bounds(problem)
    assert (found > linear).all()
    region = problem.property.regions[0]
    for goal, bound in zip(region.conditions, found, strict=True):
        x = region.lower.new_tensor(random.uniform(-1, 1, (32, 100))).requires_grad_()
        for _ in range(30):
            x.grad = None
            (margins := goal.margin(problem.network(x))).sum().backward()
            x.data = (x.data - 0.2 * x.grad.sign()).clamp(-1, 1)
        assert bound <= float(margins.detach().min())
