"""A forecast against the run that it foretells."""

import numpy as np
import pytest

from tests.scenes import BARS, linear_network
from zonoscope.engine.tiler import Quantity, RenderedScene, Variable
from zonoscope.engine.tiler.forecast import forecast
from zonoscope.engine.tiler.plan import Plan
from zonoscope.engine.tiler.run import run_tiles
from zonoscope.sample_models.scenes import find_scene


class Wave(RenderedScene):
    """Its network reads the first input, and so is wrong by sin(3 b) / 10."""

    variables = (Variable("a", 0, 1), Variable("b", -1, 1))
    shape = (2,)
    outputs = (Quantity("a"),)

    def __init__(self, noise=0.0):
        self.noise = noise

    def render(self, a, b):
        return np.where(np.arange(2), b, a + np.sin(3 * b) / 10)

    def answer(self, a, b):
        return (a,)


@pytest.mark.parametrize(
    ("scene", "weight", "plan"),
    [
        (Wave(), [[1, 0]], Plan((0.1,), gap=0.01)),
        (Wave(), [[1, 0]], Plan((0.1,), gap=1)),
        (Wave(), [[1, 0]], Plan((0.1,), gap=0.005, max_tiles=2000)),
        (Wave(noise=0.05), [[1, 0]], Plan((0.1,), gap=0.01)),
        (find_scene(BARS), np.eye(2), Plan((0.05,), gap=0.001)),
    ],
    ids=["regression", "the grid is enough", "limited", "noise keeps the gap open", "classification"],
)
def test_the_forecast_is_near_the_tiles_that_are_bounded(scene, weight, plan):
    network = linear_network(weight)
    *_, run = run_tiles(scene, network, plan)
    *_, coarse = run_tiles(scene, network, Plan((0.4,)))
    found = forecast(scene, coarse, plan)
    assert found.bounded == pytest.approx(run.bounded, rel=0.5)
    assert found.limited == ("limit" in run.reason) and found.seconds > 0
