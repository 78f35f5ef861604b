"""A dropped file is never paired, replaced or left out without a word."""

from pathlib import Path

import numpy as np
import onnx
import pytest

from tests.app.tabs import Driver, proved
from tests.onnx_models import build
from tests.random_problems import QUICK
from zonoscope import sample_models
from zonoscope.app.shell.downloads import DOWNLOADS

PROPERTY = Path(sample_models.__file__).parent / "data" / "worked_example.vnnlib"


def network(lead):
    """Its y0 leads y1 by so much, which is then the bound."""
    weights = {"w": np.zeros((2, 2), np.float32), "b": np.array([lead, 0], np.float32)}
    return build("z = MatMul(x, w); y = Add(z, b)", x=(1, 2), **weights)


def onnx_file(name, lead):
    return name, network(lead).SerializeToString()


def with_side_file(name, lead):
    model = network(lead)
    (bias,) = (tensor for tensor in model.graph.initializer if tensor.name == "b")
    bias.ClearField("raw_data")
    bias.ClearField("float_data")
    bias.data_location = onnx.TensorProto.EXTERNAL
    bias.external_data.add(key="location", value="weights.data")
    return (name, model.SerializeToString()), ("weights.data", np.array([lead, 0], "<f4").tobytes())


@pytest.fixture
def page():
    with Driver(proved(), QUICK) as driver:
        yield driver.drop(onnx_file("mine.onnx", 1), PROPERTY)


def lead(page):
    return round(page.snapshot.bound, 3)


@pytest.mark.parametrize(
    "cancel",
    [
        lambda page: page("close_dialog"),
        lambda page: page("show_page", "learn")("show_page", "debug"),
        lambda page: page.drop(PROPERTY)("undo"),
    ],
    ids=["closed", "left", "undone"],
)
def test_a_cancelled_network_is_not_used_for_the_next_property(page, cancel):
    cancel(page.drop(onnx_file("other.onnx", 2)))
    page.drop(("next.vnnlib", PROPERTY.read_bytes()))
    assert (page.snapshot.trace.problem.name, lead(page)) == ("mine · next", 1)


def test_a_cancelled_network_is_neither_preselected_nor_brought_back_by_a_stray_file(page):
    page.drop(onnx_file("other.onnx", 2))("close_dialog").drop(PROPERTY, ("notes.doc", b"hello"))
    assert lead(page) == 1
    page.drop(onnx_file("other.onnx", 2))("close_dialog")
    assert "that of the open problem" in page("show_open").text("dialog")


def test_a_cancelled_property_is_not_used_for_the_next_network(page):
    page("show_open").drop(PROPERTY)("close_dialog").drop(onnx_file("other.onnx", 2))
    assert lead(page) == 1 and "other.onnx" in page.text("dialog")


def test_what_was_typed_comes_back_with_its_network_and_not_with_its_name(page):
    page.drop(onnx_file("net.onnx", 2))("edit_draft", {"conditions": "y0 > 7"})("close_dialog")
    assert page.drop(onnx_file("renamed.onnx", 2)).store.draft.text("conditions") == "y0 > 7"
    assert page.drop(onnx_file("renamed.onnx", 3)).store.draft.text("conditions") == ""
    assert "renamed.onnx replaces another file" in page.notices[-1]


def test_two_files_of_one_name_are_not_taken_for_one(page):
    page.drop(onnx_file("net.onnx", 2), onnx_file("net.onnx", 3), PROPERTY)
    assert lead(page) == 1 and "Two of these files have the name net.onnx" in page.notices[-1]
    assert lead(page.drop(onnx_file("mine.onnx", 4), PROPERTY)) == 4
    assert page.notices[-1] == "This mine.onnx replaces another file of that name."


def test_a_model_never_gets_the_side_file_of_another(page):
    assert lead(page.drop(*with_side_file("a.onnx", 2), PROPERTY)) == 2 and page.notices == []
    model, side = with_side_file("b.onnx", 3)
    assert "'weights.data'" in page.drop(model, PROPERTY).text("dialog") and lead(page) == 2
    assert lead(page.drop(side)) == 3
    assert lead(page("show_open")("open_draft", {"network": "a.onnx", "property": PROPERTY.name})) == 2


def test_every_file_that_is_left_out_is_named(page):
    page.drop(onnx_file("a.onnx", 2), PROPERTY, ("notes.doc", b"hello"), ("rows.csv", b"0,0"))
    assert lead(page) == 2
    assert "notes.doc was not used" in page.notices[-1] and "rows.csv was not used" in page.notices[-1]
    page.drop(onnx_file("b.onnx", 3), onnx_file("c.onnx", 4), PROPERTY)
    assert lead(page) == 2 and "b.onnx is chosen. The list also has c.onnx" in page.notices[-1]
    dialog = page.drop(("one.pt", b"\x80\x02."), ("two.h5", b"\x89HDF\r\n\x1a\n")).text("dialog")
    assert "one.pt" in dialog and "two.h5" in dialog


def test_compare_tells_two_traces_of_one_name_apart_and_says_which_runs_go(page):
    trace = DOWNLOADS["trace"](page.store).data
    page("show_page", "compare").drop(("run.zono", trace)).drop(("run.zono", trace))
    assert [run.label for run in page.store.compare.comparison.runs] == ["run.zono", "run.zono (2)"]
    page.drop(("a.zono", trace), ("b.zono", trace))
    assert "replace the runs that were here: run.zono and run.zono (2)" in page.notices[-1]


def test_a_link_names_its_problem_by_its_contents(page):
    link = page.address
    page.drop(onnx_file("renamed.onnx", 1), PROPERTY)("follow_link", link)
    assert page.notices == []
    page.drop(onnx_file("mine.onnx", 2), PROPERTY)("follow_link", link)
    assert "the link is to another problem of the name 'mine · worked_example'" in page.notices[-1]
