"""Blocks are found from the structure. None of these models has a name on any node."""

import pytest

from tests.onnx_models import model
from zonoscope.engine.formats.onnx import read_onnx
from zonoscope.engine.graph.blocks import BlockKind, find_blocks

ATTENTION = (
    "q{k} = MatMul({x}, w); t{k} = Transpose <perm = [0, 2, 1]> ({x}); s{k} = MatMul(q{k}, t{k}); "
    "p{k} = Softmax(s{k}); {y} = MatMul(p{k}, {x})"
)


def contents(body, **options):
    """Each block's kind, its number and the names of its activations."""
    network = read_onnx(model(body, **options))
    return [
        (kind, number, " ".join(network.activations[k].name for k in steps if k in network.activations))
        for kind, steps, number in find_blocks(network)
    ]


def test_attention_runs_from_the_scores_to_the_product_that_reads_their_softmax():
    first, second = ATTENTION.format(k=1, x="x", y="a"), ATTENTION.format(k=2, x="r", y="y")
    assert contents(f"{first}; r = Relu(a); {second}", x=(1, 2, 3), w=(3, 3)) == [
        (BlockKind.ATTENTION, number, "MatMul Softplus Exp MatMul") for number in (1, 2)
    ]


def test_a_softmax_of_no_product_is_a_block_by_itself():
    body = "a = MatMul(x, w); p = Softmax(a); y = Mul(p, x)"
    assert contents(body, x=(1, 2), w=(2, 2)) == [(BlockKind.SOFTMAX, 1, "Softplus Exp")]


@pytest.mark.parametrize(("operator", "gates"), [("LSTM", 4), ("GRU", 3)])
def test_each_time_step_is_a_block_and_together_they_hold_every_activation(operator, gates):
    body = f"y = {operator} <hidden_size = 2> (x, w, r)"
    network = read_onnx(model(body, x=(3, 1, 1), w=(1, 2 * gates, 1), r=(1, 2 * gates, 2)))
    blocks = find_blocks(network)
    assert [(block.kind, block.number) for block in blocks] == [(BlockKind.TIME_STEP, k) for k in (1, 2, 3)]
    inside = [step for block in blocks for step in block.steps if step in network.activations]
    assert inside == list(network.activations)


def test_a_layer_norm_is_found_as_one_node_and_spelt_out():
    spelt = "s = Mul(x, x); v = ReduceMean(s); e = Add(v, c); r = Sqrt(e); y = Div(x, r)"
    expected = [(BlockKind.LAYER_NORM, 1, "Square 1/Sqrt Product")]
    assert contents(spelt, c=0.1) == contents("y = LayerNormalization(x, w)", w=(4,)) == expected


@pytest.mark.parametrize(("again", "steps"), [("w", 2), ("other", 0)])
def test_a_loop_that_is_spelt_out_has_time_steps_only_if_it_repeats_its_weights(again, steps):
    body = f"a = MatMul(x, w); b = Relu(a); c = Sin(b); d = MatMul(c, {again}); e = Relu(d); y = Sin(e)"
    assert contents(body, w=(4, 4), other=(4, 4)) == [
        (BlockKind.TIME_STEP, k + 1, "ReLU Sin") for k in range(steps)
    ]
