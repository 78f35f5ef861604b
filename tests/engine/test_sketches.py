"""The sketches of the lessons, against convex hulls, corners and onnxruntime."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import ConvexHull

from zonoscope.engine.errors import InputError
from zonoscope.engine.sketches.generators import GeneratorSketch
from zonoscope.engine.sketches.relu import ReluSketch
from zonoscope.engine.sketches.witness import WitnessSketch
from zonoscope.sample_models.catalogue import find_sample

tenths = st.integers(-30, 30).map(lambda k: k / 10)
pairs = st.tuples(tenths, tenths)
quick = settings(max_examples=60, derandomize=True, deadline=None)


def hull_area(points):
    return ConvexHull(points, qhull_options="QJ").volume


@quick
@given(pairs, st.lists(pairs, min_size=2, max_size=5), pairs, pairs, st.integers(0, 90), st.integers(1, 3))
def test_a_zonotope_is_the_hull_of_its_corners_and_intervals_hold_it(
    centre, generators, a, b, angle, repeats
):
    sketch = GeneratorSketch(centre, tuple(generators), (a, b), (0.5, -1), angle, repeats)
    points = centre + np.array(list(itertools.product((-1, 1), repeat=len(generators)))) @ generators
    turn = np.exp(1j * np.radians(angle))
    for _ in range(repeats):
        turned = (points @ np.array([a, b]).T + (0.5, -1)) @ (1, 1j) * turn
        points = np.column_stack([turned.real, turned.imag])
    after, room = sketch.after, 1e-6 * (1 + np.abs(points).max())
    assert after.lower == pytest.approx(points.min(axis=0), abs=room)
    assert after.upper == pytest.approx(points.max(axis=0), abs=room)
    assert (sketch.intervals.lower <= after.lower + room).all()
    assert (sketch.intervals.upper >= after.upper - room).all()
    if after.area > 1e-3:
        assert after.area == pytest.approx(hull_area(points), rel=1e-4)
        assert hull_area(after.outline) == pytest.approx(after.area, rel=0.01)
    else:
        assert after.outline.max(axis=0) == pytest.approx(after.upper, abs=room)


@quick
@given(tenths, st.integers(1, 40), st.none() | st.floats(0, 1))
def test_every_slope_holds_the_relu_and_none_is_thinner_than_deepz(lower, width, slope):
    sketch = ReluSketch(lower, lower + width / 10, slope)
    xs = np.append(np.linspace(sketch.lower, sketch.upper), [0] * sketch.unstable)
    below, above = (np.interp(xs, *sketch.corners[edge].T) for edge in ([0, 1], [3, 2]))
    assert (below <= xs.clip(0) + 1e-12).all()
    assert (xs.clip(0) <= above + 1e-12).all()
    thinnest = -sketch.lower * sketch.upper / (sketch.upper - sketch.lower) if sketch.unstable else 0
    assert ReluSketch(sketch.lower, sketch.upper).height == pytest.approx(thinnest)
    assert sketch.height >= thinnest - 1e-12


def test_a_point_moved_by_hand_runs_as_on_paper():
    problem = find_sample("worked-example").problem()
    real, loose = WitnessSketch(problem, 0), WitnessSketch(problem, 2)
    for point in np.random.default_rng(0).uniform(-1, 1, (20, 2)):
        run = real.run(real.with_input(np.zeros(2), point))
        assert run.values[-1] == pytest.approx(problem.network.original(point), abs=1e-5)
        assert not run.violates
    corner = loose.with_input(np.zeros(3), np.array([-9, 9]))
    witness = loose.run(loose.with_output(corner, 0, -9))
    assert witness.values[2] == pytest.approx([-4 / 3, 0])
    assert (witness.margin, witness.violates) == (pytest.approx(-1), True)


def test_a_witness_needs_a_network_of_the_plane():
    with pytest.raises(InputError, match="784 inputs and 10 outputs"):
        WitnessSketch(find_sample("mnist-3x10").problem(), 0)
