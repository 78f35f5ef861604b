"""Small ReLU networks as ONNX, with properties in VNN-LIB whose least margins a MILP has worked out."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import pairwise

import numpy as np

from tests.onnx_models import model
from tests.reference import true_margins
from zonoscope.engine import pose
from zonoscope.engine.domains.subproblem import SubProblem
from zonoscope.engine.formats.onnx import read_onnx
from zonoscope.engine.formats.vnnlib import read_vnnlib


@dataclass(frozen=True, eq=False)
class Filed:
    """Output j must stay above `floors[j]`, for inputs within `radius` of 0."""

    weights: dict
    floors: tuple = (0.0, 0.0)
    radius: float = 1.0

    @cached_property
    def onnx(self):
        layers = len(self.weights) // 2
        steps = [
            f"z{k} = Gemm({f'h{k}' if k else 'x'}, w{k}, b{k}); h{k + 1} = Relu(z{k})" for k in range(layers)
        ]
        body = "; ".join(steps).rpartition(";")[0] + f"; y = Identity(z{layers - 1})"
        return model(body, x=(1, len(self.weights["w0"])), **self.weights)

    @property
    def declarations(self):
        names = [*(f"X_{i}" for i in range(len(self.weights["w0"]))), "Y_0", "Y_1"]
        return "".join(f"(declare-const {name} Real)" for name in names)

    @property
    def box(self):
        ends = (
            f"(>= X_{i} -{self.radius}))(assert (<= X_{i} {self.radius})"
            for i in range(len(self.weights["w0"]))
        )
        return "".join(f"(assert {each})" for each in ends)

    @property
    def vnnlib(self):
        unsafe = " ".join(f"(and (<= Y_{j} {floor:.9f}))" for j, floor in enumerate(self.floors))
        return f"{self.declarations}{self.box}(assert (or {unsafe}))"

    @cached_property
    def problem(self):
        return pose(read_onnx(self.onnx), read_vnnlib(self.vnnlib), "filed")

    @cached_property
    def margins(self):
        return true_margins(self.problem, SubProblem())

    def with_margin(self, margin):
        return replace(self, floors=tuple(np.add(self.floors, self.margins) - margin))

    def save(self, folder):
        (folder / "filed.onnx").write_bytes(self.onnx)
        (folder / "filed.vnnlib").write_text(self.vnnlib, encoding="utf-8")
        return folder / "filed.onnx", folder / "filed.vnnlib"


@cache
def filed(sizes=(2, 6, 6), margin=0.02, seed=0):
    """`sizes` are those of the input and the hidden layers. Each condition has the least margin `margin`."""
    random, weights = np.random.default_rng(seed), {}
    for k, (before, after) in enumerate(pairwise([*sizes, 2])):
        weights[f"w{k}"] = (random.normal(size=(before, after)) / before**0.5).astype(np.float32)
        weights[f"b{k}"] = random.normal(0, 0.2, after).astype(np.float32)
    return Filed(weights).with_margin(margin)
