"""What a user's own scene gets unasked: its worst states, their regions, tightening, and `tile`."""

import numpy as np
import pytest
import torch
import xarray

from tests.scenes import Bars, bars, bars_file, beacon, beacon_file, linear_network  # noqa: F401
from tests.tilings import finish
from zonoscope.engine import InputError, network_from_module, verify
from zonoscope.engine.tiler import Quantity, RenderedScene, Variable, job, tile, worst_states
from zonoscope.engine.tiler.measure import ENCLOSURE
from zonoscope.engine.tiler.plan import Plan
from zonoscope.engine.tiler.regions import with_regions
from zonoscope.engine.tiler.storage import load_tiling, read_tiling, tiling_bytes
from zonoscope.engine.tiler.tile_problem import tile_problem
from zonoscope.engine.tiler.tile_proof import proved_bound
from zonoscope.engine.tiler.tiles import Status


class Bumps(RenderedScene):
    """Read as it is, the input is wrong by 1 in a narrow spike at a corner, and by 0.7 on a hill."""

    variables = (Variable("a", 0, 1), Variable("b", 0, 1), Variable("idle", 0, 1))
    shape, outputs, suggested_cell = (1,), (Quantity("a"),), (0.125, 0.125, 0.5)

    def render(self, a, b, idle):
        spike, hill = (a - 1) ** 2 + b**2, (a - 0.3) ** 2 + (b - 0.6) ** 2
        return a + np.exp(-2000 * spike) + 0.7 * np.exp(-60 * hill)

    def answer(self, a, b, idle):
        return (a,)


class Noisy(RenderedScene):
    """The second input is only noise."""

    variables, shape, outputs = (Variable("a", 1, 2),), (2,), (Quantity("a"),)
    noise, suggested_cell = 0.05, (0.25,)

    def render(self, a):
        return a * np.array([1.0, 0.0])

    def answer(self, a):
        return (a,)


def dense(*weights):
    layers = [torch.nn.Linear(len(weight[0]), len(weight), bias=False) for weight in weights]
    for layer, weight in zip(layers, weights, strict=True):
        layer.weight.data = torch.tensor(weight, dtype=torch.float32)
    return torch.nn.Sequential(*[part for layer in layers for part in (layer, torch.nn.ReLU())][:-1])


CANCELLING = dense([[1, 0], [0, 8], [0, -8], [0.5, 8]], [[0.5, -1, 1, 1]])
"""Gives its first input, as relu(n) - relu(-n) cancels n. DeepZ does not see that."""


@pytest.fixture(scope="module")
def bumps():
    return with_regions(finish(Bumps(), linear_network([[1]]), Plan(gap=0.01)), Bumps())


def test_a_corner_is_found_and_an_idle_variable_is_not_split(bumps):
    assert bumps.converged and bumps.lower[0] == pytest.approx(1, abs=1e-6) and bumps.upper[0] <= 1.0100001
    assert bumps.scene.name == "Bumps"
    assert (bumps.high - bumps.low)[:, 2].min() == 0.5
    assert finish(Bumps(), bumps.network, Plan((0.25,))).lower[0] == pytest.approx(1, abs=1e-6)


def test_the_regions_are_the_two_bumps_and_their_figures_hold(bumps):
    spike, hill = bumps.regions[:2]
    assert spike.state[:2] == pytest.approx((1, 0), abs=1e-4) and spike.low[0] > 0.85 and spike.high[1] < 0.15
    assert hill.seen == pytest.approx(0.7, abs=0.02) and hill.state[:2] == pytest.approx((0.3, 0.6), abs=0.03)
    for region in bumps.regions:
        states = np.random.default_rng(0).uniform(region.low, region.high, (5000, 3))
        assert abs(Bumps().observe(states) - states[:, :1]).max() <= region.bound
        assert sum(slack for _, slack in region.causes) == pytest.approx(region.bound - region.seen, abs=1e-6)
        assert {name for name, _ in region.causes} <= {ENCLOSURE, "ReLU 1"}
    assert read_tiling(tiling_bytes(bumps)).regions == bumps.regions


def test_a_relaxation_is_named_as_the_cause_and_auto_removes_it():
    network = network_from_module(CANCELLING, (1, 2))
    grid = with_regions(finish(Noisy(), network, Plan()), Noisy())
    assert grid.upper[0] > 0.2 and max(grid.regions[0].causes, key=lambda cause: cause[1])[0] == "ReLU 1"
    tight = finish(Noisy(), network, Plan(gap=0.1))
    assert tight.converged and 0.05 <= tight.bound.min() <= tight.upper[0] <= 0.1001


def test_the_margin_of_a_score_is_not_taken_for_that_of_an_output():
    """The output tanh(3 x) is within 0.01 of 1, and so the error at a = 2 is over 1."""
    network = network_from_module(torch.nn.Sequential(dense([[3, 0]]), torch.nn.Tanh()), (1, 2))
    result = verify(problem := tile_problem(Noisy(), network, [1.9], [2], 1.1, 0), cores=1)
    assert result.verdict == "unsat" and 1 < proved_bound(problem, 1.1, result.bound) <= 1.1


def test_a_classifiers_first_region_is_where_it_fails(bars):  # noqa: F811
    tiling = with_regions(finish(*bars, Plan(gap=0.01)), bars[0])
    side, light, glare = tiling.regions[0].state
    assert side == 0 and light <= glare and tiling.regions[0].high[1] < 0.45
    assert Status.FAILED in tiling.status


def test_tile_takes_a_module_and_goes_on_from_its_file(tmp_path):
    module, out = dense([[1]], [[1.5]]), tmp_path / "map.nc"
    first = tile(Bumps, module, gap=0.01, max_tiles=150, cell=0.25, enclosure="box", out=out)
    assert isinstance(first, xarray.Dataset) and first.sizes["tile"] <= 150 and not load_tiling(out).converged
    second = tile(Bumps, module, gap=0.01, out=out)
    assert 2 <= second.bound.max() <= second.sampled.max() + 0.01 < first.bound.max()
    assert load_tiling(out).plan.cell == (0.25, 0.25, 0.25)
    worst = worst_states(Bumps, second, 20)
    assert worst.inputs.shape == worst.targets.shape == (20, 1) and worst.errors[0, 0] > 1.999
    np.testing.assert_allclose(worst.errors, abs(1.5 * worst.inputs - worst.targets), atol=1e-6)
    assert len(np.unique(worst.states.round(1), axis=0)) > 10


def test_with_no_options_it_refines_until_its_time_is_up(beacon, monkeypatch, tmp_path):  # noqa: F811
    monkeypatch.setattr(job, "FIRST_SECONDS", 1e-9)
    result = tile(*beacon, out=tmp_path / "map.nc")
    saved = load_tiling(tmp_path / "map.nc")
    assert np.isfinite(result.bound).all() and not saved.complete and "was not reached in" in saved.reason
    assert 0.02 < saved.plan.gap / saved.lower.min() < 0.1 and saved.regions


def test_a_module_gets_the_shape_that_it_needs():
    module = torch.nn.Sequential(torch.nn.Conv1d(1, 2, 2), torch.nn.Flatten())
    assert tile(Bars, module, cell=0.4).output_low.sizes["output"] == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"scene": "bumps"}, "Scene"),
        ({"network": dense([[1, 1]])}, "does not suit"),
        ({"enclosure": "ball"}, "'box' or"),
        ({"timeout": 0}, "above 0"),
        ({"out": "notes.txt", "overwrite": True}, "not a Tiler result"),
        ({"out": "gone/map.nc"}, "folder that exists"),
    ],
)
def test_bad_arguments(arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_bytes(b"mine")
    with pytest.raises(InputError, match=cause):
        tile(**{"scene": Bumps, "network": dense([[1]])} | arguments)
