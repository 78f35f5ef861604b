"""No output of onnxruntime lies outside our bounds, on random graphs of every operator in every type."""

import os
import re

import numpy as np
import onnxruntime
import pytest
import torch
from onnxruntime.capi.onnxruntime_pybind11_state import NotImplemented as NoKernel

from tests.exact_functions import EXACT_FUNCTIONS
from tests.random_graphs import RECIPES, UPSAMPLE, random_graph
from zonoscope.engine import Run, class_wins, pose
from zonoscope.engine.domains.intervals import propagate_intervals
from zonoscope.engine.domains.subproblem import SubProblem
from zonoscope.engine.formats.onnx import read_onnx
from zonoscope.engine.formats.onnx.operators import ON_CONSTANTS, OPERATORS
from zonoscope.engine.specs.problem import Problem

ROUNDS = int(os.environ.get("ZONOSCOPE_GRAPH_ROUNDS", "1"))
FUSIONS = ["ConvAddFusion", "ConvBNFusion", "ConvMulFusion"]
ROUNDINGS = 64
"""Of float32, or of float64 in a float64 file, times the largest value: as the manual guarantees."""


def runners(proto, network):
    """The file as it is written, and as a default session runs it, short of making new weights for it."""
    yield network.original
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    try:
        session = onnxruntime.InferenceSession(
            proto.SerializeToString(), options, disabled_optimizers=FUSIONS
        )
    except NoKernel:
        return
    shape, dtype = network.input_shape, network.original.dtype
    yield lambda x: session.run(None, {"x": x.astype(dtype).reshape(shape)})[0].ravel()


def check(seed, dtype, recipe):
    """Returns whether the bounds are finite. They are not where a float16 tensor may overflow."""
    proto, random = random_graph(seed, dtype, recipe), np.random.default_rng(seed)
    network = read_onnx(proto.SerializeToString())
    centre, radius = random.normal(size=64), random.choice([0, 1e-4, 1e-2, 0.5])
    property = class_wins(centre - radius, centre + radius, 0, 64)
    pose(network, property)  # The comparison of every tensor must not refuse it.
    problem = Problem(network, property)
    zonotope = Run(problem).node(0).zonotope()
    bounds = [(zonotope.lower, zonotope.upper), propagate_intervals(problem, SubProblem()).ends[-1].numpy()]

    points = centre + radius * random.uniform(-1.5, 1.5, (6, 64)).clip(-1, 1)
    sizes = torch.cat(network.run([torch.from_numpy(points)]), dim=1).abs()
    casts = any(node.op_type in ("Cast", "HardSwish") for node in proto.graph.node)
    epsilon = np.finfo(np.float64 if dtype == np.float64 and not casts else np.float32).eps
    tolerance = ROUNDINGS * epsilon * float(sizes[sizes < 1e3].max())
    for run in runners(proto, network):
        outputs = np.stack([run(point) for point in points]).astype(np.float64)
        for lower, upper in bounds:
            outside = np.maximum(lower - outputs, outputs - upper) > tolerance
            assert not outside.any(), (seed, [node.op_type for node in proto.graph.node])
    return np.isfinite(bounds).all()


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_onnxruntime_stays_within_the_bounds(dtype):
    finite = [check(seed, dtype, recipe) for seed, recipe in enumerate([*RECIPES, UPSAMPLE] * ROUNDS)]
    assert np.mean(finite) >= (0.95 if dtype == np.float16 else 1)


def test_every_operator_has_a_recipe():
    """Or else a function in high precision, if it needs a newer opset, other shapes or a narrower domain."""
    bodies = " ".join(body for body, *_ in [*RECIPES, UPSAMPLE, *EXACT_FUNCTIONS])
    assert [name for name in OPERATORS | ON_CONSTANTS if not re.search(f"= {name}[(<]", bodies)] == []
