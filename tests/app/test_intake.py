import gzip
import math
import pickle
from pathlib import Path

import pytest

from tests.app.tabs import Driver
from tests.random_problems import worked_example
from tests.shared_data import shared
from zonoscope import sample_models
from zonoscope.app.session.fields import real_numbers
from zonoscope.app.session.history import Moment
from zonoscope.app.session.recovery import MOST_KEPT, Recovery
from zonoscope.app.session.uploads import Uploads
from zonoscope.app.shell.downloads import DOWNLOADS
from zonoscope.engine.errors import InputError
from zonoscope.engine.proofs.fixes import Split
from zonoscope.engine.proofs.snapshot import Verdict
from zonoscope.engine.proofs.tree import Outcome, ProofTree
from zonoscope.engine.search.options import Tactic
from zonoscope.engine.traces import trace_bytes
from zonoscope.sample_models.catalogue import digit_images, find_sample

DATA = Path(sample_models.__file__).parent / "data"
NETWORK, PROPERTY = DATA / "worked_example.onnx", DATA / "worked_example.vnnlib"


@pytest.fixture
def tab(tmp_path):
    with Driver(find_sample("classifier").problem(), home=tmp_path) as driver:
        yield driver


@pytest.mark.parametrize(
    "drops", [[(NETWORK, PROPERTY)], [(NETWORK,), (PROPERTY,)], [(PROPERTY,), (NETWORK,)]]
)
def test_a_network_and_a_property_open_in_any_order(tab, drops):
    for files in drops:
        tab.drop(*files)
    assert tab.snapshot.bound == pytest.approx(-1.9375)
    assert tab.html["dialog"] == ""


def test_a_property_is_not_paired_with_the_old_network_while_a_new_one_has_failed(tab):
    trace = tab.drop(NETWORK, PROPERTY).snapshot.trace
    tab.drop(("new.onnx", NETWORK.read_bytes()[:200])).drop(PROPERTY)
    assert tab.snapshot.trace is trace
    assert "that of the open problem" in tab.text("dialog")


def test_files_are_told_apart_by_their_contents(tab):
    tab.drop(("a.gz", gzip.compress(PROPERTY.read_bytes())), ("model.bin", NETWORK.read_bytes()))
    assert tab.snapshot.bound == pytest.approx(-1.9375)


def test_a_missing_side_file_is_asked_for_and_can_follow(tab):
    folder = shared("input-cases/external_data_sat")
    (side,) = [file for file in folder.iterdir() if file.suffix not in (".onnx", ".vnnlib")]
    tab.drop(folder / "network.onnx", folder / "property.vnnlib")
    assert f"side file '{side.name}'" in tab.text("dialog")
    assert "network · property" in tab.drop(side).text("title")


def test_the_units_of_an_nnet_file_are_asked_for(tab):
    folder = shared("input-cases/nnet_normalised_unsat")
    assert "raw units" in tab.drop(folder / "network.nnet", folder / "property.vnnlib").text("dialog")
    raw = tab("open_draft", {"units": "raw"}).snapshot.bound
    assert tab.drop(folder / "network.nnet", folder / "property.vnnlib")(
        "open_draft", {"units": "normalised"}
    ).snapshot.bound != pytest.approx(raw)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ([("model.pt", pickle.dumps([1]))], "never opened here. Export it to ONNX"),
        ([("model.h5", b"\x89HDF\r\n\x1a\n")], "Export it to ONNX"),
        ([("cut.onnx", NETWORK.read_bytes()[:200]), PROPERTY], "cut.onnx"),
        ([NETWORK, ("bad.vnnlib", b"(declare-const X_0 Real)\n(assert")], "line 2"),
        ([DATA / "mnist_3x10.onnx", PROPERTY], "does not fit mnist_3x10"),
        ([("<i>notes</i>.doc", b"hello")], "not a network, a property"),
        ([("run.zono", b"PK\x03\x04 and no more")], "run.zono"),
        ([("empty.onnx", b"")], "empty"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_named_and_the_open_work_stays(tab, files, message):
    trace = tab("step").snapshot.trace
    assert message in tab.drop(*files).text("dialog")
    assert tab.snapshot.trace is trace


def test_an_upload_stays_inside_its_folder_and_within_the_limits():
    uploads = Uploads()
    folder = uploads.path("x").parent
    for name in ("../up", "..", ".", "", "/abs", "C:\\abs", "a\0b", "NUL.onnx", "é" * 500):
        assert uploads.path(name).resolve().parent == folder.resolve()
        uploads.admit(name, 1).write_bytes(b"x")
    with pytest.raises(InputError, match="too large"):
        uploads.admit("huge.onnx", 2**31)
    uploads.clear()
    assert not folder.exists()


def test_robustness_around_a_csv_row_is_made_edited_and_saved(tab):
    rows = [
        f"{digit}," + ",".join(f"{255 * pixel:.0f}" for pixel in digit_images()[digit].ravel())
        for digit in (3, 8)
    ]
    tab.drop(DATA / "mnist_3x10.onnx", ("test.csv", "\r\n".join(rows).encode("ascii")))
    assert "class 3 wins" in tab.text("dialog")
    assert "misclassified" in tab("edit_draft", {"row": "2", "label": "1"}).text("dialog")
    assert "the radius is 'wide'" in tab("edit_draft", {"radius": "wide"}).text("dialog")
    names = "zero one two three four five six seven <eight> nine".replace(" ", ", ")
    tab("open_draft", {"label": "", "radius": "1/255", "classes": names})
    assert "<eight> wins, for every image with each pixel within ±1/255" in tab.text("title")
    assert not any("<eight>" in markup for markup in tab.html.values())
    assert tab.snapshot.verdict is Verdict.UNSAT
    expected = find_sample("mnist-3x10").problem(8, 1 / 255).property.regions[0]
    assert tab.snapshot.trace.problem.property.regions[0].upper.equal(expected.upper)

    saved = DOWNLOADS["property"](tab.store)
    assert tab("set_radius", "0.4").snapshot.verdict is Verdict.SAT
    assert tab.drop(saved).snapshot.verdict is Verdict.UNSAT
    assert "<eight> wins" in tab.text("title")


def test_what_was_typed_for_one_network_does_not_pass_to_the_next(tab):
    tab.drop(DATA / "mnist_3x10.onnx", ("blank.csv", b"0," * 783 + b"0"))
    stale = {"mean": "0.13", "deviation": "0.3", "revision": str(tab.store.draft.revision)}
    assert "gets (value − 0.13) / 0.3" in tab("edit_draft", stale).text("dialog")
    assert "Did you mean 2/255?" in tab("edit_draft", {"radius": "2"}).text("dialog")
    tab.drop(DATA / "classifier.onnx", ("points.csv", b"a,b,arm\n0.5,0.2,Third"))
    assert "'Third' is not one of the class names" in tab("edit_draft", stale).text("dialog")
    text = tab("edit_draft", {"classes": "first, second, third"}).text("dialog")
    assert "third wins, for every input with each value within ±0.01." in text
    assert "not normalised" in text


def test_the_open_property_can_be_changed_as_a_table(tab):
    assert "class 2 wins" in tab("edit_property").text("dialog")
    tab("open_draft", {"low0": "0,5", "high0": "0.51", "conditions": "y2 > y0"})
    assert "y₂ > y₀, for every x in [0.5, 0.51] × [−0.1, 0.6]" in tab.text("title")


@pytest.mark.parametrize("text", ["0.5, 0.25", "[0.5,0.25]", "0,5; 0,25", "0,5 0,25", "1/2 1/4"])
def test_lists_of_numbers_as_people_type_them(text):
    assert real_numbers(text, "the mean") == (0.5, 0.25)


def test_a_saved_trace_is_unchecked_until_checked_and_goes_on(tab):
    saved = DOWNLOADS["trace"](tab("select_neuron", 0, 1)("apply")("step")("back").store)
    with Driver(worked_example()) as other:
        assert "unchecked" in other.drop(saved).text("verdict")
        assert [other.snapshot.trace.decision(k).author.by_hand for k in range(2)] == [True, False]
        assert "unchecked" not in other("check").text("verdict")
        assert other("run").snapshot.verdict is Verdict.UNSAT


def test_a_forged_proof_is_never_shown_as_verified(tab):
    forged = ProofTree(find_sample("classifier-counterexample").problem())
    forged.examine_root(Outcome((-99.0, -99.0), math.inf))
    forged.divide(0, Split(0, 0, 0.0), Tactic().author(), 0, 0.0, [Outcome((1.0, 1.0), math.inf)] * 2)
    tab.drop(("forged.zono", trace_bytes(forged)))
    assert "unchecked" in tab.text("verdict")
    assert "✓" not in tab.text("verdict")
    assert "Counterexample" in tab("check").text("verdict")
    assert "rejected" in tab.notices[-1]


def test_work_is_kept_as_it_is_done_and_offered_until_saved(tab, tmp_path):
    recovery = Recovery(tmp_path)
    assert recovery.kept() == []
    (kept,) = tab("step")("step")("back") and recovery.kept()
    assert (kept.fixes, kept.offer, recovery.read(kept).trace.fixes) == (2, True, 2)
    DOWNLOADS["trace"](tab.store)
    assert not recovery.kept()[0].offer

    (tmp_path / kept.work / "tree.zip").write_bytes(b"damaged")
    assert "cannot be restored" in tab("restore", kept.work).notices[-1]
    assert "no longer kept" in tab("restore", "../elsewhere").notices[-1]


def test_only_the_newest_work_is_kept(tmp_path):
    recovery, trace = Recovery(tmp_path), ProofTree(worked_example())
    moments = [Moment.at_end(trace) for _ in range(MOST_KEPT + 2)]
    for moment in moments:
        recovery.write(moment, Tactic())
    assert {kept.work for kept in recovery.kept()} == {moment.work for moment in moments[2:]}


def test_a_folder_that_cannot_be_written_is_reported_and_work_goes_on(tmp_path):
    (tmp_path / "file").touch()
    with Driver(worked_example(), home=tmp_path / "file") as driver:
        assert driver("step").snapshot.verdict is Verdict.UNSAT
        assert "use Save" in driver.notices[-1]
