"""Constrained bounds against HiGHS."""

import numpy as np
import pytest

from tests import reference
from tests.random_problems import for_seeds
from zonoscope.engine.domains.forms import Forms
from zonoscope.engine.domains.optimise import extents, innermost, minimise, minimise_largest


def exact_forms(centre, generators) -> Forms:
    """Forms with the least error that their definition allows."""
    size = np.abs(centre) + np.abs(generators).sum(axis=1)
    return Forms(centre, generators, 1e-14 * size + 1e-300)


def random_program(seed: int, feasible: bool = True) -> tuple[Forms, Forms]:
    """Objectives and constraints. Half have small integers, with zeros, ties and repeated rows."""
    random = np.random.default_rng(seed)
    symbols, count = random.integers(1, 12), random.integers(1, 9)

    def numbers(*shape):
        return random.integers(-2, 3, shape).astype(float) if seed % 2 else random.normal(size=shape)

    matrix = numbers(count, random.integers(1, symbols + 1))
    point = random.integers(-2, 3, matrix.shape[1]) / 2
    offsets = np.abs(numbers(count)) / 4 - matrix @ point if feasible else numbers(count) - 0.5
    return exact_forms(numbers(4), numbers(4, symbols)), exact_forms(offsets, matrix)


def minima(forms: Forms, constraints: Forms) -> list[float]:
    rows = reference.table(constraints, forms.symbols)
    return [reference.least(row[None], rows) for row in reference.table(forms, forms.symbols)]


def test_a_program_that_can_be_solved_on_paper():
    forms = exact_forms(np.zeros(1), np.array([[1.0, 2.0]]))
    least = minimise(forms, exact_forms(np.array([0.5]), np.array([[1.0, 1.0]])))
    assert least.bound == pytest.approx([-1.5])
    assert least.points[0] == pytest.approx([0.5, -1])


@for_seeds(80)
def test_small_programs_are_solved_exactly(seed):
    forms, constraints = random_program(seed)
    least, expected = minimise(forms, constraints), minima(forms, constraints)
    assert least.bound == pytest.approx(expected, abs=1e-6)
    assert forms.at(least.points).diagonal() == pytest.approx(expected, abs=1e-6)
    assert constraints.at(least.points).min() > -1e-8


@for_seeds(30)
def test_extents_are_exact_although_they_leave_symbols_out(seed):
    forms, constraints = random_program(seed)
    lower, upper, _ = extents(forms, constraints, 100)
    assert lower == pytest.approx(minima(forms, constraints), abs=1e-6)
    assert -upper == pytest.approx(minima(-forms, constraints), abs=1e-6)


@for_seeds(50)
def test_each_pivot_raises_the_bound_and_none_passes_the_minimum(seed):
    forms, constraints = random_program(seed)
    capped = [minimise(forms, constraints, pivots).bound for pivots in (1, 2, 3, 5)]
    ladder = np.array([forms.centre - forms.radius, *capped, minima(forms, constraints)])
    assert np.diff(ladder, axis=0).min() > -1e-8


@for_seeds(40)
def test_the_scale_of_a_row_does_not_matter(seed):
    forms, constraints = random_program(seed)
    random = np.random.default_rng(seed)
    scaled = constraints.combine(np.diag(10.0 ** random.integers(-30, 30, len(constraints))))
    factors = 10.0 ** random.integers(-30, 30, len(forms))
    bounds = minimise(forms.combine(np.diag(factors)), scaled).bound / factors
    assert bounds == pytest.approx(minimise(forms, constraints).bound, abs=1e-6)


@for_seeds(80)
def test_the_largest_of_several_forms_is_bounded_exactly(seed):
    forms, constraints = random_program(seed)
    least, weights = minimise_largest(forms, constraints)
    expected = reference.least(*(reference.table(part, forms.symbols) for part in (forms, constraints)))
    assert least.bound[0] == pytest.approx(expected, abs=1e-6)
    assert forms.at(least.points).max() == pytest.approx(expected, abs=1e-6)
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1)


def test_constraints_are_called_contradictory_just_when_they_are():
    answers = []
    for seed in range(120):
        _, constraints = random_program(seed, feasible=False)
        rows = reference.table(constraints, constraints.symbols)
        point = innermost(constraints)
        answers.append(point is None)
        assert (point is None) == (reference.least(-rows, rows[:0]) > 1e-9)
        assert point is None or constraints.at(point[None]).min() > -1e-8
    assert 20 < sum(answers) < 100
