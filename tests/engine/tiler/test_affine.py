"""Affine forms against dense samples, for every supported function."""

import doctest

import numpy as np
import pytest

from tests.engine.tiler.formulas import FORMULAS
from tests.scenes import BARS, BEACON
from zonoscope.engine.tiler import Interval, Quantity, RenderedScene, Variable, affine
from zonoscope.engine.tiler.affine import Affine, full_form
from zonoscope.engine.tiler.plan import Plan
from zonoscope.sample_models.scenes import find_scene

MIXES = {
    "plain": lambda a, b: (a, b),
    "mixed": lambda a, b: (a + 0.3 * b * b - np.sin(a * b), b * np.cos(a) - a / 3),
}
STEPS = np.linspace(-1, 1, 9)


def tiles(seed):
    random = np.random.default_rng(seed)
    low = random.normal(size=(2, 1000)) * random.choice([0, 0.01, 1, 1, 3, 1000], (2, 1000))
    low[:, ::4] = low[:, ::4].round()
    return random, low, low + random.choice([0, 1e-12, 1e-3, 0.1, 1, 7], low.shape)


def assert_encloses(formula, seed):
    random, low, high = tiles(seed)
    with np.errstate(all="ignore"):
        found, box = formula(*Affine.variables(low, high)), formula(*map(Interval, low, high))
        form, (wide_low, wide_high) = full_form(found), (end.astype(np.longdouble) for end in (low, high))
        assert (box.lower <= found.lower).all() and (found.upper <= box.upper).all()
        places = [np.array([[a], [b]]) for a in STEPS for b in STEPS] + [
            *random.uniform(-1, 1, (20, *low.shape))
        ]
        for place in places:
            points = np.clip((low + high) / 2 + place * (high - low) / 2, low, high)
            symbols = np.nan_to_num(((points - wide_low) - (wide_high - points)) / (wide_high - wide_low))
            values = formula(*points).astype(np.float64)
            line = form.centre + sum(symbols[k] * each for k, each in form.shared.items())
            inside = (
                (np.abs(values - line) <= form.private) & (found.lower <= values) & (values <= found.upper)
            )
            assert (np.isnan(values) | inside).all()


@pytest.mark.parametrize("mix", MIXES.values(), ids=MIXES)
@pytest.mark.parametrize("formula", FORMULAS.values(), ids=FORMULAS)
def test_no_sample_leaves_the_form(formula, mix):
    assert_encloses(lambda a, b: formula(*mix(a, b)), 0)


@pytest.mark.parametrize("seed", range(30))
def test_nor_that_of_a_random_composition(seed):
    partial = "sqrt", "log", "power", "divide", "reciprocal", "tan", "exp"
    total = [formula for name, formula in FORMULAS.items() if not name.startswith(partial)]
    first, second, third = (total[k] for k in np.random.default_rng(seed).integers(len(total), size=3))
    assert_encloses(lambda a, b: third(1.0 * first(a, b) - a, 1.0 * second(b, a) + b), seed)


SMOOTH = (
    "multiply divide sqrt hypot exp log tanh arctan sin cos tan power absolute maximum clip where interp max"
)


@pytest.mark.parametrize("name", SMOOTH.split())
def test_the_private_radius_is_of_second_order(name):
    low = np.array([[0.7], [1.2]])
    wide, narrow = (full_form(FORMULAS[name](*Affine.variables(low, low + side))) for side in (1e-2, 1e-3))
    assert narrow.linear > 0 and narrow.private < max(wide.private / 50, 1e-11)


@pytest.mark.parametrize("name", [BEACON, BARS])
def test_a_rendered_scene_is_correlated_by_default_and_holds_its_noisy_observations(name):
    scene, random = find_scene(name), np.random.default_rng(0)
    assert Plan().settled(scene).correlated
    cells = [variable.cells(0.1) for variable in scene.variables]
    picks = [random.integers(len(starts), size=50) for starts, _ in cells]
    low, high = (np.column_stack([ends[k][p] for ends, p in zip(cells, picks, strict=True)]) for k in (0, 1))
    found, (lower, upper) = scene.correlate(low, high), scene.enclose(low, high)
    assert (found.private <= (upper - lower) / 2 + 1e-6).all() and found.private.sum() < (
        upper - lower
    ).sum() / 6
    for symbols in random.uniform(-1.3, 1.3, (200, *low.shape)).clip(-1, 1):
        states = np.clip((low + high) / 2 + symbols * (high - low) / 2, low, high)
        seen = scene.observe_noisy(states, scene.noise * random.choice([-1, 1], lower.shape))
        assert (
            np.abs(seen - found.centre - np.einsum("nd,ndi->ni", symbols, found.shared)) <= found.private
        ).all()


def test_a_scene_that_observes_in_its_own_way_gets_no_form_from_its_formula():
    class Brighter(RenderedScene):
        variables, shape, outputs = (Variable("a", 0, 1),), (1,), (Quantity("a"),)
        render = answer = lambda self, a: a

        def observe(self, states):
            return 2 * super().observe(states)

        def enclose(self, low, high):
            return tuple(2 * end for end in super().enclose(low, high))

    assert not Plan(gap=0.1).settled(Brighter()).correlated


def test_the_example_in_the_docstring():
    assert doctest.testmod(affine) == (0, 2)
