"""Sound scenes pass the spot check, and each kind of mistake is refused with its cause."""

import re

import numpy as np
import pytest

from tests.scenes import BARS, SIMULATOR, Bars, Simulator, linear_network
from zonoscope.engine import InputError
from zonoscope.engine.tiler import RECIPROCAL, Correlated, Quantity, RenderedScene, Scene, Variable, single
from zonoscope.engine.tiler.guard import guarded
from zonoscope.engine.tiler.spot_check import spot_check
from zonoscope.sample_models.scenes import find_scene, shipped_network

ONE, TWO = linear_network([[1]]), linear_network([[1, 0], [0, 1]])


class Third(Scene):
    """Sound in real arithmetic, but takes no notice of the network's float32."""

    variables, shape, outputs = (Variable("a", 0, 1),), (1,), (Quantity("a"),)

    def observe(self, states):
        return states / 3

    def truth(self, states):
        return states

    def truth_range(self, low, high):
        return low, high

    def enclose(self, low, high):
        return low / 3, high / 3

    def correlate(self, low, high):
        middle, half = (low + high) / 2, (high - low)[:, None] / 2
        return Correlated(middle / 3, half / 3, 0 * low, middle, half, 0 * low)


def altered(base, **changes):
    return guarded(type("Altered", (base,), changes)())


def test_the_guard_makes_enclosures_hold_the_networks_float32():
    spot_check(guarded(Third()), ONE, [0.1], correlated=True)
    with pytest.raises(InputError, match="cast to the network's float32"):
        spot_check(Third(), ONE, [0.1])


def test_a_scene_that_only_observes_and_a_classification_scene_pass():
    simulator, bars = find_scene(SIMULATOR), find_scene(BARS)
    spot_check(simulator, linear_network([[1, 0]]), simulator.suggested_cell)
    spot_check(bars, TWO, bars.suggested_cell)
    assert (simulator.certified, bars.certified) == (False, True)
    with pytest.raises(InputError, match="no correlated enclosure"):
        spot_check(
            lidar := find_scene("lidar"), shipped_network(lidar), lidar.suggested_cell, correlated=True
        )


def test_a_box_from_the_corners_alone_is_refused_with_a_state_that_shows_it():
    def enclose(self, low, high):
        ends = self.observe(low), self.observe(high)
        return np.minimum(*ends), np.maximum(*ends)

    scene = altered(Third, observe=lambda self, states: single((states - 0.55) ** 2), enclose=enclose)
    with pytest.raises(InputError, match=r"unsound.*its box.*from \(a = 0.5\) to \(a = 0.6\)") as caught:
        spot_check(scene, ONE, [0.1])
    assert 0.5 < float(re.search(r"state \(a = (.*?)\)", str(caught.value))[1]) < 0.6


def turned(self, low, high):
    right = Third.correlate(self, low, high)
    return right._replace(shared=-right.shared)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"noise": 0.01}, "unsound.*noisy input"),
        ({"truth_range": lambda self, low, high: (low, low)}, "unsound.*its truth_range"),
        ({"correlate": turned}, "unsound.*its correlated enclosure"),
        ({"truth_range": Scene.truth_range}, "no method truth_range"),
        (
            {"observe": lambda self, states: states[:, 5]},
            r"observe .*test_spot_check.py, line \d+\): IndexError",
        ),
        ({"observe": lambda self, states: states.T}, r"observe .*the shape \(1, 256\)"),
        (
            {"truth": lambda self, states: np.where(states < 1, states, np.nan)},
            r"truth .*not finite.*\(a = 1\)",
        ),
        ({"enclose": lambda self, low, high: (high, low)}, "lower end above"),
        ({"enclose": lambda self, low, high: low}, "must return 2 arrays"),
        ({"outputs": (Quantity("a"), Quantity("b"))}, "2 outputs, but the network has 1"),
        ({"outputs": ("a",)}, "a tuple of Quantity"),
        ({"classes": ("a", "b")}, "either outputs, or two or more classes"),
        ({"shape": (2, 2)}, "observes 4 values.*takes 1"),
        ({"variables": ()}, "no variables"),
        ({"noise": -1}, "noise = -1"),
    ],
)
def test_a_mistake_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        spot_check(altered(Third, **changes), ONE, [0.1], correlated=True)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"render": lambda self, side, light, glare: np.arcsin(light)}, "enclose .*no rule for np.arcsin"),
        ({"render": lambda self, side, light, glare: np.sqrt(light - 0.5)}, "observe .*NaN"),
        ({"render": lambda self, side, light, glare: 1 / (light - 0.55)}, "enclose .*not finite"),
        ({"render": lambda self, side, light, glare: np.zeros(3)}, r"render gave the shape \(3,\)"),
        ({"answer": lambda self, side, light, glare: (side, side)}, "answer gave 2 values"),
        ({"answer": lambda self, side, light, glare: side + 1}, "class from 0 to 1|lower end above"),
    ],
)
def test_a_mistake_in_a_formula_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        spot_check(altered(Bars, **changes), TWO, [1, 0.1, 0.1])


def test_a_formula_gives_the_truth_range_and_the_noise_margin():
    class Gauge(RenderedScene):
        variables, shape, classes, noise = (Variable("a", 0, 1),), (1,), ("low", "high"), 0.125

        def render(self, a):
            return 2 * a

        def answer(self, a):
            return a > 0.5

    low, high = np.array([[0], [0.25], [0.75]]), np.array([[0.25], [0.75], [1]])
    assert np.hstack(Gauge().truth_range(low, high)).tolist() == [[0, 0], [0, 1], [1, 1]]
    assert np.hstack(Gauge().enclose(low, high))[0].tolist() == [-0.125, 0.625]


@pytest.mark.parametrize("widths", [[0.1], [0.1, 0], [0.1, np.nan]])
def test_bad_widths(widths):
    with pytest.raises(InputError, match="a positive number for each of a, b"):
        spot_check(Simulator(), linear_network([[1, 0]]), widths)


@pytest.mark.parametrize("arguments", [(1, 1), (0, np.inf), (-1, 2, "", RECIPROCAL)])
def test_a_variable_that_cannot_be_tiled(arguments):
    with pytest.raises(InputError, match="the variable a has the range"):
        Variable("a", *arguments)
