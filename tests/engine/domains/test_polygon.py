"""Projections hold every execution, and those of small zonotopes are tight."""

import numpy as np
import pytest
import torch

from tests import reference
from tests.random_problems import random_tree
from zonoscope.engine.domains.forms import Array, Forms
from zonoscope.engine.domains.polygon import project


def around(count: int) -> Array:
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.column_stack([np.cos(angles), np.sin(angles)])


def overhang(points: Array, vertices: Array) -> float:
    """How far the points reach beyond the polygon, across its edges and in directions all around."""
    edges = np.roll(vertices, -1, axis=0) - vertices
    edges = edges[np.hypot(*edges.T) > 0]
    directions = np.vstack([edges[:, ::-1] * [1, -1] / np.hypot(*edges.T)[:, None], around(32)])
    return float(((points @ directions.T).max(axis=0) - (vertices @ directions.T).max(axis=0)).max())


@pytest.mark.parametrize("seed", range(20))
def test_executions_lie_in_the_polygon_of_every_layer(seed):
    random = np.random.default_rng(seed)
    for _, state, layers in random_tree(seed).populated[-2:]:
        for layer, values in enumerate(layers):
            axes = random.normal(size=(2, values.shape[1]))
            if random.random() < 0.5:
                axes = np.eye(values.shape[1])[random.integers(values.shape[1], size=2)]
            polygon = project(state.forms(layer, torch.from_numpy(axes)), state.constraints)
            assert overhang(values @ axes.T, polygon.vertices) < 1e-12


@pytest.mark.parametrize("seed", range(20))
def test_polygons_of_small_zonotopes_are_tight(seed):
    random = np.random.default_rng(seed)
    for _, state, layers in random_tree(seed).populated[:1]:
        layer = random.integers(len(layers))
        plane = state.forms(layer, torch.from_numpy(random.normal(size=(2, layers[layer].shape[1]))))
        rows, constraints = (reference.table(part, state.symbols()) for part in (plane, state.constraints))
        directions = around(11)
        expected = [-reference.least(-direction[None] @ rows, constraints) for direction in directions]
        slack = (project(plane, state.constraints).vertices @ directions.T).max(axis=0) - expected
        assert slack.min() > -1e-6
        assert slack.max() < 0.01 * plane.radius.max() + 1e-6


@pytest.mark.parametrize("scale", [(1, 1), (1e-9, 1e9), (1e100, 1e100)])
@pytest.mark.parametrize(
    ("generators", "corners"),
    [
        ([[], []], [[0, 0]]),
        ([[0], [0]], [[0, 0]]),
        ([[1], [0]], [[-1, 0], [1, 0]]),
        ([[1, 2], [-1, -2]], [[-3, 3], [3, -3]]),
        ([[1, -2], [1, 1]], [[3, 0], [-1, 2], [-3, 0], [1, -2]]),
    ],
)
def test_points_segments_and_parallelograms_come_out_exact(generators, corners, scale):
    scale, centre = np.array(scale, dtype=float), np.array([1.0, -2.0])
    plane = Forms(centre * scale, np.array(generators) * scale[:, None], 1e-14 * scale)
    vertices = project(plane, Forms.none()).vertices / scale - centre
    assert overhang(np.array(corners), vertices) < 1e-14
    assert overhang(vertices, np.array(corners)) < 1e-9


def test_corners_run_anticlockwise_around_the_area_that_a_split_leaves():
    square = Forms(np.zeros(2), np.eye(2), np.full(2, 1e-15))
    x, y = project(square, Forms(np.ones(1), np.ones((1, 2)), np.full(1, 1e-15))).vertices.T
    assert (x * np.roll(y, -1) - y * np.roll(x, -1)).sum() / 2 == pytest.approx(3.5)


def test_a_zonotope_that_overflowed_has_no_polygon():
    plane = Forms(np.zeros(2), np.full((2, 3), 1e308), np.ones(2))
    assert project(plane, Forms.none()).vertices.shape == (0, 2)
