import pytest

from tests.random_problems import chain, condition, dense, on_box, worked_example
from zonoscope.sample_models.catalogue import find_sample
from zonoscope.views.claim import claim, margin_of, requirement
from zonoscope.views.names import Names
from zonoscope.views.numbers import number, span

NAMES = Names(on_box(chain(dense([[1]] * 3)), [0], [1], condition([[1, 0, 0]], [0])))


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (-1.9375, "−1.94"),
        (5.625, "5.63"),
        (0.0143, "0.014"),
        (-19094.3, "−19094"),
        (2.5e-7, "2.5e−7"),
        (0, "0.00"),
    ],
)
def test_numbers(value, text):
    assert number(value) == text


def test_a_narrow_range_keeps_its_ends_apart():
    assert span(0.6, 0.6000123) == "0.6 … 0.6000123"


@pytest.mark.parametrize(
    ("unsafe", "words", "margin"),
    [
        (condition([[1, -1, 0]], [0]), "y₀ > y₁", "y₀ − y₁"),
        (condition([[-1, 0, 0]], [3.99]), "y₀ < 3.99", "3.99 − y₀"),
        (condition([[0, 2, 0]], [-1], strict=True), "2y₁ ≥ 1", "2y₁ − 1"),
        (condition([[-1, 1, 1]], [0.5]), "y₁ + y₂ > y₀ − 0.5", "y₁ + y₂ − y₀ + 0.5"),
        (condition([[1, -1, 0], [1, 0, -1]], [0, 0]), "y₀ is not least", "y₀ − y₁"),
        (condition([[-1, 1, 0], [-1, 0, 1]], [0, 0]), "y₀ is not greatest", "y₁ − y₀"),
        (condition([[1, -1, 0], [0, 1, -1]], [0, 0]), "y₀ > y₁ or y₁ > y₂", "y₀ − y₁"),
    ],
)
def test_a_condition_is_restated_as_what_must_hold(unsafe, words, margin):
    assert (requirement(NAMES, unsafe), margin_of(NAMES, unsafe, 0)) == (words, margin)


def test_whole_properties():
    worked, digit = worked_example(), find_sample("mnist-3x10").problem(4, 0.02)
    assert claim(Names(worked), worked.property) == "y₀ > y₁, for every x in [−1, 1]²"
    assert claim(Names.of(digit), digit.property).startswith(
        "class 4 wins, for every image with each pixel within ±0.02"
    )
