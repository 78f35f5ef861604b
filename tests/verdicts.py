"""Problems from a model and a few assertions, and verdicts that `check` must reach again."""

from zonoscope.engine import Options, Tactic, check, pose, verify
from zonoscope.engine.formats.onnx import read_onnx
from zonoscope.engine.formats.vnnlib import read_vnnlib
from zonoscope.engine.traces import read_trace, trace_bytes

HIDDEN = "g = Gemm(x, w, b); r = Relu(g); h = Gemm(r, v); q = Relu(h); s = Gemm(q, u)"
"""Two ReLU layers, which leave the zonotope of `s` loose."""


def problem(data, box, *assertions):
    """`box` is one range for all the inputs, or None if the assertions give them."""
    network = read_onnx(data)
    sizes = {"X": network.size(0), "Y": network.size(network.depth)}
    lines = [f"(declare-const {letter}_{k} Real)" for letter, size in sizes.items() for k in range(size)]
    lines += [f"(assert (<= {box[0]} X_{k} {box[1]}))" for k in range(sizes["X"] if box else 0)]
    return pose(network, read_vnnlib("".join([*lines, *(f"(assert {each})" for each in assertions)])))


def settle(posed, max_fixes=5000):
    """The verdict of `auto`, which `check` must reach again from the saved trace."""
    result = verify(posed, Options(Tactic("auto"), max_fixes=max_fixes))
    checked = check(read_trace(trace_bytes(result)).trace)
    assert (checked.verdict, checked.stood) == (result.verdict, True)
    return result
