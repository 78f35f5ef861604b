import io
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

from tests.random_problems import for_seeds
from zonoscope.engine.errors import InputError
from zonoscope.engine.formats.load import pose
from zonoscope.engine.formats.vnnlib import read_vnnlib
from zonoscope.engine.forms.centres import Units, read_examples
from zonoscope.engine.forms.robustness import Preparation, Robustness, robustness_of
from zonoscope.engine.graph.network import Node, assemble
from zonoscope.engine.ops import Dense
from zonoscope.engine.proofs.tree import ProofTree
from zonoscope.engine.traces import read_trace, trace_bytes
from zonoscope.sample_models.catalogue import find_sample
from zonoscope.views.names import Names

PHOTO = np.random.default_rng(0).integers(0, 256, (8, 8, 3), dtype=np.uint8)
MEAN, DEVIATION = np.array([0.4, 0.5, 0.6]), np.array([0.2, 0.25, 0.3])


def network_of(*shape):
    weight = torch.from_numpy(np.random.default_rng(1).normal(size=(3, np.prod(shape))))
    return assemble(shape, [Node("dense", Dense(weight), (0,), (1, 3))])


def encoded(image, format="PNG", **options):
    stream = io.BytesIO()
    image.save(stream, format, **options)
    return stream.getvalue()


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


@pytest.mark.parametrize("bgr", [False, True])
@pytest.mark.parametrize(
    ("shape", "last"), [((1, 3, 8, 8), False), ((1, 8, 8, 3), True), ((1, 192), False), ((1, 192), True)]
)
def test_a_photo_gives_the_box_that_the_usual_preprocessing_does_and_shows_as_itself(shape, last, bgr):
    network = network_of(*shape)
    preparation = Preparation(tuple(MEAN), tuple(DEVIATION), bgr=bgr, flat_channels_last=last)
    examples = read_examples(encoded(Image.fromarray(PHOTO)), "photo.png", network)
    form = Robustness(examples.centre(0, Units.PIXELS, preparation, network), 2 / 255, 1, preparation)
    problem = form.problem(network, "photo")

    pixels = (PHOTO[:, :, ::-1] if bgr else PHOTO) / 255
    for side, end in ((-1, problem.property.regions[0].lower), (1, problem.property.regions[0].upper)):
        expected = ((pixels + side * 2 / 255).clip(0, 1) - MEAN) / DEVIATION
        assert np.allclose(
            end, (expected if last else expected.transpose(2, 0, 1)).ravel(), rtol=0, atol=1e-12
        )
    names = Names.of(problem)
    assert names.form == form
    assert np.array_equal(np.rint(255 * names.image.pixels(names.centre)), PHOTO)


def test_the_form_travels_in_a_trace_but_is_dropped_once_the_file_says_something_else():
    problem = find_sample("mnist-3x10").problem(5, 0.01)
    form = replace(robustness_of(problem), class_names=(*"abcdefghi", 'j"\n(assert false)'))
    problem = form.problem(problem.network, "named")
    assert robustness_of(read_trace(trace_bytes(ProofTree(problem))).trace.problem) == form
    text = problem.property.statement.text
    for edited in (
        text + "(assert (<= X_0 0.005))",
        text.replace('"radius":0.01', '"radius":0.5'),
        text.replace('"label":5', '"label":[]'),
    ):
        assert edited != text
        assert robustness_of(pose(problem.network, read_vnnlib(edited))) is None


def test_arrays_in_either_layout_and_any_units_give_the_same_centre():
    network, preparation = network_of(1, 3, 8, 8), Preparation(tuple(MEAN), tuple(DEVIATION))
    first = PHOTO.transpose(2, 0, 1)
    normalised = ((PHOTO / 255 - MEAN) / DEVIATION).astype(np.float32)
    for array, row, units in (
        (PHOTO, 0, None),
        (np.stack([0 * first, first]), 1, None),
        (np.asfortranarray(first / 255), 0, None),
        (normalised, 0, Units.INPUTS),
    ):
        examples = read_examples(npy(array), "x.npy", network)
        centre = examples.centre(row, units or examples.likely_units(), preparation, network)
        assert np.allclose(centre, first.ravel() / 255, atol=1e-6)
        assert Robustness(centre, 0.1, 0, preparation).property(network)


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("0.5,1.5,0,4\n7,8,9,0\n", ()),
        ("\ufeffa;b;c;d\r\n\r\n0,5;1,5;0;4\r\n7;8;9;0\r\n", ()),
        ("Measurements\nlabel,a,b,c,d\n2,0.5,1.5,0,4\n1,7,8,9,0", ("2", "1")),
        ("a,b,c,d,class\n0.5,1.5,0,4,2\n7,8,9,0,1", ("2", "1")),
        ("0.5,1.5,0,4,2\n7,8,9,0,1", ("2", "1")),
        ("sl,sw,pl,pw,species\n0.5,1.5,0,4,setosa\n7,8,9,0,virginica", ("setosa", "virginica")),
        (",0,1,2,3\n0,0.5,1.5,0,4\n1,7,8,9,0", ()),
        ("0,1,2,3\n0.5,1.5,0,4\n7,8,9,0", ()),
    ],
)
def test_rows_are_read_as_people_save_them(text, labels):
    examples = read_examples(text.encode("utf-8"), "rows.csv", network_of(1, 4))
    assert (examples.values.tolist(), examples.labels) == ([[0.5, 1.5, 0, 4], [7, 8, 9, 0]], labels)


def test_a_photo_is_turned_upright_resized_and_greyed_with_a_remark():
    exif = Image.Exif()
    exif[0x0112] = 3  # Upside down.
    top_half_red = np.zeros((32, 32, 3), np.uint8)
    top_half_red[:16, :, 0] = 255
    examples = read_examples(
        encoded(Image.fromarray(top_half_red), "JPEG", exif=exif), "x.JPG", network_of(1, 1, 8, 8)
    )
    assert examples.values[0, :16].max() < 10 < 60 < examples.values[0, -16:].min()
    assert len(examples.remarks) == 2


@pytest.mark.parametrize(
    ("data", "name", "message"),
    [
        (npy(np.array([{}], dtype=object)), "x.npy", "never unpickled"),
        (npy(np.zeros((5, 5))), "x.npy", r"shape \[5, 5\]"),
        (npy(np.full(64, np.nan)), "x.npy", "NaN"),
        (npy(np.zeros(64))[:-9], "x.npy", "cannot be read"),
        (b"1,2,3\n", "x.csv", "3 values, but the network takes 64"),
        (b"1," * 63 + b"x\n", "x.csv", "line 1, column 64"),
        (b"label" + b",p" * 63 + b"\n" + b"1," * 63 + b"1", "x.csv", "63 values and a label"),
        (b"not a picture", "x.png", "not an image"),
    ],
    ids=range(8),
)
def test_a_bad_centre_is_named(data, name, message):
    with pytest.raises(InputError, match=message):
        read_examples(data, name, network_of(1, 1, 8, 8))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"radius": -1.0}, "radius is -1"),
        ({"label": 3}, "class 3 does not exist"),
        ({"class_names": ("a", "b")}, "2 class names"),
        ({"centre": (200.0,) * 4}, "outside the pixel range"),
        ({"preparation": Preparation((0, 1))}, "mean has 2 numbers"),
    ],
)
def test_a_bad_form_is_named(change, message):
    with pytest.raises(InputError, match=message):
        replace(Robustness((0.5,) * 4, 0.1, 0), **change).property(network_of(1, 4))


@for_seeds(60)
def test_a_damaged_file_is_read_or_refused(seed):
    random, image = np.random.default_rng(seed), Image.fromarray(PHOTO)
    files = {
        "x.png": encoded(image),
        "x.jpg": encoded(image, "JPEG"),
        "x.npy": npy(PHOTO),
        "x.csv": b"1," * 191 + b"1",
    }
    for name, whole in files.items():
        data = bytearray(whole[: random.integers(1, 2 * len(whole))])
        for place in random.integers(min(len(data), 130), size=2):
            data[place] = random.integers(256)
        try:
            values = read_examples(bytes(data), name, network_of(1, 3, 8, 8)).values
        except InputError as error:
            assert str(error)
        else:
            assert values.shape[1] == 192
