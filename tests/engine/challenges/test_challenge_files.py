"""Reading and writing a challenge's file."""

import re
from pathlib import Path

import pytest
import torch

from tests.engine.traces.examples import sample, worked_margin
from zonoscope.engine import InputError, class_wins, network_from_module, pose
from zonoscope.engine.challenges import challenge_bytes, load_challenge
from zonoscope.engine.challenges.sameness import difference
from zonoscope.engine.formats.vnnlib import write_vnnlib

MANUAL = (Path(__file__).parents[3] / "docs/how-to/challenges.md").read_text(encoding="utf-8")
BY_HAND = re.search(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1]


@pytest.fixture
def load(tmp_path):
    def read(content):
        (tmp_path / "own.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_challenge(tmp_path / "own.toml")

    return read


def test_the_manuals_example_is_the_worked_example(load):
    challenge = load(BY_HAND)
    assert difference(challenge.problem, sample("worked-example")) is None
    assert (challenge.goal, challenge.par, challenge.moves) == ("prove", 1, {"split", "bisect"})


def test_any_words_survive_and_a_small_network_stays_readable(load):
    title, summary = 'He said "\\no" ✓', 'two\nlines """ \\ <b>'
    data = challenge_bytes(sample("worked-example"), title, summary + "\x7f\ud800")
    challenge = load(data)
    assert (challenge.title, challenge.summary.rstrip(), challenge.par) == (title, summary, 1)
    assert b"[1, -2]," in data and b'must = ["y0 > y1"]' in data
    assert difference(challenge.problem, sample("worked-example")) is None


def test_other_networks_and_properties_are_embedded_whole(load):
    module = torch.nn.Sequential(torch.nn.Linear(1, 2), torch.nn.LeakyReLU(0.25), torch.nn.Linear(2, 2))
    weights = [[1.0], [-1.0]], [0.0, 0.0], [[1.0, 1.0], [0.0, 0.0]], [0.25, 0.0]
    module.load_state_dict(dict(zip(module.state_dict(), map(torch.tensor, weights), strict=True)))
    leaky = pose(network_from_module(module, (1, 1)), class_wins([-1], [2], 0, 2))
    boxes = worked_margin(([-1, -1], [1, 1], [0]), ([0, 0], [0.1, 0.1], [0]))
    for problem, key in ((leaky, b"onnx = "), (boxes, b"vnnlib = ")):
        data = challenge_bytes(problem, "Title", "")
        assert key in data and difference(load(data).problem, problem) is None


def test_it_may_name_files_beside_it(load, tmp_path):
    problem = sample("worked-example")
    (tmp_path / "net.onnx").write_bytes(problem.network.original.onnx)
    (tmp_path / "claim.vnnlib").write_text(write_vnnlib(problem.property), encoding="utf-8")
    text = BY_HAND.split("[property]")[0] + 'property.file = "claim.vnnlib"\nnetwork.file = "net.onnx"'
    assert difference(load(text).problem, problem) is None
    for name, cause in (("../net.onnx", "inside the folder"), ("gone.onnx", "not found")):
        with pytest.raises(InputError, match=cause):
            load(text.replace("net.onnx", name))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("format = 1", "format = 2\nnew = 1", "it has the format 2"),
        ("format = 1", "", "format: it is missing"),
        ("par = 1", "", "no par yet"),
        ("par = 1", "par = 0", "par: expected"),
        ("par = 1", "parr = 1", "parr: there is no such key"),
        ('"bisect"]', '"guess"]', "moves 2: expected"),
        ("[[1, -2], [1, 1]]", "[[1, -2], [1]]", "layers 1: row 2 has 1 weights, but expected 2"),
        ("[[1, -2], [1, 1]]", "[[1, -2], [1, nan]]", "finite"),
        ("[[1, -2], [1, 1]]", "[[1, -2], [1, 1e300]]", "infinit"),
        ("bias = [1, -2]", "bias = [1]", "2 rows of weights, but 1 biases"),
        ("[[-1, 1], [-1, 1]]", "[[-1, 1]]", "1 ranges, but the network has 2 inputs"),
        ("y0 > y1", "y0 > y7", "y7 is not an output"),
        ("[property]", '[property]\nfile = "a"', "expected either box and must"),
        ("[property]", "[property", "not valid TOML"),
    ],
)
def test_a_slip_is_named(load, old, new, cause):
    assert old in BY_HAND
    with pytest.raises(InputError, match=rf"^own\.toml: .*{cause}"):
        load(BY_HAND.replace(old, new))
