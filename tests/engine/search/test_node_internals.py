"""What a user's strategy can read of a bound is enough to work it out again."""

import numpy as np
import pytest

from tests.classifiers import module, network
from zonoscope.engine import InputError, Run, class_wins, pose

PROBLEM = pose(network(), class_wins(np.zeros(4), np.ones(4), 0, 3))


def test_weights_and_slopes_give_the_next_zonotope():
    node = Run(PROBLEM).node()
    matrix, bias = node.weights(3)
    assert (matrix == module()[2].weight.detach().numpy()).all() and (
        bias == module()[2].bias.detach().numpy()
    ).all()
    lower, upper = node.slopes(1)
    before, after = node.zonotope(1).generators[:, :4], node.zonotope(3).generators[:, :4]
    assert (lower == upper).all() and matrix @ (upper[:, None] * before) == pytest.approx(after)
    with pytest.raises(InputError, match="no weights"):
        node.weights(2)


def test_the_multipliers_give_the_bound_of_a_branch():
    runs, binding = [(Run(PROBLEM), fix) for fix in Run(PROBLEM).node().fixes[:4]], 0
    for node in (run.node(number) for run, fix in runs for number in run.apply(0, fix)):
        outputs, weights, row = (
            node.zonotope(),
            node.multipliers(),
            np.eye(3)[0] - np.eye(3)[1 + node.condition],
        )
        terms = row @ outputs.generators - weights @ outputs.constraints
        assert row @ outputs.centre - weights @ outputs.offsets - np.abs(terms).sum() == pytest.approx(
            node.bound
        )
        binding += (weights > 0).sum()
    assert binding
