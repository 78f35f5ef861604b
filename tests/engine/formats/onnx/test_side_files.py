"""Weights kept in a file beside the model."""

import numpy as np
import pytest
import torch
from onnx import TensorProto

from tests.onnx_models import build
from zonoscope.engine.errors import InputError
from zonoscope.engine.formats.onnx import read_onnx

WEIGHTS = np.array([1, 2, 3, 4], dtype="<f4").tobytes()


def pointing_at(location, **entries):
    proto = build("y = Add(x, c)", c=(4,))
    tensor = proto.graph.initializer[0]
    tensor.ClearField("raw_data")
    tensor.data_location = TensorProto.EXTERNAL
    for key, value in {"location": location, **entries}.items():
        tensor.external_data.add(key=key, value=str(value))
    return proto.SerializeToString()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "model" / "weights").mkdir(parents=True)
    (tmp_path / "model" / "weights" / "c.bin").write_bytes(b"skip" + WEIGHTS)
    (tmp_path / "outside.bin").write_bytes(WEIGHTS)
    return tmp_path / "model"


@pytest.mark.parametrize("entries", [{"offset": 4}, {"offset": 4, "length": 16}])
def test_the_weights_are_read_and_embedded(folder, entries):
    network = read_onnx(pointing_at("weights/c.bin", **entries), folder)
    for read in (network, read_onnx(network.original.onnx)):
        assert read(torch.zeros(1, 4, dtype=torch.float64)).tolist() == [[1, 2, 3, 4]]


def test_a_side_file_cannot_lie_outside_the_folder(folder):
    (folder / "link.bin").symlink_to(folder.parent / "outside.bin")
    (folder / "up").symlink_to(folder.parent)
    outside = ["../outside.bin", "weights/../../outside.bin", folder.parent / "outside.bin"]
    for location in [*outside, "link.bin", "up/outside.bin"]:
        with pytest.raises(InputError, match="outside the model's folder"):
            read_onnx(pointing_at(location), folder)


@pytest.mark.parametrize(
    ("location", "entries", "message"),
    [
        ("absent.bin", {}, "'absent.bin'.* is missing"),
        ("weights", {}, "is missing"),
        ("weights/c.bin", {"offset": 8, "length": 16}, "cut short"),
        ("weights/c.bin", {"offset": -4}, "cut short"),
        ("weights/c.bin", {"length": "many"}, "cannot be read"),
        ("weights/c.bin", {}, "does not fit its shape"),
    ],
)
def test_a_side_file_that_does_not_fit(folder, location, entries, message):
    with pytest.raises(InputError, match=message):
        read_onnx(pointing_at(location, **entries), folder)


def test_without_a_folder_no_file_is_opened(folder, monkeypatch):
    monkeypatch.chdir(folder)
    with pytest.raises(InputError, match="must come with the model"):
        read_onnx(pointing_at("weights/c.bin", offset=4))
