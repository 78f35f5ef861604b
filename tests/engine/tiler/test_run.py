"""Runs are sound, cover the space, end, and do not depend on how they were carried out."""

from dataclasses import replace
from itertools import count, islice
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from tests.engine.workers.test_pool import Fragile
from tests.scenes import BARS, BEACON, SIMULATOR, linear_network
from tests.shared_data import shared
from tests.tilings import assert_same, finish
from zonoscope.engine import load_network, network_from_module
from zonoscope.engine.errors import InputError, Interrupted
from zonoscope.engine.tiler import Correlated, Quantity, Scene, Variable, run, single
from zonoscope.engine.tiler.description import describe_scene
from zonoscope.engine.tiler.measure import Batch, Gauge
from zonoscope.engine.tiler.plan import Plan
from zonoscope.engine.tiler.run import run_tiles
from zonoscope.engine.tiler.storage import read_tiling, tiling_bytes
from zonoscope.engine.tiler.tiles import Status, Tiles
from zonoscope.engine.workers import pool
from zonoscope.sample_models.scenes import find_scene, shipped_network

FLOAT32 = 1e-3
"""Room for onnxruntime's own rounding."""
MIXING = np.array([[1, 0.5, -0.3], [0.7, -1, 0.2], [-0.4, 0.6, 1]])
TOO_STEEP = linear_network([[1.125, 0]])


class Plane(Scene):
    """The observation is the state, and the truth is its first half. Boxes are `slack` too wide."""

    name = "plane"
    variables = (Variable("x", 0, 8), Variable("y", -1, 1))
    shape = (2,)
    outputs = (Quantity("x"),)
    suggested_cell = (0.25, 0.125)

    def __init__(self, slack=0.0):
        self.slack = slack

    def observe(self, states):
        return single(states)

    def truth(self, states):
        return states[:, :1]

    def enclose(self, low, high):
        return single(low - self.slack), single(high + self.slack)

    def truth_range(self, low, high):
        return low[:, :1], high[:, :1]


class Sign(Plane):
    """The class is whether y > 0.3, which no edge of a tile meets."""

    outputs, classes = (), ("below", "above")

    def observe(self, states):
        return single(states - (0, 0.3))

    def enclose(self, low, high):
        return super().enclose(low - (0, 0.3), high - (0, 0.3))

    def truth(self, states):
        return 1.0 * (states[:, 1:] > 0.3)

    def truth_range(self, low, high):
        return self.truth(low), self.truth(high)


class Mixture(Scene):
    """Each input mixes three variables. The truth is the first, or whether that is above 0."""

    name = "mixture"
    variables = tuple(Variable(name, -1, 1) for name in "abc")
    shape = (3,)
    outputs = (Quantity("a"),)

    def observe(self, states):
        return single(states @ MIXING)

    def truth(self, states):
        return 1.0 * (states[:, :1] > 0) if self.classes else states[:, :1]

    def truth_range(self, low, high):
        return self.truth(low), self.truth(high)

    def enclose(self, low, high):
        centre, shared, private, *_ = self.correlate(low, high)
        radius = np.abs(shared).sum(axis=1) + private
        return centre - radius, centre + radius

    def correlate(self, low, high):
        centre, shared = (low + high) / 2, (high - low)[:, :, None] / 2 * np.eye(3)
        least, most = self.truth_range(low, high)
        truth = centre[:, :1], shared[:, :, :1], np.full_like(least, 1e-12)
        if self.classes:
            truth = least, 0 * truth[1], most - least
        return Correlated(centre @ MIXING, shared @ MIXING, np.full_like(centre, 1e-6), *truth)


@pytest.fixture
def bars():
    return find_scene(BARS), linear_network(np.eye(2))


@pytest.fixture
def simulator():
    return find_scene(SIMULATOR), linear_network([[1, 0]])


@pytest.fixture
def every_snapshot(monkeypatch):
    monkeypatch.setattr(run, "_SECONDS_BETWEEN_SNAPSHOTS", 0)


def errors(scene, network, states, random=None):
    """By onnxruntime, with the scene's noise at its limits if there is a `random`."""
    signs = 0 if random is None else random.choice([-1, 1], (len(states), scene.inputs))
    seen = scene.observe_noisy(states, np.zeros((len(states), scene.inputs)) + scene.noise * signs)
    outputs, truth = np.array([network.original(image) for image in seen]), scene.truth(states)
    if not scene.classes:
        return np.abs(outputs - truth), outputs, truth
    right = truth == np.arange(len(scene.classes))
    return (np.where(right, -np.inf, outputs).max(axis=1) - outputs[right])[:, None], outputs, truth


def assert_sound(scene, network, tiles):
    random = np.random.default_rng(1)
    rows = random.integers(len(tiles.low), size=400)
    low, high = tiles.low[rows], tiles.high[rows]
    states = (low + random.uniform(-0.5, 1.5, low.shape) * (high - low)).clip(low, high)
    found, outputs, truth = errors(scene, network, states, random)
    assert (found <= tiles.bound[rows] + FLOAT32).all()
    assert (tiles.output_low[rows] - FLOAT32 <= outputs).all()
    assert (outputs <= tiles.output_high[rows] + FLOAT32).all()
    assert ((tiles.truth_low[rows] <= truth) & (truth <= tiles.truth_high[rows])).all()
    for k in range(tiles.bound.shape[1]):
        witnesses = tiles.witness[rows[:50], k]
        assert ((low[:50] <= witnesses) & (witnesses <= high[:50])).all()
        assert errors(scene, network, witnesses)[0][:, k] == pytest.approx(
            tiles.sampled[rows[:50], k], abs=FLOAT32
        )


def assert_covers(tiling):
    random = np.random.default_rng(2)
    states = np.column_stack(
        [
            random.integers(len(v.labels), size=200) if v.discrete else random.uniform(v.low, v.high, 200)
            for v in tiling.scene.variables
        ]
    )
    holders = ((tiling.low <= states[:, None]) & (states[:, None] <= tiling.high)).all(axis=2)
    assert (holders.sum(axis=1) == 1).all()
    assert tiling.volume.sum() == pytest.approx(1)
    np.testing.assert_array_equal([tiling.upper, tiling.lower], [tiling.bound.max(0), tiling.sampled.max(0)])


def test_a_grid_by_hand():
    """On [a, b] the output 9x/8 lies in [9a/8, 9b/8], so the bound is 9b/8 - a."""
    tiling = finish(Plane(), TOO_STEEP, Plan((4, 2)))
    assert (tiling.grid, tiling.low.tolist(), tiling.high.tolist()) == (
        (2, 1),
        [[0, -1], [4, -1]],
        [[4, 1], [8, 1]],
    )
    assert tiling.bound[:, 0] == pytest.approx([4.5, 5])
    assert tiling.sampled[:, 0] == pytest.approx(tiling.witness[:, 0, 0] / 8, abs=1e-6)
    assert (tiling.status == Status.BOUNDED).all() and tiling.converged and tiling.progress == 1


@pytest.mark.parametrize(("name", "correlated"), [("road", False), ("road", True), ("lidar", False)])
def test_no_state_of_a_shipped_scene_exceeds_its_bound(name, correlated):
    """Small tiles, in which bounds are tight enough for a mistake to show."""
    scene, random = find_scene(name), np.random.default_rng(0)
    network = shipped_network(scene)
    cells = [variable.cells(0.05) for variable in scene.variables]
    picks = [random.integers(len(starts), size=64) for starts, _ in cells]
    low, high = (np.column_stack([ends[k][p] for ends, p in zip(cells, picks, strict=True)]) for k in (0, 1))
    tiles = Gauge(scene, describe_scene(scene), network, correlated)(Batch(low, high, 2, (0,)))
    assert_sound(scene, network, tiles)
    assert np.median(tiles.bound) < (0 if scene.classes else 2)


@pytest.mark.parametrize(
    ("name", "plan"),
    [("road", Plan((10, 15), gap=0.1, max_tiles=150)), ("lidar", Plan((15, 30)))],
    ids=["road", "lidar"],
)
def test_a_run_on_a_shipped_scene(name, plan):
    scene = find_scene(name)
    tiling = finish(scene, shipped_network(scene), plan)
    assert tiling.plan.correlated == (name == "road")
    assert_sound(scene, tiling.network, tiling)
    assert_covers(tiling)


def test_three_variables_with_noise():
    scene, place = find_scene(BEACON), np.mgrid[0:12, 0:12][::-1].reshape(2, -1) - 5.5
    network = linear_network(place / 14)  # The spot's centre of mass, if its blur is 1.5.
    tiling = finish(scene, network, Plan((0.5, 0.75, 0.25), 0.01, max_tiles=3000))
    assert tiling.grid is None and 2990 < tiling.tiles <= 3000
    assert not tiling.converged and "limit of 3,000 tiles" in tiling.reason
    assert_sound(scene, network, tiling)
    assert_covers(tiling)


@pytest.mark.parametrize("classes", [False, True], ids=["regression", "classification"])
def test_three_variables_correlated(classes):
    scene = Mixture()
    if classes:
        scene.outputs, scene.classes = (), ("low", "high")
    network = linear_network(np.outer([-1, 1] if classes else [1.01], np.linalg.inv(MIXING)[:, 0]))
    box, correlated = (finish(scene, network, Plan((0.25,), correlated=kind)) for kind in (False, True))
    assert (correlated.bound < box.bound).all()
    for tiling in (box, correlated, finish(scene, network, Plan((0.5,), 0.02, max_tiles=2000))):
        assert_sound(scene, network, tiling)
        assert_covers(tiling)


def test_the_reference_network_has_tight_bounds():
    """The box bounds of random tiles of width 0.1 stay under the global ones. Correlation tightens them."""
    scene, network = find_scene("road"), load_network(shared("tiler/road_cnn.onnx"))
    low = np.random.default_rng(0).integers((-400, -600), (400, 600), (500, 2)) / 10
    box, correlated = (
        Gauge(scene, describe_scene(scene), network, kind)(Batch(low, low + 0.1, 1, (0,)))
        for kind in (False, True)
    )
    assert (box.bound <= (10.1, 5.6)).all() and (np.percentile(box.bound, 95, axis=0) < (2.38, 2.94)).all()
    assert (correlated.bound - correlated.sampled).mean() < (box.bound - box.sampled).mean() / 3


def test_refinement_reaches_its_gap_and_splits_only_bad_tiles(every_snapshot):
    snapshots = list(run_tiles(Plane(), TOO_STEEP, Plan(gap=0.02)))
    tiling = snapshots[-1]
    assert tiling.converged and 1 <= tiling.lower <= tiling.upper <= tiling.lower + 0.02
    assert (tiling.high - tiling.low)[tiling.low[:, 0] < 4, 0].min() == 0.25
    assert (np.diff([snapshot.lower[0] for snapshot in snapshots[1:]]) >= 0).all()
    assert_sound(Plane(), TOO_STEEP, tiling)
    for snapshot in snapshots[2::3]:
        assert_covers(snapshot)


def test_refinement_ends_where_the_enclosure_cannot_converge():
    tiling = finish(Plane(slack=0.5), TOO_STEEP, Plan(gap=0.1))
    assert not tiling.converged and "single state" in tiling.reason
    assert 1.5625 <= tiling.upper <= 1.5625 + 0.1


def test_refinement_ends_at_a_tile_too_small_to_split():
    class Spike(Plane):
        """Every tile of some width that holds the origin has a loose box."""

        def enclose(self, low, high):
            loose = ((low <= 0) & (high >= 0) & (low < high)).all(axis=1, keepdims=True)
            return single(low), single(high + 5 * loose)

    tiling = finish(Spike(), linear_network([[1, 0]]), Plan((4, 2), gap=1))
    assert not tiling.converged and "too small to split" in tiling.reason and tiling.upper > 5


def test_classes_are_verified_failed_or_undecided(bars):
    scene, network = bars
    tiling = finish(scene, network, Plan((0.1,), gap=0.002))
    shares, failed = tiling.shares, tiling.status == Status.FAILED
    wrong = (
        0.5 * 0.02 / 0.32
    )  # Half of the states are on the left, and of those a triangle has light ≤ glare.
    assert tiling.converged and shares[Status.UNDECIDED] <= 0.002
    assert 0.9 < shares[Status.VERIFIED] <= 1 - wrong and shares[Status.FAILED] >= wrong - 0.002
    side, light, glare = tiling.witness[failed, 0].T
    assert (side == 0).all() and (light <= glare + 1e-6).all()
    assert ((tiling.status == Status.VERIFIED) == (tiling.bound[:, 0] < 0)).all()
    assert_sound(scene, network, tiling)
    assert_covers(tiling)


def test_a_tile_with_two_true_classes_is_never_verified():
    tiling = finish(Sign(), linear_network([[0, -1], [0, 1]]), Plan((8, 0.5), gap=0.01))
    assert tiling.converged and tiling.shares[Status.VERIFIED] >= 0.99
    assert ((tiling.status == Status.UNDECIDED) == (tiling.truth_low < tiling.truth_high)[:, 0]).all()


def test_classification_ends_where_the_enclosure_cannot_converge():
    tiling = finish(Sign(slack=0.2), linear_network([[0, -1], [0, 1]]), Plan((8, 0.5), gap=0.02))
    assert not tiling.converged and "single state" in tiling.reason
    assert 0.2 <= tiling.shares[Status.UNDECIDED] < 0.3


def test_a_final_softmax_is_left_out_of_a_classifier():
    scores = torch.nn.Linear(2, 2, bias=False)
    scores.weight.data = torch.eye(2)
    plain, soft = (
        finish(find_scene(BARS), network_from_module(torch.nn.Sequential(*layers), (1, 2)), Plan((0.1,)))
        for layers in ([scores], [scores, torch.nn.Softmax(dim=1)])
    )
    assert soft.bound == pytest.approx(plain.bound) and (soft.status == plain.status).all()


def test_a_network_that_is_no_relu_chain():
    torch.manual_seed(0)
    layers = torch.nn.Linear(2, 4), torch.nn.Tanh(), torch.nn.Linear(4, 1)
    network = network_from_module(torch.nn.Sequential(*layers), (1, 2))
    assert_sound(Plane(), network, finish(Plane(), network, Plan((1, 0.5))))


def test_a_scene_that_only_observes_is_sampled(simulator):
    tiling = finish(*simulator, Plan((0.1,)))
    assert tiling.upper is None and not tiling.scene.certified
    assert tiling.lower == pytest.approx([0.1], abs=1e-3)
    assert np.isnan(tiling.bound).all() and (tiling.status == Status.SAMPLED).all()
    with pytest.raises(InputError, match="can only observe"):
        finish(*simulator, Plan(gap=0.1))


def test_an_unsound_scene_is_refused_before_or_during_the_run(monkeypatch):
    class Unsound(Plane):
        def enclose(self, low, high):
            return super().enclose(0 * low, 0 * high)

        def truth_range(self, low, high):
            return super().truth_range(0 * low, 0 * high)

    with pytest.raises(InputError, match="unsound: in the state"):
        next(run_tiles(Unsound(), TOO_STEEP, Plan()))
    monkeypatch.setattr(run, "spot_check", lambda *_: None)
    with pytest.raises(InputError, match=r"unsound: the state x = .* has the error"):
        finish(Unsound(), TOO_STEEP, Plan())


def test_snapshots_never_change(every_snapshot):
    plan = Plan((0.25, 0.0625), gap=0.05)
    copies = [
        [np.array(t.column(name)) for name in Tiles._fields] for t in run_tiles(Plane(), TOO_STEEP, plan)
    ]
    snapshots = list(run_tiles(Plane(), TOO_STEEP, plan))
    assert [tiling.done for tiling in snapshots[:3]] == [0, 256, 512] and snapshots[1].upper == np.inf
    assert len({tiling.tiles for tiling in snapshots}) > 3
    for tiling, arrays in zip(snapshots, copies, strict=True):
        assert np.count_nonzero(tiling.status) == np.isfinite(tiling.bound).sum() == tiling.done
        assert not tiling.bound.flags.writeable and 0 <= tiling.progress <= 1
        for name, array in zip(Tiles._fields, arrays, strict=True):
            np.testing.assert_array_equal(tiling.column(name), array)


@pytest.mark.parametrize("gap", [None, 0.05])
@pytest.mark.parametrize("kind", ["regression", "classification"])
def test_a_resumed_run_gives_the_same_result(every_snapshot, gap, kind):
    scene, network = (
        (Plane(), TOO_STEEP) if kind == "regression" else (Sign(), linear_network([[0, -1], [0, 1]]))
    )
    plan = Plan((0.25, 0.0625), gap=gap if kind == "regression" else gap and gap / 10)
    snapshots = list(run_tiles(scene, network, plan))
    for snapshot in (*snapshots[:: max(len(snapshots) // 6, 2)], snapshots[-2], snapshots[-1]):
        resumed = finish(scene, network, plan, resume=read_tiling(tiling_bytes(snapshot)))
        assert_same(resumed, snapshots[-1])
        assert resumed.seconds >= snapshot.seconds


def test_check_cancelled_interrupts(every_snapshot):
    calls, seen, plan = count(), [], Plan((0.125, 0.0625))

    def check_cancelled():
        if seen and seen[-1].done and next(calls) == 5:
            raise Interrupted

    with pytest.raises(Interrupted):
        seen.extend(run_tiles(Plane(), TOO_STEEP, plan, check_cancelled=check_cancelled))
    assert 0 < seen[-1].done < seen[-1].tiles
    assert_same(finish(Plane(), TOO_STEEP, plan, resume=seen[-1]), finish(Plane(), TOO_STEEP, plan))


@pytest.mark.parametrize(
    ("scene", "network", "plan", "cause"),
    [
        (Plane(slack=0.1), TOO_STEEP, Plan(), "has changed"),
        (Plane(), linear_network([[1, 0]]), Plan(), "another network"),
        (Plane(), TOO_STEEP, Plan(seed=1), "seed = 0, not 1"),
        (Plane(), TOO_STEEP, Plan(gap=0.5), "gap = None"),
    ],
)
def test_another_run_is_not_resumed(scene, network, plan, cause):
    (started,) = islice(run_tiles(Plane(), TOO_STEEP, Plan()), 1)
    with pytest.raises(InputError, match=cause):
        finish(scene, network, plan, resume=started)


def test_two_workers_give_the_result_of_one_process(bars, monkeypatch):
    """They are threads, and one call is lost. tests/app/cli/test_workers.py has real processes."""
    backend = SimpleNamespace(workers=lambda: threads, close=lambda: None)
    threads, plan = [Fragile(2), Fragile()], Plan((0.02,), gap=0.002)
    monkeypatch.setattr(pool, "Processes", lambda jobs: backend)
    assert_same(finish(*bars, plan, jobs=2), finish(*bars, plan))
    assert all(thread.calls > 2 for thread in threads)


def test_a_lead_that_overflows_for_one_true_class_verifies_nothing(monkeypatch):
    """The tile holds both classes. The first is proved to win, and the second's bound is NaN."""
    scene, ends = Sign(), iter([np.full((1, 3), -1.0), np.full((1, 3), np.nan)])
    gauge = Gauge(scene, describe_scene(scene), linear_network([[0, -1], [0, 1]]), correlated=False)
    monkeypatch.setattr(gauge._domain, "bound", lambda *_: SimpleNamespace(ends=lambda: (next(ends),) * 2))
    tiles = gauge(Batch(np.array([[0, 0.0]]), np.array([[1, 1.0]]), 0, (0,)))
    assert (tiles.bound.item(), tiles.status.item()) == (np.inf, Status.UNDECIDED)


def test_a_scene_that_cannot_be_pickled_needs_one_job():
    with pytest.raises(InputError, match="use one job"):
        finish(type("Local", (Plane,), {})(), TOO_STEEP, Plan(), jobs=2)


def test_widths_may_leave_out_discrete_variables():
    lidar = find_scene("lidar")
    cells = [Plan(cell).settled(lidar).cell for cell in ((2,), (2, 3), (9, 2, 3))]
    assert cells == [(1, 2, 2), (1, 2, 3), (1, 2, 3)]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"cell": (0.0,)}, "width is 0"),
        ({"cell": (1, 1, 1)}, "3 widths"),
        ({"cell": (1e-5,)}, "more than"),
        ({"cell": (5e-324,)}, "more than"),
        ({"gap": np.nan}, "gap is nan"),
        ({"seed": -1}, "seed is -1"),
        ({"correlated": True}, "no correlated enclosure"),
    ],
)
def test_bad_plans(change, cause):
    with pytest.raises(InputError, match=cause):
        finish(Plane(), TOO_STEEP, replace(Plan(), **change))
