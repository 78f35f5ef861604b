"""Every nonlinear operator's relaxation, against onnxruntime and against 400-bit arithmetic.

Each is held at points of seeded boxes: of no width, one float wide, tiny, ordinary and huge.
"""

from functools import cache
from itertools import chain, product

import mpmath as mp
import numpy as np
import pytest
import torch

from tests.exact_functions import EXACT_FUNCTIONS, SHAPE, SPELLED, exactly
from tests.onnx_models import model
from tests.random_problems import condition, tensor
from zonoscope.engine.cancellation import never_cancel
from zonoscope.engine.domains.catalogue import SHIPPED
from zonoscope.engine.domains.intervals import propagate_intervals
from zonoscope.engine.domains.subproblem import SubProblem
from zonoscope.engine.formats.onnx import read_onnx
from zonoscope.engine.kernels.bisecting import Bisector
from zonoscope.engine.ops import Curve
from zonoscope.engine.specs.problem import Problem
from zonoscope.engine.specs.property import Property, Region

CASES = [*EXACT_FUNCTIONS, *chain(*SPELLED.values())]
EPSILON = float(np.finfo(np.float32).eps)
# The size of a box's ends, and its width as a share of that.
BOXES = [(2, 0), (2, EPSILON), (1e-30, 1), (1, 1e-4), (1, 0.3), (3, 2), (25, 1), (1e9, 0), (1e9, 1), (0, 0)]


def read(body, constants):
    return read_onnx(model(body, SHAPE, opset=24 if "Swish" in body else 23, **constants))


def box(random, size, share, positive):
    """float32 ends [2, 8]."""
    ends = size * (random.normal(size=8) + share * random.uniform(-1, 1, (2, 8)))
    return np.sort((abs(ends) if positive else ends).astype(np.float32).astype(float), axis=0)


def enclosures(problem, domain, points):
    """Lower and upper ends [points, outputs] from the domain's linear bounds at each point."""
    state, outputs = SHIPPED[domain].propagate(problem, SubProblem()), problem.property.outputs
    unit, free = torch.eye(outputs, dtype=torch.float64), state.free.numpy()
    forms, _ = state.lower_forms(problem.network.depth, torch.cat([unit, -unit]))
    symbols = (points - state.centre.numpy())[:, free] / state.radius.numpy()[free]
    rest = abs(forms.generators[:, len(free) :]).sum(axis=1) + 2 * forms.error
    lower, upper = np.split(forms.centre + symbols @ forms.generators[:, : len(free)].T - rest, 2, axis=1)
    return state, (lower, -upper)


@pytest.mark.parametrize(("body", "function", "constants"), CASES, ids=[case[0][:60] for case in CASES])
@np.errstate(all="ignore")
def test_the_relaxation_holds_the_function(body, function, constants):
    network, random = read(body, constants), np.random.default_rng(len(body))
    outputs, finite = network.size(network.depth), 0
    goals = tuple(condition([sign * row], [0]) for sign, row in product((1, -1), np.eye(outputs)))
    curves = [each for each in network.activations.values() if isinstance(each, Curve)]
    for number, (size, share) in enumerate(BOXES):
        ends = box(random, size, share, positive=not all(each.lipschitz for each in curves) and number != 5)
        shares = np.vstack([np.zeros(8), np.ones(8), random.random((4, 8))])
        points = (ends[0] + shares * (ends[1] - ends[0])).astype(np.float32).astype(float).clip(*ends)
        problem = Problem(network, Property((Region(*tensor(ends), goals),)))
        state, zonotope = enclosures(problem, "deepz", points)
        bounds = [zonotope, enclosures(problem, ("deeppoly", "box")[number % 2], points)[1]]
        bounds.append(propagate_intervals(problem, SubProblem()).ends[-1].numpy())
        if len(state.free):
            lower, upper = ends[:, None, state.free.numpy()].copy()
            unknown = np.full((1, len(goals)), -np.inf)
            (least,) = (
                Bisector.of(state, goals, never_cancel).bound(lower, upper, unknown, never_cancel).bounds
            )
            bounds.append((least[:outputs], -least[outputs:]))
        finite += np.isfinite(zonotope).all()

        values = torch.cat(network.run([torch.from_numpy(points)]), dim=1).abs().amax(dim=1).numpy()
        for k, point in enumerate(points):
            exact, theirs = exact_values(function, tuple(point)), network.original(point)
            room = 64 * EPSILON * (1 + values[k]) * (1 + abs(point).max())
            for lower, upper in (
                np.broadcast_to(each, (2, len(points), outputs))[:, k] for each in _stacked(bounds)
            ):
                if exact is None:
                    assert not np.isfinite([lower, upper]).all(), "a bound where the function has no value"
                    continue
                assert not any(a > y or y > b for a, y, b in zip(lower, exact, upper, strict=True)), (
                    size,
                    share,
                )
                outside = (theirs < lower - room) | (theirs > upper + room)
                assert not (outside & np.isfinite(theirs)).any(), (size, share)
    assert finite >= 5


def _stacked(bounds):
    return (np.array(each).reshape(2, -1, np.shape(each)[-1]) for each in bounds)


@cache
def exact_values(function, point):
    """None where it has no real value."""
    with mp.workprec(400):
        try:
            values = [mp.mpmathify(each) for each in function(exactly(point).reshape(SHAPE)).ravel().tolist()]
        except ZeroDivisionError:
            return None
    return values if all(isinstance(each, mp.mpf) and mp.isfinite(each) for each in values) else None


@pytest.mark.parametrize("names", SPELLED)
def test_a_function_that_is_spelled_with_several_nodes_is_relaxed_as_one(names):
    for body, _, constants in SPELLED[names]:
        assert " ".join(each.name for each in read(body, constants).activations.values()) == names, body
