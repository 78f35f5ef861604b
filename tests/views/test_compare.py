import htpy as h
import numpy as np
import pytest

from zonoscope.engine.formats.result_rows import ResultRow
from zonoscope.engine.proofs.columns import FixBatch
from zonoscope.engine.proofs.snapshot import Status
from zonoscope.engine.proofs.tree import ProofTree
from zonoscope.engine.search.options import Tactic
from zonoscope.sample_models.catalogue import find_sample
from zonoscope.views.axis import Axis
from zonoscope.views.compare.batch import cactus, short_names
from zonoscope.views.compare.bounds import bounds
from zonoscope.views.compare.outline import MOST_CELLS
from zonoscope.views.compare.run import Run
from zonoscope.views.compare.trees import tree
from zonoscope.views.names import Names

PROBLEM = find_sample("worked-example").problem()


def full_tree(depth):
    """Every leaf is proved but the last."""
    trace = ProofTree(PROBLEM)
    for level in range(depth):
        size = 2**level
        below = np.full((2 * size, 1), level + 1.5 - depth)
        below[-1] = min(below[-1, 0], -0.25)
        zeros = np.zeros(size, int)
        targets, seen = np.zeros((size, 1, 2), int), np.ones(2 * size)
        fixes = FixBatch(np.arange(size - 1, 2 * size - 1), targets, np.zeros((size, 1)), zeros, below, seen)
        trace.record(fixes, Tactic().author(), 0.5)
    return Run.of("full", trace, None, None)


def test_a_huge_tree_takes_few_cells_and_hides_no_open_leaf():
    run = full_tree(16)
    cells, leaves, rows = run.outline
    assert (leaves, rows) == (2**16, 17)
    assert len(cells) <= MOST_CELLS
    ends = sorted((cell for cell in cells if cell.status is not Status.DIVIDED), key=lambda cell: cell.left)
    assert [cell.left for cell in ends] + [leaves] == [0, *np.cumsum([cell.leaves for cell in ends])]
    assert [cell.status for cell in ends] == [Status.PROVED] * (len(ends) - 1) + [Status.OPEN]
    assert str(h.fragment[tree(Names(PROBLEM), 0, run, run.snapshot.size - 1)]).count("marked") == 1


def read_off(places, labels):
    """What a person reads at these places on an axis, from its labels."""
    if not labels:
        return places
    away = places - labels.index("0")
    unit = next(
        abs(float(label.replace("−", "-"))) / 10 ** (abs(place - labels.index("0")) - 1)
        for place, label in enumerate(labels)
        if label not in ("", "0")
    )
    return unit * np.where(np.abs(away) < 1, away, np.sign(away) * 10 ** (np.abs(away) - 1))


def test_thinned_curves_never_show_more_than_was_proved():
    run = full_tree(12)
    drawing = bounds([run], by_time=False)
    points = drawing.legend["A full"].points
    fixes, levels = (read_off(places, labels) for places, labels in zip(points.T, drawing.ticks, strict=True))
    assert len(points) < 800
    assert (fixes[-1], levels[-1]) == pytest.approx((4095, -0.25))
    known = fixes > 1.5
    assert (levels[known] <= run.snapshot.timeline[fixes[known].round().astype(int)] + 1e-9).all()
    assert np.array_equal(run.steps[:, 1], run.steps[:, 0] / 2)


def test_a_logarithmic_axis_puts_each_value_at_its_label():
    values = np.array([-2000, -100, -0.1, 0, 1e-7, 1])
    axis = Axis.suiting(values, 0.1)
    assert [axis.labels[place] for place in axis.place(values[[1, 2, 3]]).round().astype(int)] == [
        "",
        "−0.1",
        "0",
    ]
    assert axis.labels[round(axis.place(np.array([-1000.0]))[0])] == "−1000"
    assert axis.place(values)[4] > axis.zero
    assert Axis.suiting(values, 500) == Axis()


def test_a_cactus_plot_has_the_solved_rows_from_the_quickest_on():
    results = [("unsat", 3.0), ("timeout", 9.0), ("sat", 0.5), ("error", None), ("unknown", 0.1)]
    rows = [ResultRow("n", "p", result, seconds, 0, "") for result, seconds in results]
    assert cactus([("t", rows)]).legend["A t"].points.tolist() == [[1, 0.5], [2, 3.0]]
    assert cactus([("t", rows[3:])]) is None


def test_the_batch_table_shortens_a_path_only_where_that_is_unambiguous():
    paths = ["a/net.onnx", "b/net.onnx", "a/other.onnx.gz", "C:\\nets\\third.onnx", "a/other.onnx.gz"]
    assert [short_names(paths)[path] for path in paths] == [*paths[:2], "other", "third", "other"]
