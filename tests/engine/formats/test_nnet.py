import numpy as np
import pytest
import torch

from zonoscope.engine.errors import InputError
from zonoscope.engine.formats.load import pose
from zonoscope.engine.formats.nnet import read_nnet
from zonoscope.engine.formats.onnx import read_onnx
from zonoscope.engine.specs.property import class_wins

NNET = """// h = relu(a - b + 1, b), y = (h0 + 2 h1, -h1 + 0.5)
2,2,2,2,
2,2,2,
0,
0,-4,
10,4,
2,0,100,
4,2,10,
1,-1,
0,1,

1,
0,
1,2,
0,-1,
0,
0.5,
"""


def run(network, *inputs):
    ours = network(torch.tensor([inputs], dtype=torch.float64))[0].tolist()
    assert network.original(np.array(inputs, dtype=np.float64)).tolist() == ours
    return ours


def box(lower, upper):
    return class_wins(torch.tensor(lower).double(), torch.tensor(upper).double(), 0, 2)


def test_raw_units_are_scaled_both_ways():
    assert run(read_nnet(NNET), 6, 1) == [125, 100]


def test_raw_inputs_are_clipped():
    assert run(read_nnet(NNET), 50, -9) == run(read_nnet(NNET), 10, -4) == [150, 105]


def test_normalised_units_are_neither_scaled_nor_clipped():
    assert run(read_nnet(NNET, normalised=True), 50, -9) == [60, 0.5]


def test_an_infinite_limit_is_no_limit():
    assert run(read_nnet(NNET.replace("10,4,", "inf,4,")), 50, 9) == [250, 85]


def test_the_embedded_model_is_float64():
    network = read_onnx(read_nnet(NNET).original.onnx)
    assert network.original.dtype == np.float64
    assert run(network, 6, 1) == [125, 100]


@pytest.mark.parametrize(
    ("lower", "upper", "relus"), [([0, -4], [10, 4], 1), ([0, -4], [11, 4], 2), ([-1, -4], [10, 4], 3)]
)
def test_clipping_is_left_out_only_if_no_box_reaches_it(lower, upper, relus):
    whole = read_nnet(NNET)
    network = pose(whole, box(lower, upper)).network
    assert len(network.activations) == relus
    assert [run(network, *corner) for corner in (lower, upper)] == [run(whole, *lower), run(whole, *upper)]


def test_a_wider_box_brings_the_clipping_back():
    narrow = pose(read_nnet(NNET), box([1, 0], [2, 1])).network
    wide = pose(narrow, box([-50, -50], [50, 50])).network
    assert "clipping" in narrow.notes[0]
    assert (wide.notes, run(wide, 50, -9)) == ((), [150, 105])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2,2,2,2,", "2,3,2,3,", "line 3: the layer sizes go from 2 to 2, not from 3 to 2"),
        ("2,2,2,2,", "0,2,2,2,", "line 2: expected positive whole numbers"),
        ("\n2,2,2,\n", "\n2,99999999999,2,\n", "line 12: expected 2 numbers for the weights of layer 1"),
        ("10,4,", "10,-5,", "line 6: the maximum of input 1 is below"),
        ("4,2,10,", "4,0,10,", "line 8: the range of input 1 is 0"),
        ("1,-1,", "1,one,", "line 9: .* found 'one'"),
        ("1,-1,", "1,nan,", "line 9: .* found NaN"),
        ("0.5,\n", "", "line 16: the .nnet file ends here, before a bias of layer 2"),
        ("0.5,\n", "0.5,\n7,\n", "line 18: .* the file goes on"),
    ],
)
def test_a_fault_is_named_with_its_line(old, new, message):
    with pytest.raises(InputError, match=message):
        read_nnet(NNET.replace(old, new))
