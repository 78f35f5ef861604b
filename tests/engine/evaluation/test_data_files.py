"""A data set reads the same, however it was saved."""

import shutil

import numpy as np
import pytest
from PIL import Image

from tests.classifiers import examples, network
from tests.onnx_models import model
from zonoscope.engine import InputError
from zonoscope.engine.evaluation.data_files import read_data_set
from zonoscope.engine.evaluation.data_set import Reading
from zonoscope.engine.formats.onnx import read_onnx

X, Y = examples()


def table(header, separator=",", point="."):
    rows = [[*(f"{value:.3f}".replace(".", point) for value in x), str(y)] for x, y in zip(X, Y, strict=True)]
    return "\r\n".join(separator.join(row) for row in [header, *rows]) + "\r\n"


def assert_read(inputs, labels=None):
    data = read_data_set(inputs, labels, network(), Reading())
    assert np.allclose(data.values, X, atol=1e-7) and (data.labels == Y).all()


@pytest.mark.parametrize(
    "arrays",
    [
        {"x": X, "y": Y},
        {"arr_0": X, "arr_1": Y[:, None].astype(float)},
        {"images": X, "labels": np.eye(3)[Y]},
        {"x_train": X[:3], "y_train": Y[:3], "x_test": X, "y_test": Y},
    ],
)
def test_npz(arrays, tmp_path):
    np.savez_compressed(tmp_path / "set.npz", **arrays)
    assert_read(tmp_path / "set.npz")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (table([*"abcd", "label"]), "utf-8-sig"),
        (table([*"abcd", "label"], ";", ","), "utf-8"),
        (table([*"abcd", "Label"], "\t"), "utf-16"),
    ],
    ids=["excel", "semicolons", "unicode text"],
)
def test_csv(text, encoding, tmp_path):
    (tmp_path / "set.csv").write_bytes(text.encode(encoding))
    assert_read(tmp_path / "set.csv")


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(map(str, Y)),
        ",".join(map(str, Y)),
        "label\r\n" + "\r\n".join(map(str, Y)),
        "\n".join(f"{each:.18e}" for each in Y),
        ",0\n" + "\n".join(f"{k},{each}" for k, each in enumerate(Y)),
    ],
    ids=["column", "line", "header", "savetxt", "pandas"],
)
def test_labels_in_a_table(text, tmp_path):
    np.save(tmp_path / "x.npy", X)
    (tmp_path / "y.csv").write_bytes(text.encode("utf-8"))
    assert_read(tmp_path / "x.npy", tmp_path / "y.csv")


def test_images_in_a_folder_or_a_zip(tmp_path):
    shades = np.random.default_rng(0).integers(0, 256, (4, 8, 8), np.uint8)
    for k, name in enumerate(["cat/2.png", "dog/1.png", "cat/10.png", "dog/b.png"]):
        (file := tmp_path / "pets" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(shades[k]).save(file)
    (tmp_path / "pets" / "cat" / "._2.png").write_bytes(b"of macOS")
    shutil.make_archive(str(tmp_path / "pets"), "zip", tmp_path, "pets")
    seeing = read_onnx(
        model("f = Flatten(x); y = MatMul(f, W)", x=(1, 1, 8, 8), W=np.ones((64, 2), np.float32))
    )
    for name in ("pets", "pets.zip"):
        data = read_data_set(tmp_path / name, None, seeing, Reading())
        assert (data.class_names, data.labels.tolist()) == (("cat", "dog"), [0, 1, 0, 1])
        assert np.allclose(data.values, shades.reshape(4, -1) / 255)
        assert data.preparation.pixel_range == (0, 1)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"a": X, "b": Y}, "not clear which array has the inputs"),
        ({"x": X}, "no labels"),
        ({"x": X.astype(object), "y": Y}, "pickle|object"),
        ({"x": X, "y": np.full((24, 3), 0.5)}, "not one-hot"),
    ],
)
def test_what_is_not_clear_is_refused(arrays, cause, tmp_path):
    np.savez(tmp_path / "set.npz", **arrays)
    with pytest.raises(InputError, match=cause):
        assert_read(tmp_path / "set.npz")
