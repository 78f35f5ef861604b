import numpy as np
import pytest
import torch

from tests import reference
from tests.random_problems import QUICK, for_seeds, random_problem, samples, worked_example
from zonoscope.engine.diagnosis.critical import diagnose
from zonoscope.engine.diagnosis.projection.axes import Axes, Kind, suggest
from zonoscope.engine.diagnosis.projection.neuron import neuron_picture
from zonoscope.engine.diagnosis.projection.overlay import overlay
from zonoscope.engine.diagnosis.projection.pictures import close_up, overview
from zonoscope.engine.diagnosis.projection.regions import Frame, territories
from zonoscope.engine.domains.catalogue import SHIPPED
from zonoscope.engine.domains.subproblem import SubProblem
from zonoscope.engine.graph.network import Neuron
from zonoscope.engine.proofs.bound_cache import BoundCache
from zonoscope.engine.proofs.fixes import Split
from zonoscope.sample_models.catalogue import find_sample


def outside(polygon, points):
    """How far the farthest point lies beyond the polygon, in any of many directions."""
    angles = np.linspace(0, 2 * np.pi, 720, endpoint=False)
    directions = np.stack([np.cos(angles), np.sin(angles)])
    return (points @ directions - (polygon @ directions).max(axis=0)).max(initial=0)


def covers(patch, point):
    """The even-odd rule, by counting the edges that cross a ray to the right."""
    crossings = 0
    for ring in patch.rings:
        for (x0, y0), (x1, y1) in zip(ring, np.roll(ring, -1, axis=0), strict=True):
            crossings += (y0 > point[1]) != (y1 > point[1]) and point[0] < x0 + (point[1] - y0) * (
                x1 - x0
            ) / (y1 - y0)
    return crossings % 2 == 1


def descend_at_random(cache, random):
    sub, parent = SubProblem(), None
    for _ in range(random.integers(5)):
        state = cache.abstractions(sub)
        fixes = [Split.bisecting(state, k) for k in state.free.tolist()]
        fixes += [Split(layer, k) for layer, r in state.relaxations.items() for k in r.relaxed.tolist()]
        if fixes:
            child = fixes[random.integers(len(fixes))].apply(sub, random.integers(2))
            sub, parent = (sub, parent) if cache.abstractions(child).empty else (child, sub)
    return sub, parent


@for_seeds(25)
def test_every_drawn_point_and_every_execution_lies_inside_its_polygon(seed):
    random = np.random.default_rng(seed)
    problem = random_problem(random)
    cache, network = BoundCache(problem, QUICK), problem.network
    sub, parent = descend_at_random(cache, random)
    lower, upper = (end.numpy() for end in sub.box(problem.property))
    layers = reference.run(network, samples(random, lower, upper))
    meets = np.ones(len(layers[0]), dtype=bool)
    for (layer, position), at, above in sub.splits:
        meets &= (layers[layer][:, position] - at) * (1 if above else -1) >= 0

    axes, diagnosis = list(suggest(cache, sub, 0).values()), diagnose(cache, sub, 0)
    large = close_up(cache, sub, parent, 0, axes[random.integers(len(axes))])
    for picture in (*overview(cache, sub, 0, axes), large):
        real = picture.plane(torch.from_numpy(layers[picture.axes.layer][meets]))
        points = [real, picture.executions, picture.harmless, picture.violating]
        if diagnosis.witness:
            points.append(picture.plane(diagnosis.witness.values[picture.axes.layer][None]))
        assert outside(picture.polygon, np.vstack(points)) < 1e-8
        assert outside(picture.boxed.outline, real) < 1e-8
        assert picture.boxed.frame.holds(np.vstack([picture.boxed.outline, picture.polygon]))
        if len(picture.parent):
            assert outside(picture.parent, real) < 1e-8


def test_the_shaded_region_is_where_the_rest_of_the_network_violates():
    picture = close_up(BoundCache(worked_example()), SubProblem(), None, 0, Axes(2, Kind.NEURONS, (0, 1)))
    points = np.random.default_rng(0).uniform(picture.frame[::2], picture.frame[1::2], (300, 2))
    margins = 3 * np.maximum(points.sum(axis=1) + 1, 0) - 1  # y_0 - y_1 from a_2, worked out on paper.
    clear = np.abs(margins) > 0.05
    assert [covers(picture.unsafe.patch, point) for point in points[clear]] == list(margins[clear] < 0)
    assert 0 < (margins < 0).mean() < 1


def test_decision_regions_agree_with_onnxruntime():
    problem = find_sample("classifier").problem()
    picture = close_up(BoundCache(problem), SubProblem(), None, 0, Axes(0, Kind.NEURONS, (1, 0)))
    assert len(picture.territories) == 3
    for point in np.random.default_rng(0).uniform(picture.frame[::2], picture.frame[1::2], (60, 2)):
        outputs = problem.network.original(point[::-1].copy())
        if np.diff(np.sort(outputs))[-1] > 0.5:
            assert [t.label for t in picture.territories if covers(t.patch, point)] == [outputs.argmax()]


def test_a_class_that_lies_wholly_inside_the_box_is_named_there():
    def network(points):
        return torch.stack([points.norm(dim=1), points.new_full((len(points),), 0.3)], dim=1)

    _, inner = territories(network, (0, 1), Frame(-3, 3, -3, 3), Frame(-1, 1, -1, 1))
    assert covers(inner.patch, inner.anchor)


def test_real_executions_are_found_under_many_splits_of_an_image():
    cache, sub = BoundCache(find_sample("mnist-3x50").problem()), SubProblem()
    corner = cache.problem.network.run([cache.problem.property.regions[0].upper[None]])[1][0]
    for k in cache.abstractions(sub).relaxations[1].relaxed[:12].tolist():
        sub = Split(1, k).apply(sub, int(corner[k] > 0))
    picture = close_up(cache, sub, None, 0, Axes(5, Kind.PRINCIPAL))
    assert len(sub.splits) >= 10
    assert len(picture.executions) > 50
    assert outside(picture.polygon, picture.executions) < 1e-8


def test_the_relu_of_the_worked_example():
    cache, root = BoundCache(worked_example()), SubProblem()
    picture = neuron_picture(cache, root, 0, Neuron(1, 0), diagnose(cache, root, 0))
    assert (picture.slope, picture.offset, picture.noise) == pytest.approx((2 / 3, 2 / 3, 2 / 3))
    assert picture.violating == (pytest.approx((picture.frame.bottom, -2 / 3)),)
    assert picture.witness[1] < -2 / 3


@for_seeds(15)
def test_each_other_domain_holds_the_executions_and_bounds_their_margin(seed):
    random = np.random.default_rng(seed)
    problem = random_problem(random)
    cache = BoundCache(problem, QUICK)
    sub, parent = descend_at_random(cache, random)
    layers = reference.run(problem.network, samples(random, *reference.box(problem, sub)))
    meets = reference.belongs(problem, sub, layers)
    axes = list(suggest(cache, sub, 0).values())
    picture = close_up(cache, sub, parent, 0, axes[random.integers(len(axes))])
    real = picture.plane(torch.from_numpy(layers[picture.axes.layer][meets]))
    drawn = overlay(cache, sub, 0, picture, list(SHIPPED.values()))
    truth = reference.true_margins(problem, sub)[0]
    for outline in drawn.outlines:
        assert outline.bound <= truth + 1e-6
        assert not len(real) or outside(outline.polygon, real) < 1e-8
    assert drawn.frame.holds(picture.polygon)
