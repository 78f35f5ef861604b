"""`Run` and `Node`: stepping from a program, and what a node says of itself."""

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import linprog

from tests import reference
from tests.random_problems import QUICK, dense, for_seeds, on_box, random_problem, samples, worked_example
from tests.random_problems import condition as unsafe_where
from zonoscope.engine import (
    Fix,
    InputError,
    Options,
    Run,
    Tactic,
    Verdict,
    check,
    load_trace,
    save_trace,
    verify,
)
from zonoscope.engine.graph.network import Node, assemble
from zonoscope.engine.ops import ReLU, Sum


@pytest.fixture(scope="module")
def problem():
    return worked_example()


def fixes_of(trace):
    return [(made.node, made.fix) for made in map(trace.decision, range(trace.fixes))]


@pytest.mark.parametrize("strategy", ["deepz", "surgeon", "random", "gradient"])
def test_stepping_to_the_end_is_verifying(problem, strategy):
    run, whole = Run(problem, Tactic(strategy), QUICK), verify(problem, Options(Tactic(strategy), QUICK))
    before = run.result
    while run.step():
        pass
    assert (run.result.verdict, run.result.reason) == (whole.verdict, whole.reason)
    assert fixes_of(run.result.trace) == fixes_of(whole.trace)
    assert before.fixes == 0
    assert nx.is_arborescence(tree := run.tree()) and len(tree) == 1 + 2 * whole.fixes


def test_auto_and_a_hand_go_on_from_a_saved_run(problem, tmp_path):
    run = Run(problem, search=QUICK)
    assert run.apply(0, Fix("bisect", 0, 0)) == (1, 2)
    save_trace(run.result, tmp_path / "half.zono")
    saved = load_trace(tmp_path / "half.zono")
    resumed = Run(saved.result, Tactic("auto"))
    while resumed.step():
        pass
    assert resumed.tree().nodes[0]["by"] == "hand" and saved.trace.fixes == 1
    assert run.result.computed and not resumed.result.computed
    assert check(resumed.result.trace).verdict is Verdict.UNSAT


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (lambda run: run.apply(0, Fix("split", 1, 1)), "not undecided"),
        (lambda run: run.apply(0, Fix("split", 9, 0)), "the layer is 9"),
        (lambda run: run.apply(0, Fix("bisect", 1, 0)), "the layer is 1"),
        (lambda run: run.apply(0, Fix("bisect", 0, -1)), "the position is -1"),
        (lambda run: run.apply(0, "split"), "expected a Fix"),
        (lambda run: run.step(1), "the node is 1"),
        (lambda run: run.node(0, 0.0), "the condition is 0.0"),
        (lambda run: run.node().zonotope(1, [2]), "the neuron is 2"),
        (lambda run: Run("net.onnx"), "found a str"),
    ],
)
def test_bad_requests_change_nothing(problem, act, cause):
    run = Run(problem)
    with pytest.raises(InputError, match=cause):
        act(run)
    assert run.result.fixes == 0


@for_seeds(10)
def test_every_real_execution_is_one_point_of_all_the_zonotopes(seed):
    random = np.random.default_rng(seed)
    problem = random_problem(random)
    run = Run(problem, search=QUICK)
    for _ in range(4):
        for number in run.open_nodes[:1]:
            if offered := run.node(number).fixes:
                kind = random.choice(sorted({fix.kind for fix in offered}))
                run.apply(number, random.choice([fix for fix in offered if fix.kind == kind]))
    trace = run.result.trace
    for number in list(run.tree())[-3:]:
        sub = trace.subproblem(number)
        real = reference.run(problem.network, samples(random, *reference.box(problem, sub)))
        real = [layer[reference.belongs(problem, sub, real)] for layer in real]
        for index, goal in enumerate(problem.property.regions[sub.region].conditions):
            node = run.node(number, index)
            assert (reference.margins(goal, real[-1]) >= node.bound).all()
            if node.empty:
                continue
            shapes = [node.zonotope(layer) for layer in range(node.layers)]
            for shape, values in zip(shapes, real, strict=True):
                assert ((shape.lower - 1e-12 <= values) & (values <= shape.upper + 1e-12)).all()
            for row, (layer, position, active) in enumerate(node.splits):
                own = shapes[layer].generators[position] * (1 if active else -1)
                assert np.allclose(shapes[-1].constraints[row], own)
            if len(real[0]) and shapes[0].generators.size:
                rows = np.vstack([shape.generators for shape in shapes])
                gaps = np.concatenate([x[0] - shape.centre for x, shape in zip(real, shapes, strict=True)])
                sides = np.vstack([rows, -rows, -shapes[0].constraints])
                room = np.concatenate([gaps, -gaps, shapes[0].offsets]) + 1e-6
                assert linprog(np.zeros(rows.shape[1]), sides, room, bounds=(-1, 1)).success


def test_a_tightened_node_shows_the_zonotope_that_gives_its_bound(problem):
    run = Run(problem)
    (number,) = run.apply(0, Fix("tighten"))
    for node in (run.node(0), run.node(number)):
        outputs, (goal,) = node.zonotope(), problem.property.regions[0].conditions
        row = goal.rows[0].numpy()
        assert row @ outputs.centre - np.abs(row @ outputs.generators).sum() == pytest.approx(node.bound)
    assert run.node(number).bound > 0 > run.node(0).bound


def test_the_graph_has_the_diagnosis_and_the_skip_connections():
    nodes = [
        Node("in", dense([[1.0]]), (0,), (1,)),
        Node("relu", ReLU(), (1,), (1,)),
        Node("add", Sum(2), (2, 0), (1,)),
    ]
    graph = Run(on_box(assemble((1,), nodes), [-1], [1], unsafe_where([[1]], [1.25]))).node().graph()
    assert list(nx.topological_sort(graph)) == ["Pre", "a0", "f0", "a1", "f1", "a2", "f2", "a3", "¬Post"]
    assert set(graph.predecessors("f2")) == {"a0", "a2"} and graph.number_of_edges() == 9
    assert graph.nodes["f1"]["root_cause"] and graph.nodes["a2"]["critical"]
    assert [graph.nodes[name]["safety"] for name in ("a1", "a2")] == ["likely safe", "unsafe"]
