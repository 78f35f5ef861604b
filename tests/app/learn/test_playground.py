"""The playground, in a tab without a browser."""

import threading
from urllib.parse import parse_qs

import pytest

from tests.app.tabs import Driver
from tests.random_problems import QUICK, worked_example
from zonoscope.app.learn.playground import maker
from zonoscope.app.learn.playground.link import read_link, write_link
from zonoscope.app.learn.playground.presets import FIRST, presets
from zonoscope.app.session.actions import handle
from zonoscope.app.session.gather import gather
from zonoscope.app.session.worker import Order
from zonoscope.app.shell.downloads import DOWNLOADS
from zonoscope.engine.challenges import load_challenge
from zonoscope.engine.errors import InputError
from zonoscope.engine.forms.design import Slot, design_of
from zonoscope.engine.proofs.snapshot import Verdict
from zonoscope.engine.traces import load_trace


@pytest.fixture
def play(tmp_path):
    with Driver(worked_example(), QUICK, home=tmp_path / "recovery") as driver:
        yield driver("start_playground")


def on_page(driver):
    """The design that is being analysed, which must be the one that the card and the link have."""
    design = design_of(driver.store.debug.state.moment.trace.problem)
    assert driver.store.learning.guide.design == design
    assert read_link(parse_qs(driver.address)["playground"][0]) == design
    return design


def test_an_edit_changes_the_bounds_as_on_paper(play):
    assert "zonotope ≥ −1.94intervals ≥ 2.00 ✓" in play.text("debug-guide")
    play("type_number", 3, 0, 2, "1/2")  # The bias of y0 rises by 2.5.
    assert "zonotope ≥ 0.56 ✓intervals ≥ 4.50 ✓" in play.text("debug-guide")
    assert play.snapshot.verdict is Verdict.UNSAT
    play("type_claim", {"claim": "y0 > y1 + 5"})
    assert play.snapshot.verdict is Verdict.SAT


def test_a_drag_is_one_redraw_and_one_undo_and_keeps_the_selection(play):
    bench, gate, views = play.store.debug, threading.Event(), []
    play("select_layer", 3)("pick_axis", 0, 1)("toggle_intervals")
    chosen, undos = bench.state.selection, len(bench.history.undos)
    play.store.listeners.add(
        lambda: (
            threading.current_thread().name == "zonoscope worker"
            and views.append((bench.state.cache, gather(bench.state)[1]))
        )
    )
    bench.worker.order(Order(lambda _: gate.wait()))
    for step in range(1, 31):
        handle(play.store, "drag_number", [1, 0, 0, 1 + step / 30, 0.01])
    views.clear()
    before = bench.state.cache
    gate.set()
    play.settle()
    assert len({cache for cache, _ in views} - {before}) == 1
    assert not any(jobs for _, jobs in views), "a view was shown before it was worked out"
    play("drag_number", 1, 0, 0, 2, 0.5)
    assert on_page(play)[Slot(1, 0, 0)] == 2.5
    assert len(bench.history.undos) == undos + 1
    assert bench.state.selection == chosen
    assert on_page(play("undo")) == presets()[FIRST]
    assert bench.state.selection == chosen
    assert on_page(play("redo"))[Slot(1, 0, 0)] == 2.5
    assert play.store.recovery.kept() == []


def test_fixes_survive_an_edit_by_undo_and_save_as_a_trace(play, tmp_path):
    play("step")
    (tmp_path / "t.zono").write_bytes(DOWNLOADS["trace"](play.store).data)
    assert design_of(load_trace(tmp_path / "t.zono").trace.problem) == on_page(play)
    play("add_layer")
    assert (play.snapshot.fixes, on_page(play).widths) == (0, (2, 2, 2, 2, 2))
    assert "its 1 fix" in play.notices[-1]
    assert play("undo").snapshot.verdict is Verdict.UNSAT


def test_bad_input_changes_nothing(play):
    for request, cause in (
        (("type_number", 2, 1, 0, "one"), "the weight from x₂,₀ to x₃,₁ is 'one'"),
        (("type_number", 0, 0, 0, "3"), "x0 would range from 3 to 1"),
        (("type_number", 1, 2, 0, "3"), "the neuron's number"),
        (("narrow_layer", 3), "y1 is not an output"),
        (("open_preset", "none"), "there is no preset"),
        (("start_playground", "1~2_2~0_1"), "cut short"),
        (("start_playground", "1~1_1~0_1~1~y0>0"), "it has 3 numbers, but its layers need 4"),
        (("start_playground", "2~anything"), "it has version 2"),
    ):
        assert cause in play(*request).notices[-1]
    play("type_claim", {"claim": "y0 > <b>"})
    assert 'value="y0 &gt; &lt;b&gt;"' in play.html["debug-guide"]
    assert "The page still shows “y0 > y1”" in play.text("debug-guide")
    assert on_page(play) == presets()[FIRST]


def test_the_design_outlasts_other_problems_and_leaving(play):
    mine = on_page(play("drag_number", 0, 1, 0, 7, 0))
    assert mine.box[1] == (1, 1)
    play("open_sample", "classifier-counterexample", {})
    assert "cannot be edited here" in play.text("debug-guide")
    assert "not one that the playground can edit" in play("widen_layer", 1).notices[-1]
    assert on_page(play("show_page", "learn")("start_playground")) == mine
    while play.store.debug.history.undos:
        play("undo")
    assert on_page(play) == presets()[FIRST]


@pytest.mark.parametrize(
    ("link", "verdict"),
    [
        ("1~2_1_1~0.1_0.1_0_0~1_1_0_1_0~y0 > 0.2", Verdict.SAT),
        ("1~1_3_3~-1_1~" + "_".join("0" * 18) + "~y0 > y1 or y2 < 1", Verdict.UNSAT),
        ("1~1_1~-1000_1000~1000_1e-09~y0 > 0", Verdict.SAT),
    ],
)
def test_degenerate_designs_are_drawn(play, link, verdict):
    play("toggle_intervals")("start_playground", link)
    assert write_link(on_page(play)) == link
    assert play.snapshot.verdict is verdict
    assert "intervals" in play.text("projection-legend")
    left, right, bottom, top = play.plots["projection"]["frame"]
    assert left < right and bottom < top


def test_the_overlay_is_the_box_on_paper_in_a_frame_that_holds_both(play):
    play("open_preset", "What a box loses")("select_layer", 3)
    assert play.plots["projection"]["frame"][0] > 0
    plot = play("toggle_intervals").plots["projection"]
    lines = plot["sources"]["lines"]
    box = lines["dash"].index([7, 4])
    assert (set(lines["xs"][box]), set(lines["ys"][box])) == ({0, 8}, {-4, 4})
    assert plot["frame"][0] < 0 and plot["frame"][1] > 8
    assert "intervals" in play.text("projection-legend")
    assert "zonotope ≥ 1.00 ✓intervals ≥ −1.00" in play.text("debug-guide")


def test_a_challenge_is_saved_with_its_par_or_refused_with_the_reason(play, tmp_path, monkeypatch):
    save = DOWNLOADS["design_challenge"]
    play("show_challenge_maker")("describe_challenge", {"title": "One split", "summary": "Find it."})
    name, data = save(play.store)
    (tmp_path / name).write_bytes(data)
    challenge = load_challenge(tmp_path / "One-split.toml")
    assert (challenge.title, challenge.summary, challenge.par) == ("One split", "Find it.", 1)
    assert design_of(challenge.problem) == on_page(play)
    with pytest.raises(InputError, match="cancelled"):
        save(play.store)
    play("show_challenge_maker")
    monkeypatch.setattr(maker, "MOST_SECONDS", -1)
    with pytest.raises(InputError, match="no par was found"):
        save(play.store)
