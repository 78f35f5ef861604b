"""A claim about two networks needs a `Spec`, and no new search."""

from dataclasses import dataclass

import onnx
import pytest

from tests.onnx_models import model
from tests.random_problems import condition, tensor
from zonoscope.engine import InputError, Verdict, class_wins, pose, verify
from zonoscope.engine.formats.onnx import read_onnx
from zonoscope.engine.specs.property import Property, Region, Spec

RELU, SOFTPLUS = (read_onnx(model(f"y = {name}(x)", (1, 1))) for name in ("Relu", "Softplus"))


@dataclass
class Agreement(Spec):
    """Two networks of one input and one output differ by less than `tolerance` on [-3, 3]."""

    tolerance: float

    def compile(self, *networks):
        both = onnx.load_from_string(model("y = Sub(ay, by)", (1, 1)))
        for prefix, network in zip("ab", networks, strict=True):
            graph = onnx.compose.add_prefix(onnx.load_from_string(network.original.onnx), prefix).graph
            for node in (*reversed(graph.node), onnx.helper.make_node("Identity", ["x"], [f"{prefix}x"])):
                both.graph.node.insert(0, node)
        apart = tuple(condition([[sign]], [self.tolerance]) for sign in (1, -1))
        return read_onnx(both.SerializeToString()), Property((Region(tensor([-3]), tensor([3]), apart),))


@pytest.mark.parametrize(("tolerance", "verdict"), [(0.70, Verdict.UNSAT), (0.69, Verdict.SAT)])
def test_relu_and_softplus_differ_by_the_logarithm_of_2(tolerance, verdict):
    assert verify(pose([RELU, SOFTPLUS], Agreement(tolerance))).verdict is verdict


def test_a_property_is_of_one_network():
    with pytest.raises(InputError, match="of one network, but 2"):
        pose([RELU, SOFTPLUS], class_wins([0], [1], 0, 2))
