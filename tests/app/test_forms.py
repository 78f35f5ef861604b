"""The Open dialog's forms over a box, and properties of two networks."""

import pytest

from tests.app.tabs import Driver, proved
from tests.app.test_dropping import PROPERTY, lead, onnx_file, with_side_file
from tests.onnx_models import model
from tests.random_problems import QUICK
from zonoscope.app.shell.downloads import DOWNLOADS
from zonoscope.engine.proofs.snapshot import Verdict

BOX = {"low0": "0", "high0": "1", "low1": "0", "high1": "1"}
LINEAR = "linear.onnx", model("y = MatMul(x, w)", x=(1, 2), w=[[2.0, 0], [-1, 1]])
AHEAD = (
    "ahead.vnnlib",
    b"""(vnnlib-version <2.0>)
    (declare-network f (declare-input A float32 [1,2]) (declare-output P float32 [1,2]))
    (declare-network g (declare-input B float32 [1,2]) (declare-output Q float32 [1,2]))
    (assert (and (<= 0 A[0,0] 1) (<= 0 A[0,1] 1) (== A[0,0] B[0,0]) (== A[0,1] B[0,1])))
    (assert (<= P[0,0] Q[0,0]))""",
)
"""Its bound is f's lead less g's."""
FIVE, TWO = onnx_file("five.onnx", 5), onnx_file("two.onnx", 2)


@pytest.fixture
def page():
    with Driver(proved(), QUICK) as driver:
        yield driver


def test_monotone_is_proved_by_default_and_comes_back_from_its_file(page):
    page.drop(LINEAR)("choose_source", "monotone")
    assert "the lower end of x0 is empty" in page.text("dialog")
    assert "y₀ falls by up to 1, so expect a counterexample" in page("edit_draft", BOX | {"input": "1"}).text(
        "dialog"
    )
    page("open_draft", {"direction": "falling"})
    assert "y₀ never rises by more than 0.01 as x₁ rises, for every x in [0, 1]²" in page.text("title")
    assert "f and g are the same network" in page.text("why")
    assert page("run").snapshot.verdict is Verdict.UNSAT
    saved = DOWNLOADS["property"](page.store)
    page.drop(LINEAR, saved)("edit_property")
    assert "y₀ never rises by more than 0.01 as x₁ rises" in page.text("dialog")
    assert page("open_draft", {"input": "0"})("run").snapshot.verdict is Verdict.SAT


def test_an_output_range_is_offered_with_the_values_seen(page):
    page.drop(LINEAR)("choose_source", "range")("edit_draft", {"low": "0", "high": "1", "high1": "2"})
    assert "y₀ runs from −2 to 2" in page.text("dialog")
    assert lead(page("open_draft", {"least": "-2.5"})) == 0.5
    assert "y₀ stays at or above −2.5" in page("edit_property").text("dialog")


def test_a_reversed_range_is_a_fault_of_its_own_row(page):
    page.drop(LINEAR)("choose_source", "range")("edit_draft", {"low": "1", "high": "0"})
    assert "Not valid: any input left empty has the range 1 to 0" in page.text("dialog")
    assert "Not complete: give the least" in page("edit_draft", {"high": "2"}).text("dialog")


def test_the_second_network_of_an_agreement_is_dropped_and_the_box_stays(page):
    page.drop(FIVE)("choose_source", "agreement")("edit_draft", BOX | {"difference": "3.5"})
    assert "Drop or choose a file for g" in page.text("dialog")
    assert "as many inputs" in page.drop(("wide.onnx", model("y = Relu(x)"))).text("dialog")
    assert "differ by up to 3." in page.drop(TWO).text("dialog")
    assert lead(page("open_draft", {})) == 0.5 and "five, two · agreement" in page.text("title")
    page.drop(DOWNLOADS["trace"](page.store))("edit_property")
    assert lead(page("open_draft", {"difference": "4"})) == 1
    assert lead(page("edit_property")("open_draft", {"network1": "five.onnx"})) == 4


@pytest.mark.parametrize(
    "drops",
    [[(FIVE, TWO, AHEAD)], [(FIVE, TWO), (AHEAD,)], [(AHEAD,), (FIVE,), (TWO,)], [(FIVE,), (AHEAD, TWO)]],
    ids=range(4),
)
def test_two_networks_and_their_property_open_in_any_order(page, drops):
    for files in drops:
        page.drop(*files)
    assert lead(page) == 3 and "f is five and g is two" in page.notices[-1]


def test_the_networks_can_be_swapped_and_files_named_after_them_go_to_their_places(page):
    page.drop(TWO, FIVE, AHEAD)
    assert page.snapshot.verdict is Verdict.SAT
    assert lead(page("show_open")("swap_networks")("open_draft", {})) == 3
    assert "five, two · ahead" in page.text("title")
    assert lead(page.drop(onnx_file("g.onnx", 1), onnx_file("f.onnx", 7), AHEAD)) == 6
    assert lead(page.drop(PROPERTY)) == 6 and "worked_example.vnnlib" in page.text("dialog")


def test_a_property_that_lacks_a_network_says_so_and_waits(page):
    trace, (second, side) = page.snapshot.trace, with_side_file("second.onnx", 1)
    assert "ahead.vnnlib needs 2 networks, f and g" in page.drop(FIVE, AHEAD).text("dialog")
    assert "a file for g" in page("open_draft", {}).text("dialog")
    assert "'weights.data'" in page.drop(second).text("dialog") and page.snapshot.trace is trace
    assert lead(page.drop(side)) == 4
