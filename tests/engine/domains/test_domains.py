"""Box, DeepZ, DeepPoly and a user's domain: against numpy, sampling and a mixed-integer program."""

import pickle
from itertools import pairwise

import numpy as np
import pytest
import torch

from tests import reference
from tests.engine.traces.examples import sample, unzipped, zipped
from tests.random_problems import (
    QUICK,
    chain,
    condition,
    dense,
    on_box,
    random_fix,
    random_problem,
    samples,
    tensor,
    with_offsets_that_cancel,
    worked_example,
)
from zonoscope.engine import Domain, Fix, InputError, Options, Run, Tactic, Verdict, check, verify
from zonoscope.engine.diagnosis.critical import diagnose
from zonoscope.engine.diagnosis.projection.axes import Axes, Kind
from zonoscope.engine.diagnosis.projection.pictures import close_up
from zonoscope.engine.domains.bounds import bound_conditions
from zonoscope.engine.domains.catalogue import as_domain
from zonoscope.engine.domains.deeppoly import DeepPoly
from zonoscope.engine.domains.points import Runner
from zonoscope.engine.domains.subproblem import SubProblem
from zonoscope.engine.ops import LeakyReLU, ReLU, Sigmoid, Softplus, Tanh
from zonoscope.engine.proofs.bound_cache import BoundCache
from zonoscope.engine.proofs.fixes import Split
from zonoscope.engine.search.settling import settle
from zonoscope.engine.traces import read_trace, trace_bytes


class Erratic(Domain):
    """Slopes that no one would choose, some of them outside the derivative's range."""

    def slopes(self, activation, lower, upper):
        return 2 * torch.sin(1e3 * lower), 2 * torch.cos(1e3 * upper)


SHIPPED = ["box", "deepz", "deeppoly"]
OTHERS = pytest.mark.parametrize("domain", ["box", "deeppoly", Erratic()], ids=["box", "deeppoly", "erratic"])


def chord(low, high):
    return np.divide(high, high - low, out=1.0 * (low >= 0), where=(low < 0) & (high > 0))


def ibp(layers, lower, upper):
    for number, (weight, bias) in enumerate(layers):
        if number:
            lower, upper = np.maximum(lower, 0), np.maximum(upper, 0)
        centre, radius = weight @ (lower + upper) / 2 + bias, np.abs(weight) @ (upper - lower) / 2
        lower, upper = centre - radius, centre + radius
    return lower


def deepz(layers, lower, upper):
    centre, generators = (lower + upper) / 2, np.diag(upper - lower) / 2
    for number, (weight, bias) in enumerate(layers):
        if number:
            low, high = centre - np.abs(generators).sum(axis=1), centre + np.abs(generators).sum(axis=1)
            slope = chord(low, high)
            half = np.where(low < 0, -slope * low / 2, 0)
            centre, generators = (
                slope * centre + half,
                np.hstack([slope[:, None] * generators, np.diag(half)]),
            )
        centre, generators = weight @ centre + bias, weight @ generators
    return centre - np.abs(generators).sum(axis=1)


def crown(layers, lower, upper):
    lines = []

    def least(rows, constant):
        for (weight, bias), (floor, slope, offset) in reversed(list(zip(layers, lines, strict=False))):
            constant = constant + rows.clip(max=0) @ offset
            rows = rows.clip(min=0) * floor + rows.clip(max=0) * slope
            rows, constant = rows @ weight, constant + rows @ bias
        return constant + rows.clip(min=0) @ lower + rows.clip(max=0) @ upper

    for weight, bias in layers[:-1]:
        low, high = least(weight, bias), -least(-weight, -bias)
        slope = chord(low, high)
        lines.append((1.0 * (high > -low), slope, np.where(low < 0, -slope * low, 0)))
    return least(*layers[-1])


def seeded(seed, activation=None):
    """A problem with one condition for each of three rows, and its layers with those rows multiplied in."""
    random = np.random.default_rng(seed)
    sizes = [int(size) for size in random.integers(2, 12, random.integers(3, 7))]
    layers = [(random.normal(size=(b, a)) / a**0.5, random.normal(size=b) / 3) for a, b in pairwise(sizes)]
    centre, radius = random.normal(size=sizes[0]), random.choice([0.03, 0.3, 1]) * random.random(sizes[0])
    rows, offsets = random.normal(size=(3, sizes[-1])), random.normal(size=3)
    network = chain(*[step for layer in layers for step in (dense(*layer), activation or ReLU())][:-1])
    goals = (condition([row], [offset]) for row, offset in zip(rows, offsets, strict=True))
    layers[-1] = rows @ layers[-1][0], rows @ layers[-1][1] + offsets
    return on_box(network, centre - radius, centre + radius, *goals), layers, centre - radius, centre + radius


@pytest.mark.parametrize(("domain", "independent"), list(zip(SHIPPED, (ibp, deepz, crown), strict=True)))
def test_root_bounds_equal_numpy_versions(domain, independent):
    for seed in range(40):
        problem, *numbers = seeded(seed)
        run = Run(problem, domain=domain)
        found = [run.node(0, number).bound for number in range(3)]
        assert found == pytest.approx(independent(*numbers), rel=1e-9, abs=1e-9), seed


def test_the_worked_example_on_paper():
    """The margin is 3·x₃,₁ - 1, and DeepPoly has x₃,₁ ≥ x₁,₀ + 1 ≥ -1 where intervals have x₃,₁ ≥ 1."""
    bounds = [Run(worked_example(), domain=domain).node().bound for domain in SHIPPED]
    assert bounds == pytest.approx([2, -1.9375, -4])


def leaves_of(random, problem, domain):
    leaves = [SubProblem(len(problem.property.regions) - 1)]
    for _ in range(4):
        state = domain.propagate(problem, leaves[-1])
        if not state.empty and (fix := random_fix(random, state)):
            leaves += [fix.apply(sub := leaves.pop(), 0)] + [
                fix.apply(sub, k) for k in range(1, fix.branches)
            ]
    return [(sub, domain.propagate(problem, sub)) for sub in leaves]


@OTHERS
def test_no_bound_under_splits_is_above_the_true_margin(domain):
    for seed in range(12):
        problem = random_problem(random := np.random.default_rng(seed))
        for sub, state in leaves_of(random, problem, as_domain(domain)):
            true = np.array(reference.true_margins(problem, sub))
            goals = problem.property.regions[sub.region].conditions
            proved = np.inf if state.empty else np.array([b.value for b in bound_conditions(state, goals)])
            assert (proved <= true + 1e-6).all(), seed


@OTHERS
def test_rounding_makes_no_proof(domain):
    for seed in range(10):
        problem = with_offsets_that_cancel(random := np.random.default_rng(seed), 30)
        goals, points = (
            problem.property.regions[0].conditions,
            samples(random, *reference.box(problem, SubProblem()), 20),
        )
        outputs = reference.run_exactly(problem.network, points)[-1]
        state = as_domain(domain).propagate(problem, SubProblem())
        for goal, bound in zip(goals, bound_conditions(state, goals), strict=True):
            assert bound.value <= reference.margins(goal, outputs, reference.exactly).min(), seed


@pytest.mark.parametrize("activation", [Sigmoid(), Tanh(), Softplus(), LeakyReLU(0.25)], ids=repr)
@pytest.mark.parametrize("domain", [*SHIPPED, Erratic()], ids=[*SHIPPED, "erratic"])
def test_every_execution_lies_in_the_ranges_of_its_leaf(domain, activation):
    for seed in range(4):
        (problem, _, lower, upper), random = seeded(seed, activation), np.random.default_rng(seed)
        values = problem.network.run([tensor(samples(random, lower, upper, 500))])
        layers, goals = (
            [values[t].numpy() for t in problem.network.tensors],
            problem.property.regions[0].conditions,
        )
        covered = np.zeros(500, bool)
        for sub, state in leaves_of(random, problem, as_domain(domain)):
            if (inside := reference.belongs(problem, sub, layers)).any():
                covered |= inside
                for layer, relaxation in state.relaxations.items():
                    low, high = relaxation.outer.numpy()
                    assert (low - 1e-12 <= layers[layer][inside]).all() and (
                        layers[layer][inside] <= high + 1e-12
                    ).all()
                for goal, bound in zip(goals, bound_conditions(state, goals), strict=True):
                    assert bound.value <= reference.margins(goal, layers[-1][inside]).min()
        assert covered.all()


@pytest.mark.parametrize("domain", SHIPPED)
def test_a_bound_is_reached_in_its_abstraction_and_its_blame_adds_up(domain):
    for seed in range(10):
        problem = seeded(seed)[0]
        state, goal = (
            as_domain(domain).propagate(problem, SubProblem()),
            problem.property.regions[0].conditions[0],
        )
        (bound,) = bound_conditions(state, [goal])
        outputs = Runner(state).run(tensor(bound.minimiser[None]), torch.tensor([problem.network.depth]))[-1]
        assert float(goal.margin(outputs)) == pytest.approx(bound.value, abs=1e-8)
        assert bound.centre - np.abs(bound.generators).sum() == pytest.approx(bound.value, abs=1e-8)


@pytest.mark.parametrize("domain", SHIPPED)
def test_the_picture_is_the_set_that_gives_the_bounds(domain):
    directions = np.array([[np.cos(angle), np.sin(angle)] for angle in np.linspace(0, 6, 25)])
    for layer in range(6):
        cache = BoundCache(worked_example(), domain=as_domain(domain))
        polygon = close_up(cache, SubProblem(), None, 0, Axes(layer, Kind.NEURONS, (0, 1))).polygon
        support = Run(worked_example(), domain=domain).node().support(directions, layer)
        assert (polygon @ directions.T).max(axis=0) == pytest.approx(support, abs=0.02)


@OTHERS
def test_a_picture_keeps_to_its_splits_and_holds_the_executions_and_the_witness(domain):
    for seed in range(6):
        problem, _, lower, upper = seeded(seed)
        cache, layer = BoundCache(problem, QUICK, domain=as_domain(domain)), problem.network.depth - 2
        for position in cache.abstractions(SubProblem()).unstable(layer).tolist()[:1]:
            sub = Split(layer, position).apply(SubProblem(), 0)
            if cache.abstractions(sub).empty:
                continue
            picks = position, int(not position)
            polygon = close_up(cache, sub, None, 0, Axes(layer, Kind.NEURONS, picks)).polygon
            assert polygon[:, 0].max() <= 1e-6
            points = reference.run(problem.network, samples(np.random.default_rng(0), lower, upper))[layer]
            if witness := diagnose(cache, sub, 0).witness:
                points = np.vstack([points, witness.values[layer]])
            for corner, edge in zip(polygon, np.roll(polygon, -1, axis=0) - polygon, strict=True):
                offsets = points[points[:, position] <= 0][:, picks] - corner
                assert (edge[0] * offsets[:, 1] - edge[1] * offsets[:, 0] >= -1e-7).all(), seed


@pytest.mark.parametrize("strategy", ["auto", "surgeon", "gradient"])
@pytest.mark.parametrize("domain", ["box", "deeppoly"])
def test_refining_gives_the_true_verdict_and_it_checks(domain, strategy):
    for seed in range(5):
        problem = random_problem(np.random.default_rng(seed), boxes=1)
        holds = min(reference.true_margins(problem, SubProblem())) > 0
        result = verify(problem, Options(Tactic(strategy), QUICK, 8, domain=domain))
        assert result.verdict in (Verdict.UNSAT if holds else Verdict.SAT, Verdict.UNKNOWN), seed
        assert check(result.trace).stood
    # relu(x) - relu(x - 0.5) is above -0.2, which no domain sees without a fix.
    network = chain(dense([[1], [1]], [0, -0.5]), ReLU(), dense([[1, -1]]))
    result = verify(
        on_box(network, [-1], [2], condition([[1]], [0.2])), Options(Tactic(strategy), QUICK, domain=domain)
    )
    assert (result.verdict, result.fixes > 0, check(result.trace).stood) == (Verdict.UNSAT, True, True)


def test_each_domain_has_its_own_diagnosis():
    assert Run(worked_example(), domain="box").node().diagnosis().critical is None
    diagnosis = Run(worked_example(), domain="deeppoly").node().diagnosis()
    assert (diagnosis.critical, diagnosis.margins.min()) == (2, pytest.approx(-4, abs=1e-3))


def test_what_is_likely_safe_in_the_box_domain_is_settled():
    cache = BoundCache(sample("classifier"), QUICK, domain=as_domain("box"))
    assert diagnose(cache, SubProblem(), 0).doubtful and not settle(cache, SubProblem(), 0, 300).doubtful


def test_only_deepz_is_tightened():
    run = Run(worked_example(), domain="deeppoly")
    assert "tighten" not in {fix.kind for fix in run.node().fixes}
    with pytest.raises(InputError, match="only the domain deepz"):
        run.apply(0, Fix("tighten"))


def test_a_trace_records_its_domain_and_another_domain_rejects_its_bounds():
    result = verify(sample("worked-example"), Options(Tactic("deepz"), domain="deeppoly"))
    saved = read_trace(trace_bytes(result, Options(domain="deeppoly")))
    assert (saved.trace.domain.name, saved.options.domain, check(saved.trace).stood) == (
        "deeppoly",
        "deeppoly",
        True,
    )
    forged = unzipped(trace_bytes(verify(sample("worked-example"), Options(Tactic("deepz")))))
    forged["tree.json"]["domain"] = "deeppoly"
    assert not check(read_trace(zipped(forged)).trace).stood


def test_a_subclass_of_a_shipped_domain_has_its_own_name_and_travels():
    domain = as_domain(Lower())
    assert domain.name.endswith("test_domains:Lower")
    assert Run(worked_example(), domain=pickle.loads(pickle.dumps(domain))).node().bound == pytest.approx(2)


class Lower(DeepPoly):
    def slopes(self, activation, lower, upper):
        return 0, None


@pytest.mark.parametrize(
    ("returned", "cause"),
    [
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: (np.nan, None), "not finite"),
        (lambda: ([1, 2, 3], 1), "size"),
        (lambda: 0, "expected the lower and the upper slope"),
    ],
)
def test_a_domain_that_fails_ends_the_run_with_its_cause(returned, cause):
    class Careless(Domain):
        def slopes(self, activation, lower, upper):
            return returned()

    result = verify(worked_example(), Options(domain=Careless()))
    assert (result.verdict, result.failed) == (Verdict.UNKNOWN, True)
    assert "Careless failed" in result.reason and cause in result.reason
