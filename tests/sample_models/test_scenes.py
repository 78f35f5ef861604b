"""The shipped scenes against reference data and against their own observations."""

import numpy as np
import onnxruntime
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.shared_data import shared
from zonoscope.engine import InputError
from zonoscope.engine.tiler import single
from zonoscope.engine.tiler.plan import Plan
from zonoscope.engine.tiler.run import run_tiles
from zonoscope.engine.tiler.spot_check import spot_check
from zonoscope.engine.tiler.tiles import Status
from zonoscope.sample_models.scenes import SCENES, shipped_network
from zonoscope.sample_models.scenes.lidar import Lidar
from zonoscope.sample_models.scenes.road import Road

FRACTION = st.floats(0, 1)
SIZE = st.sampled_from([0, 1e-7, 0.001, 0.01, 0.03, 0.1, 0.5, 1])


@st.composite
def tiles(draw, scene):
    corners = []
    for variable in scene.variables:
        if variable.discrete:
            corners.append([draw(st.integers(0, variable.high))] * 2)
        else:
            span, size = variable.high - variable.low, draw(SIZE)
            start = variable.low + span * (1 - size) * draw(FRACTION)
            corners.append([start, min(start + span * size, variable.high)])
    return np.array(corners, np.float64).T[:, None]


def samples(scene, low, high, count=200):
    """Shared symbols, their states and the noisy observations. Many lie on an edge or at a corner."""
    random = np.random.default_rng(0)
    symbols = random.uniform(-1.3, 1.3, (count, low.shape[1])).clip(-1, 1)
    states = np.clip((low + high) / 2 + symbols * (high - low) / 2, low, high)
    noise = scene.noise * random.uniform(-2, 2, (count, scene.inputs)).clip(-1, 1)
    return symbols, states, scene.observe_noisy(states, noise)


def test_the_road_equals_the_reference_images_and_boxes():
    with np.load(shared("tiler/road_reference.npz")) as reference:
        box = Road().enclose(reference["tiles"][:, [0, 2]], reference["tiles"][:, [1, 3]])
        found = Road().observe(reference["states"]), *box
        for ours, name in zip(found, ("images", "lower", "upper"), strict=True):
            np.testing.assert_array_equal(ours, single(reference[name] / 255).reshape(len(ours), -1))


def test_the_road_seen_from_its_centre():
    image = np.rint(255 * Road().observe(np.zeros((1, 2)))).reshape(32, 32)
    assert not image[:16].any()
    assert (image == image[:, ::-1]).all()
    assert (image[31, 15], image[31, 0], image[22, 0]) == (179, 76, 138)  # x = -0.6, -20 and -47.7


@pytest.mark.parametrize("scene", [Road(), Road(60, 0.02), Lidar(), Lidar(0)])
@settings(max_examples=80)
@given(data=st.data())
def test_no_observation_leaves_its_box(scene, data):
    low, high = data.draw(tiles(scene))
    _, states, observations = samples(scene, low, high)
    for values, (lower, upper) in (
        (observations.astype(np.float32), scene.enclose(low, high)),
        (scene.truth(states), scene.truth_range(low, high)),
    ):
        assert ((lower <= values) & (values <= upper)).all()


@pytest.mark.parametrize("scene", [Road(), Road(60, 0.02)], ids=["plain", "wide and noisy"])
@settings(max_examples=80)
@given(data=st.data())
def test_no_observation_leaves_its_correlated_enclosure(scene, data):
    low, high = data.draw(tiles(scene))
    symbols, states, observations = samples(scene, low, high)
    found = scene.correlate(low, high)
    assert (np.abs(observations - found.centre - symbols @ found.shared[0]) <= found.private).all()
    missed = np.abs(states - found.truth_centre - symbols @ found.truth_shared[0])
    assert (missed <= found.truth_private + 1e-13).all()


def test_the_correlated_enclosure_leaves_little_to_private_noise():
    low, high = np.array([[3.0, 10.0]]), np.array([[3.4, 10.4]])
    lower, upper = Road().enclose(low, high)
    assert Road().correlate(low, high).private.sum() < 0.3 * (upper - lower).sum() / 2


def test_a_ray_that_clips_a_corner_of_the_sign_between_the_corners_of_a_tile():
    lidar, ray = Lidar(noise=0), 9 * 32 + 10
    low, high = np.array([[0, 100 / 3, -33]]), np.array([[0, 1800 / 53, -31]])
    corners = np.array([[0, r, angle] for r in (100 / 3, 1800 / 53) for angle in (-33, -31)])
    assert not lidar.observe(corners)[:, ray].any()
    inner = lidar.observe(np.array([[0, 100 / 3, -32.5]]))[0, ray]
    assert inner == pytest.approx(0.8955, abs=5e-5)
    lower, upper = lidar.enclose(low, high)
    assert lower[0, ray] == 0 < inner <= upper[0, ray]


def test_the_signs_have_their_areas():
    scans = Lidar().observe(np.array([[sign, 30.0, 0] for sign in range(3)])).reshape(3, 32, 32)
    above_centre = (scans[:, :16] > 0).sum(axis=(1, 2)) * 0.75**2  # The rays are 0.75 apart on the sign.
    assert above_centre == pytest.approx([50, 100 / 3 / np.sqrt(3), 12.5 * np.pi], rel=0.12)


def test_lidar_tiles_are_uniform_in_the_reciprocal_of_the_distance():
    sign, distance, angle = (
        v.cells(width) for v, width in zip(Lidar.variables, Lidar.suggested_cell, strict=True)
    )
    assert [len(low) for low, _ in (sign, distance, angle)] == [3, 30, 45]
    assert (distance[0][0], distance[1][-1]) == (30, 60)
    assert 1 / distance[0] - 1 / distance[1] == pytest.approx(1 / 1800)
    assert Lidar.variables[1].middle(np.array([30.0]), np.array([60.0])) == pytest.approx(40)


@pytest.mark.parametrize(
    "call",
    [
        lambda: Road(width=5),
        lambda: Road(noise=-1),
        lambda: Road().varied("weather", 1),
        lambda: Road().observe(np.zeros((1, 3))),
        lambda: Road().enclose(np.array([[0.0, 0]]), np.array([[1.0, 200]])),
        lambda: Road().correlate(np.ones((1, 2)), np.zeros((1, 2))),
        lambda: Lidar().observe(np.array([[0.5, 40, 0]])),
        lambda: Lidar().enclose(np.array([[0.0, 40, 0]]), np.array([[1.0, 41, 1]])),
    ],
)
def test_what_a_scene_cannot_vouch_for_is_refused(call):
    with pytest.raises(InputError):
        call()


@pytest.mark.parametrize("name", ["road", "lidar"])
def test_each_shipped_network_does_its_job(name):
    scene = SCENES[name]
    network = shipped_network(scene)
    spot_check(scene, network, scene.suggested_cell, scene.correlated, seed=0)
    low, high = np.array([(variable.low, variable.high) for variable in scene.variables], np.float64).T
    states = np.random.default_rng(0).uniform(low, high, (1000, len(low)))
    states = np.where([variable.discrete for variable in scene.variables], states.round(), states)
    outputs, truth = network(torch.from_numpy(scene.observe(states))).numpy(), scene.truth(states)
    if scene.classes:
        assert (outputs.argmax(axis=1) == truth[:, 0]).mean() > 0.99
    else:
        assert (np.abs(outputs - truth) < [3.5, 1.85]).all()


def test_the_lidar_network_really_fails_beyond_the_distances_of_its_training():
    scene = SCENES["lidar-far"]
    *_, tiling = run_tiles(scene, network := shipped_network(scene), Plan((5, 30)))
    states = tiling.witness[tiling.status == Status.FAILED, 0]
    assert len(states) and (states[:, 1] > 62).all()
    session = onnxruntime.InferenceSession(network.original.onnx)
    for state, scan in zip(states, Lidar().observe(states).astype(np.float32), strict=True):
        (scores,) = session.run(None, {session.get_inputs()[0].name: scan.reshape(1, 1, 32, 32)})
        assert scores.argmax() != state[0]
