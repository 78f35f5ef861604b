import gzip
import io
import pickle
import zipfile

import pytest
import torch

from tests.onnx_models import model
from zonoscope.engine.errors import InputError
from zonoscope.engine.formats.load import load_network, load_problem, load_property, pose
from zonoscope.engine.formats.onnx import read_onnx
from zonoscope.engine.formats.vnnlib import read_vnnlib

ONNX = model("y = MatMul(x, w)", (1, 1), w=[[1.0, 2.0, 3.0]])
NNET = b"// y = 3x\n1,1,3,3,\n1,3,\n0,\n0,\n9,\n0,0,\n1,10,\n3,\n3,\n3,\n0,\n0,\n0,\n"


def vnnlib(unsafe="(<= Y_0 Y_1)"):
    names = "".join(f"(declare-const {name} Real)" for name in ("X_0", "Y_0", "Y_1", "Y_2"))
    return f"{names}(assert (>= X_0 0))(assert (<= X_0 1))(assert {unsafe})"


@pytest.fixture
def write(tmp_path):
    def written(name, data):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return written


def at_one(network):
    return network(torch.ones(1, 1, dtype=torch.float64))[0].tolist()


def saved(**options):
    stream = io.BytesIO()
    torch.save({"weight": torch.zeros(1)}, stream, **options)
    return stream.getvalue()


def zipped(member):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(member, "{}")
    return stream.getvalue()


def test_a_problem_is_named_after_its_files(write):
    network, property = write("net.onnx.gz", gzip.compress(ONNX)), write("p_0.5.vnnlib", vnnlib().encode())
    assert load_problem(network, str(property)).name == "net · p_0.5"


@pytest.mark.parametrize("name", ["network", "network.pb", "network.nnet", "network.onnx"])
def test_contents_count_for_more_than_the_name(write, name):
    assert at_one(load_network(write(name, ONNX))) == [1, 2, 3]
    assert at_one(load_network(write(name, NNET.decode().encode("utf-16")))) == [30, 30, 30]


def test_a_nnet_problem_can_be_normalised(write):
    paths = write("n.nnet", NNET), write("p.vnnlib", vnnlib().encode())
    assert at_one(load_problem(*paths, normalised=True).network) == [3, 3, 3]


@pytest.mark.parametrize(
    ("name", "data", "advice"),
    [
        ("model.onnx", saved(), "PyTorch.*torch.onnx.export"),
        ("model.bin", saved(_use_new_zipfile_serialization=False), "PyTorch.*torch.onnx.export"),
        ("model.PTH", b"anything", "torch.onnx.export"),
        ("model", zipped("model/data/weights/weight_0"), "PyTorch program.*pip install onnxscript"),
        ("model", pickle.dumps([1]), "pickle.*torch.onnx.export"),
        ("model.pkl", pickle.dumps([1], protocol=0), "pickle"),
        ("model", b"\x89HDF\r\n\x1a\n", "Keras.*tf2onnx"),
        ("model.zip", zipped("model.weights.h5"), "Keras"),
        ("model.keras", zipped("config.json"), "Keras"),
        ("model.pb", b"anything", "TensorFlow.*tf2onnx"),
        ("model", b"\x0a\x20\x0a\x01x\x12\x0bPlaceholder", "TensorFlow"),
        ("model", b'\x40\0\0\0\0\0\0\0{"weight"', "safetensors"),
        ("model.zip", zipped("model.onnx"), "unpack it"),
        ("model.onnx", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("model.onnx", b"\n<!DOCTYPE html>", "web page"),
        ("model.onnx", vnnlib().encode(), "a VNN-LIB property, but a network"),
        ("model.txt", b"hello", "not a valid onnx file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_kind_of_file_gets_advice(write, name, data, advice):
    with pytest.raises(InputError, match=f"^{name}: this is .*{advice}"):
        load_network(write(name, data))


def test_a_pickle_is_never_loaded(write, tmp_path):
    class Marker:
        def __reduce__(self):
            return (tmp_path / "loaded").touch, ()

    with pytest.raises(InputError):
        load_network(write("model.pt", pickle.dumps(Marker())))
    assert not (tmp_path / "loaded").exists()


@pytest.mark.parametrize("data", [ONNX, NNET, saved()], ids=["onnx", "nnet", "torch"])
def test_a_network_in_place_of_a_property(write, data):
    with pytest.raises(InputError, match=r"^p\.vnnlib: this is .* network, but a property"):
        load_property(write("p.vnnlib", data))


def test_errors_name_the_file_at_fault(write, tmp_path):
    property = write("p.vnnlib", vnnlib().encode())
    with pytest.raises(InputError, match=r"^absent\.onnx: file not found"):
        load_problem(tmp_path / "absent.onnx", property)
    with pytest.raises(InputError, match=r"^p\.vnnlib: the property declares 1 input"):
        load_problem(write("n.onnx", model("y = Relu(x)", (3,))), property)


@pytest.mark.parametrize("operator", ["Softmax", "LogSoftmax"])
@pytest.mark.parametrize(
    ("unsafe", "dropped"),
    [
        ("(or (<= Y_0 Y_1) (and (> Y_2 Y_0) (<= (* 2 Y_1) (* 2 Y_2))))", True),
        ("(<= Y_0 0.5)", False),
        ("(or (<= Y_0 Y_1) (<= Y_0 (+ Y_2 0.1)))", False),
        ("(<= Y_0 (* 2 Y_1))", False),
        ("(<= Y_0 (+ Y_1 Y_2))", False),
        ("(<= (+ Y_0 Y_1) 0)", False),
    ],
)
def test_a_final_softmax_is_dropped_only_if_classes_are_compared(operator, unsafe, dropped):
    body = f"m = MatMul(x, w); s = {operator}(m); y = Flatten(s)"
    whole = read_onnx(model(body, (1, 1), w=[[1.0, 2.0, 3.0]]))
    compared = pose(whole, read_vnnlib(vnnlib())).network
    for start in (whole, compared):
        network = pose(start, read_vnnlib(vnnlib(unsafe))).network
        assert at_one(network) == ([1, 2, 3] if dropped else at_one(whole))
        assert bool(network.notes) == dropped
        assert network.original is whole.original


@pytest.mark.parametrize(
    "tail", ["y = Softmax<axis=0>(m)", "s = Softmax(m); y = Neg(s)"], ids=["per column", "not last"]
)
def test_other_softmaxes_stay(tail):
    whole = read_onnx(model(f"m = MatMul(x, w); {tail}", (1, 1), w=[[1.0, 2.0, 3.0]]))
    assert pose(whole, read_vnnlib(vnnlib())).network is whole
