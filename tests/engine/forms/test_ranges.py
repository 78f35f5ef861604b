import itertools

import pytest
import torch

from tests.random_problems import worked_example
from zonoscope.engine.errors import InputError
from zonoscope.engine.forms.ranges import ranges_problem, read_conditions, write_conditions
from zonoscope.engine.proofs.snapshot import Verdict
from zonoscope.engine.search.verify import verify

POINTS = list(itertools.product([-2.0, -1.0, 0.0, 0.5, 1.0, 3.0], repeat=3))


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("y0 > y1", lambda a, b, c: a > b),
        ("Y_0 ≥ y₁ − 1", lambda a, b, c: a >= b - 1),
        ("2y[2] <= -(y0 - 3) / 2", lambda a, b, c: 2 * c <= -(a - 3) / 2),
        ("y0 < 1 or y1 + y2 > 1e0 OR y2 * 0.5 >= y0", lambda a, b, c: a < 1 or b + c > 1 or c / 2 >= a),
        ("-1 < y1 <= 1 and y2 < 3\n\ny0 >= 0", lambda a, b, c: -1 < b <= 1 and c < 3 and a >= 0),
    ],
)
def test_conditions_mean_what_they_say_and_read_back(text, holds):
    written = read_conditions(text, 3)
    for conditions in (written, read_conditions(write_conditions(written), 3)):
        violated = torch.stack(
            [each.violated(torch.tensor(POINTS, dtype=torch.float64)) for each in conditions]
        )
        assert (~violated.any(dim=0)).tolist() == [holds(*point) for point in POINTS]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no condition"),
        ("y0 > y1\ny7 > 0", "condition 2.*y7 is not an output"),
        ("y0 * y1 > 0", "only be multiplied"),
        ("y0 == 1", "only <"),
        ("y0 > 0,5", "with a point"),
        ("y0 >", "expected a comparison"),
        ("y0 / 0 > 1", "divided by 0"),
        ("1 > 0", "does not depend"),
        ("y0 > 0 or (y1 > 0 and y2 > 0)", "inside an 'or'"),
        ("__import__('os').getpid() > y0", "only outputs"),
        ("-" * 1900 + "y0 > 0", "nested|expected"),
    ],
    ids=range(11),
)
def test_a_bad_condition_is_named(text, message):
    with pytest.raises(InputError, match=message):
        read_conditions(text, 3)


def test_the_worked_example_as_a_table():
    network, ranges = worked_example().network, [(-1, 1), (-1, 1)]
    assert verify(ranges_problem(network, ranges, "y0 > y1 + 1.9", "")).verdict is Verdict.UNSAT
    assert verify(ranges_problem(network, ranges, "y0 > y1 + 2.1", "")).verdict is Verdict.SAT
    with pytest.raises(InputError, match="x1 has the range 1 to -1"):
        ranges_problem(network, [(-1, 1), (1, -1)], "y0 > y1", "")
