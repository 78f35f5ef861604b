"""The compiled pass gives the bounds of `deepz.abstract`, and its rounding makes no proof."""

import re
from fractions import Fraction
from math import prod

import numpy as np
import pytest

from tests import random_graphs, reference
from tests.random_graphs import RECIPES, random_graph
from tests.random_problems import chain, condition, dense, for_seeds, on_box, random_network, tensor
from zonoscope.engine.domains.deepz import DEEPZ
from zonoscope.engine.domains.subproblem import SubProblem
from zonoscope.engine.formats.onnx import read_onnx
from zonoscope.engine.graph.network import Network, Node
from zonoscope.engine.kernels import batched
from zonoscope.engine.kernels.batched import BatchedDeepZ
from zonoscope.engine.ops import Convolution, Dense, ReLU, Scale, Select, Sum, Tanh

pytestmark = pytest.mark.filterwarnings("error")


def random_chain(random):
    """Every kind of stage, with 1 to 22 channels, so that each width of vector is used."""
    first = shape = (int(random.choice([1, 2, 4])), *map(int, random.integers(5, 8, 2)))
    nodes = []

    def add(operation, size):
        nodes.append(Node("", operation, (len(nodes),), (size,)))

    def normal(*sizes):
        return tensor(random.normal(size=sizes) / np.sqrt(prod(sizes[1:])))

    for kind in random.choice(["convolution", "scale", "select", "shift", "relu"], 3, p=[0.6, *[0.1] * 4]):
        size = prod(shape)
        if kind == "convolution" and min(shape[1:]) >= 3:
            groups = int(random.choice([1, 2])) if shape[0] % 2 == 0 else 1
            weight = normal(
                groups * int(random.choice([1, 2, 5, 11])), shape[0] // groups, *random.integers(1, 3, 2)
            )
            stride, padding, dilation = (
                tuple(random.integers(k, 3, n).tolist()) for k, n in ((1, 2), (0, 4), (1, 2))
            )
            settings = weight, shape, stride, padding, dilation, groups
            shape = Convolution(*settings).output_shape
            add(Convolution(*settings, bias=normal(prod(shape))), prod(shape))
        elif kind == "scale":
            add(Scale(normal(size), bias=normal(size)), size)
        elif kind == "select":
            add(Select(tensor(random.integers(size, size=size)).long(), size), size)
        elif kind == "shift":
            add(Sum(bias=normal(size)), size)
        if kind == "relu" or random.random() < 0.7:
            add(ReLU(), prod(shape))
    width = int(random.integers(1, 23))
    add(Dense(normal(width, prod(shape)), bias=normal(width)), width)
    add(ReLU(), width)
    add(Dense(normal(3, width)), 3)
    if random.random() < 0.3:
        add(ReLU(), 3)
    return Network(first, tuple(nodes))


def random_sets(random, inputs, symbols):
    """A typical input, and three sets in which some inputs differ from it and some vary."""
    typical = random.normal(size=inputs)
    centre = np.where(random.random((3, inputs)) < 0.5, typical, random.normal(size=(3, inputs)))
    radius = random.random((3, inputs)) * (random.random((3, inputs)) < [[0], [0.1], [1]])
    shared = random.normal(size=(3, symbols, inputs)) * (random.random((3, symbols, inputs)) < 0.3) / 4
    return typical, centre - radius, centre + radius, shared


def assert_holds(random, network, lower, upper, shared, rows, bounds):
    for item in range(len(lower)):
        symbols = random.uniform(-2, 2, (50, shared.shape[1])).clip(-1, 1)
        shares = random.uniform(-1, 2, (50, lower.shape[1])).clip(0, 1)
        inputs = lower[item] + shares * (upper - lower)[item] + symbols @ shared[item]
        values = network(tensor(inputs)).numpy() @ rows.T
        strayed = np.abs(values - bounds.centre[item] - symbols @ bounds.shared[item])
        assert (strayed <= bounds.rest[item] + bounds.error[item]).all()


def test_by_hand():
    """relu(x) over [-1, 1] is x/2 + 1/4 ± 1/4. Less x/2, in the shared symbol, it is in [0, 1/2]."""
    domain, zero = BatchedDeepZ(chain(dense([[1]]), ReLU()), np.array([3.0])), np.zeros((1, 1))
    bounds = domain.bound(zero, zero, np.eye(1), np.ones((1, 1, 1)))
    assert np.ravel(bounds.ends()) == pytest.approx([-0.5, 1])
    assert np.ravel(bounds.minus(zero, np.full((1, 1, 1), 0.5), zero).ends()) == pytest.approx(
        [0, 0.5], abs=1e-9
    )


@for_seeds(25)
def test_boxes_get_the_bounds_of_the_domain(seed):
    random = np.random.default_rng(seed)
    network, rows = random_chain(random), random.normal(size=(2, 3))
    typical, lower, upper, _ = random_sets(random, network.size(0), 0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batched, "_TOLERATED", 1e300)
        domain = BatchedDeepZ(network, typical)
        bounds = domain.bound(lower, upper, rows)
    assert domain.compiled and (bounds.error < 1e-8).all()
    for item in range(3):
        state = DEEPZ.propagate(
            on_box(network, lower[item], upper[item], condition(rows, [0, 0])), SubProblem()
        )
        forms = state.forms(network.depth, tensor(rows))
        assert bounds.centre[item] == pytest.approx(forms.centre, abs=1e-8)
        assert bounds.rest[item] == pytest.approx(forms.radius, abs=1e-8)
    assert domain.outputs(lower) == pytest.approx(network(tensor(lower)).numpy(), abs=1e-10)


@for_seeds(25)
def test_zonotopes_get_the_same_bounds_on_both_paths(seed):
    random = np.random.default_rng(seed)
    network, rows = random_chain(random), random.normal(size=(2, 3))
    typical, lower, upper, shared = random_sets(random, network.size(0), 2)
    compiled = BatchedDeepZ(network, typical).bound(lower, upper, rows, shared)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batched, "as_tables", lambda *_: None)
        general = BatchedDeepZ(network, typical).bound(lower, upper, rows, shared)
    for name in ("centre", "shared", "rest"):
        assert getattr(compiled, name) == pytest.approx(getattr(general, name), abs=1e-8)
    assert_holds(random, network, lower, upper, shared, rows, compiled)


def assert_as_the_domain(random, network, scale=1.0):
    typical, lower, upper, shared = (scale * each for each in random_sets(random, network.size(0), 2))
    domain, rows = BatchedDeepZ(network, typical), random.normal(size=(2, network.size(network.depth)))
    bounds = domain.bound(lower, upper, rows, shared)
    assert_holds(random, network, lower, upper, shared, rows, bounds)
    assert domain.outputs(lower) == pytest.approx(network(tensor(lower)).numpy(), abs=1e-9)
    if domain.compiled:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(batched, "as_tables", lambda *_: None)
            general = BatchedDeepZ(network, typical).bound(lower, upper, rows, shared)
        assert np.array(bounds.ends()) == pytest.approx(np.array(general.ends()), rel=1e-4, abs=1e-4)
    return domain.compiled


@for_seeds(20)
def test_skip_connections_and_curves_are_compiled(seed):
    random = np.random.default_rng(seed)
    smooth = chain(dense(random.normal(size=(4, 3))), Tanh(), dense(random.normal(size=(2, 4))))
    assert assert_as_the_domain(random, smooth)
    assert assert_as_the_domain(random, random_network(random, skips=True))


def test_every_operator_is_bounded_and_those_of_residual_networks_are_compiled():
    for seed, recipe in enumerate(RECIPES):
        network = read_onnx(random_graph(seed, np.float64, recipe, length=0).SerializeToString())
        compiled = assert_as_the_domain(np.random.default_rng(seed), network, 0.2)
        assert compiled or not re.search(r"y = (Add\(a, b|\w+Pool|Sigmoid|Softplus|HardSwish)", recipe[0])


@for_seeds(15)
def test_graphs_of_several_such_operators(seed):
    plain = [each for each in RECIPES if re.search(r"Conv|Pool<k|y = (Relu|Add|Max|Tanh|Concat)\b", each[0])]
    random = np.random.default_rng(seed)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(random_graphs, "RECIPES", plain)
        network = read_onnx(random_graph(seed, np.float64, plain[seed % len(plain)]).SerializeToString())
    assert assert_as_the_domain(random, network, 0.2)


@pytest.mark.parametrize("most_room", [1 << 16, 1 << 24])
def test_a_set_that_needs_more_room_gets_it_or_takes_the_general_path(monkeypatch, most_room):
    monkeypatch.setattr(batched, "_MOST_ROOM", most_room)
    weight = np.random.default_rng(0).normal(size=(300, 300))
    radius = np.array([[0.0], [1.0], [0.0]]) * np.ones(300)
    bounds = BatchedDeepZ(chain(dense(weight)), np.zeros(300)).bound(1 - radius, 1 + radius, np.eye(300))
    assert bounds.centre == pytest.approx(np.tile(weight.sum(axis=1), (3, 1)))
    assert bounds.rest == pytest.approx(radius @ np.abs(weight).T)


@pytest.mark.parametrize("tolerated", [batched._TOLERATED, 1e300], ids=["as shipped", "compiled only"])
@pytest.mark.parametrize("big", [2.0**25, 2.0**53, 2.0**60])
@pytest.mark.parametrize("typical", [0.1, 1e17])
def test_cancellation(monkeypatch, tolerated, big, typical):
    """relu(x + big) - big is x."""
    monkeypatch.setattr(batched, "_TOLERATED", tolerated)
    network = chain(dense([[1]], [big]), ReLU(), dense([[1]], [-big]))
    domain = BatchedDeepZ(network, np.array([typical]))
    least, greatest = domain.bound(np.array([[1.3]]), np.array([[1.7]]), np.eye(1)).ends()
    assert least.item() <= 1.3 and greatest.item() >= 1.7


@for_seeds(40)
def test_exact_outputs_lie_within_the_bounds_of_tiny_boxes(seed):
    random = np.random.default_rng(seed)

    def wild(*shape):
        return random.normal(size=shape) * 10.0 ** random.integers(-6, 7, shape)

    network = chain(
        *(part for _ in range(3) for part in (dense(wild(3, 3), wild(3)), ReLU())), dense(wild(2, 3))
    )
    lower = wild(4, 3)
    upper = np.where(random.random((4, 3)) < 0.5, lower, np.nextafter(lower, np.inf))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batched, "_TOLERATED", 1e100)
        least, greatest = BatchedDeepZ(network, wild(3)).bound(lower, upper, np.eye(2)).ends()
    for corner in (lower, upper):
        for low, value, high in zip(
            least.flat, reference.run_exactly(network, corner)[-1].flat, greatest.flat, strict=True
        ):
            assert Fraction(low) <= value <= Fraction(high)


def test_a_deep_network_keeps_a_small_rounding_error():
    random = np.random.default_rng(0)
    layers = (dense(np.linalg.qr(random.normal(size=(32, 32)))[0]) for _ in range(30))
    point = random.normal(size=(1, 32))
    assert BatchedDeepZ(chain(*layers), np.zeros(32)).bound(point, point, np.eye(32)).error.max() < 1e-3


@pytest.mark.parametrize(("radius", "compiled"), [(1.0, True), (1e-4, False)])
def test_only_a_rounding_error_that_would_show_takes_the_general_path(monkeypatch, radius, compiled):
    network = chain(dense([[1]], [2.0**32]), ReLU(), dense([[1]], [-(2.0**32)]))
    general, calls = batched._general, []
    monkeypatch.setattr(batched, "_general", lambda *given: calls.append(given) or general(*given))
    ends = np.array([[-radius]]), np.array([[radius]])
    least, greatest = BatchedDeepZ(network, np.zeros(1)).bound(*ends, np.eye(1)).ends()
    assert (not calls) == compiled and least.item() <= -radius and radius <= greatest.item() < radius + 0.01


def test_a_point_far_below_the_typical_input_keeps_its_digits():
    assert BatchedDeepZ(chain(dense([[1]])), np.array([1e17])).outputs(np.array([[1.5]])).item() == 1.5


@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e308])
def test_what_is_not_finite_proves_nothing_and_spoils_no_other_set(bad):
    domain = BatchedDeepZ(chain(dense([[-1e10]]), ReLU(), dense([[1]])), np.zeros(1))
    least, greatest = domain.bound(np.array([[-bad], [-1.0]]), np.array([[0.0], [-1.0]]), np.eye(1)).ends()
    assert (least[0, 0], greatest[0, 0]) == (-np.inf, np.inf)
    assert (least[1, 0], greatest[1, 0]) == pytest.approx((1e10, 1e10))


def test_wrong_shapes_never_reach_the_compiled_pass():
    with pytest.raises(ValueError, match="do not suit 2 inputs"):
        BatchedDeepZ(chain(dense([[1, 1]])), np.zeros(2)).outputs(np.zeros((1, 3)))
