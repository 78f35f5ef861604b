import numpy as np
import pytest
import torch

from zonoscope.engine import network_from_module


@pytest.fixture(autouse=True)
def diamond(folder):
    """Class 1 wins where |x₀| + |x₁| < 1, so around the origin the true radius is 1/2."""
    module = torch.nn.Sequential(torch.nn.Linear(2, 4, bias=False), torch.nn.ReLU(), torch.nn.Linear(4, 2))
    module[0].weight.data = torch.tensor([[1.0, 0], [-1, 0], [0, 1], [0, -1]])
    module[2].weight.data = torch.tensor([[1.0, 1, 1, 1], [0, 0, 0, 0]])
    module[2].bias.data = torch.tensor([0.0, 1])
    (folder / "diamond.onnx").write_bytes(network_from_module(module, (1, 2)).original.onnx)
    np.save(folder / "x.npy", np.array([[0, 0], [1.05, 0.9], [1, 0]], np.float32))


def radii(found):
    return [(each["label"], each["verified"], each["attacked"]) for each in found["inputs"]]


def test_the_radii_enclose_the_true_ones_worked_out_on_paper(zonoscope):
    found = zonoscope("radius diamond.onnx x.npy --step 0.03 --json").json()
    assert radii(found) == [(1, 0.48, 0.51), (0, 0.45, 0.48), (0, None, 0)]


@pytest.mark.parametrize(("norm", "expected"), [("2", (1, 0.6, 0.9)), ("1", (1, 0.9, 1.2))])
def test_other_norms_reach_the_diamond_at_the_root_of_a_half_and_at_1(zonoscope, folder, norm, expected):
    np.save(folder / "x.npy", np.zeros(2))
    found = zonoscope(f"radius diamond.onnx x.npy --norm {norm} --step 0.3 --json").json()
    assert (found["norm"], radii(found)) == (norm, [expected])


def test_normalisation_and_clipping(zonoscope, folder):
    np.save(folder / "x.npy", np.array([100, 100]))
    found = zonoscope("radius diamond.onnx x.npy --mean 100 --deviation 21 --step 1 --json").json()
    assert radii(found) == [(1, 10, 11)]
    found = zonoscope(
        "radius diamond.onnx x.npy --mean 100 --deviation 21 --step 1 --clip 95 105 --json"
    ).json()
    assert radii(found) == [(1, 10, None)]


def test_refinement_raises_the_radius_of_the_worked_example(zonoscope, folder):
    (folder / "origin.csv").write_text("0,0", encoding="utf-8")
    header, row = zonoscope("radius net.onnx origin.csv --clip -1 1 --step 0.1").out.splitlines()
    cells = dict(zip(header.split(), row.split(), strict=True))
    assert float(cells["deepz"]) < 1 < float(cells["verified"])
    assert cells["attacked"] == "none"


def test_what_was_assumed_of_a_table_is_said(zonoscope, folder):
    (folder / "x.csv").write_text("flag,size,outcome\n0,0,1\n", encoding="utf-8")
    remark = "Column 3 ('outcome') is taken as the label."
    assert remark in zonoscope("radius diamond.onnx x.csv --step 0.3").err
    found = zonoscope("radius diamond.onnx x.csv --step 0.3 --json").json()
    assert remark in found["remarks"] and radii(found) == [(1, 0.3, 0.6)]


def test_the_strategy_is_auto_unless_a_setting_of_surgeons_is_given(zonoscope):
    command = "radius diamond.onnx x.npy --step 0.3 --json"
    assert [zonoscope(f"{command} {more}").json()["strategy"] for more in ("", "--k 2")] == [
        "auto",
        "surgeon",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("x.npy --clip 0 1", "outside the pixel range 0 to 1"),
        ("x.npy --clip 1 0", "lower end first"),
        ("x.npy --step 0", "--step is 0"),
        ("x.npy --deviation 1,2,3", "deviation has 3 numbers"),
        ("missing.npy", "missing.npy: file not found"),
    ],
)
def test_bad_input_is_named(zonoscope, options, message):
    assert message in zonoscope(f"radius diamond.onnx {options}").refusal()
