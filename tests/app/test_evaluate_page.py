import io
import re

import numpy as np
import pytest

from tests.app.tabs import Driver, proved
from tests.classifiers import evaluated, examples, network
from zonoscope.app.session.actions import DOWNLOADS
from zonoscope.app.session.pages import Page
from zonoscope.engine import Options
from zonoscope.engine.evaluation.storage import evaluation_bytes

FORM = {"radii": "0.02, 0.05, 0.1", "clip": "0, 1", "seconds": ""}


def npy(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


def files():
    return ("y.npy", npy(examples()[1])), ("a.onnx", network().original.onnx), ("x.npy", npy(examples()[0]))


def in_gallery(tab):
    return [int(each) for each in re.findall(r'title="Input (\d+)', tab.html["gallery"])]


@pytest.fixture(scope="module")
def saved():
    return evaluated({"<b>a</b>": network(), "b": network(1)})


@pytest.fixture
def tab(tmp_path):
    with Driver(proved(), home=tmp_path) as driver:
        yield driver


def test_dropped_files_are_evaluated_and_kept_across_a_restart(tab, tmp_path):
    tab("show_page", "evaluate")
    for file in files():
        tab.drop(file)
    assert "press Run" in tab.text("verdict")
    tab("run_evaluation", FORM)("run_evaluation", FORM | {"domains": "on"})
    found, expected = tab.store.evaluate.shown.evaluation, evaluated(options=Options())
    assert (found.outcomes() == expected.outcomes()).all() and len(found.methods) == 4
    assert f"{expected.counts().verified[1] / 24:.1%} certified" in tab("choose_radius", 1).text("verdict")
    lines = tab.plots["accuracy"]["sources"]["lines"]
    certified = lines["ys"][lines["color"].index("safe")]
    assert certified == pytest.approx(np.r_[22, expected.counts().verified] / 0.24, abs=1e-3)
    with Driver(proved(), home=tmp_path) as later:
        (kept,) = later.store.evaluate.kept()
        assert "a-on-x.npy" in later("show_page", "evaluate").text("evaluate-intro")
        assert (
            later("reopen_evaluation", kept.work).store.evaluate.shown.evaluation.by_input()
            == found.by_input()
        )


def test_the_gallery_filters_and_a_click_opens_that_input(tab, saved):
    tab.drop(("run.zeval", evaluation_bytes(saved)))("choose_evaluated_network", 0)("choose_radius", 2)
    assert tab.store.page is Page.EVALUATE and "<b>a</b>" in tab.text("title")
    assert tab.text("hardness").count("Over ") == 2
    outcomes = saved.outcomes(0)[:, 2]
    for outcome, verdict in (("unknown", "unknown"), ("falsified", "sat"), ("misclassified", "sat")):
        shown = in_gallery(tab("show_page", "evaluate")("choose_outcome", outcome))
        assert shown == np.flatnonzero(outcomes == outcome).tolist()
        tab("debug_input", shown[0])
        assert (tab.store.page, tab.snapshot.verdict) == (Page.DEBUG, verdict)
        form = tab.store.debug.state.names.form
        assert (form.centre, form.radius) == (tuple(examples()[0][shown[0]]), 0.1)
    tab("show_page", "evaluate")("choose_outcome", None)("choose_class", 1)
    assert in_gallery(tab) == np.flatnonzero(examples()[1] == 1).tolist()
    assert DOWNLOADS["outcomes"](tab.store).data.decode("utf-8") == saved.by_input().csv()


def test_a_mistake_is_named_and_loses_nothing(tab, saved):
    shown = tab.drop(("run.zeval", evaluation_bytes(saved))).store.evaluate.shown
    assert "a radius is 'wide'" in tab("run_evaluation", {"radii": "wide"}).notices[-1]
    assert "damaged or cut short" in tab.drop(("cut.zeval", evaluation_bytes(saved)[:900])).notices[-1]
    assert ".zip of those folders" in tab.drop(("one.png", b"")).notices[-1]
    assert tab.store.evaluate.shown is shown
