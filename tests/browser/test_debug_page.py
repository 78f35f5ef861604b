import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.driving import click, layout_faults, open_sample, painted, plotted, press
from tests.live_app import LiveApp, settle
from tests.shared_data import shared


def test_the_worked_example_is_proved_by_clicking_and_undone(page):
    expect(page.locator("#verdict")).to_contain_text("Not proved yet")
    expect(page.locator("#verdict")).to_contain_text("proved ≥ −1.94, smallest seen 2.00")
    expect(page.locator("#why")).to_contain_text("a₂ is the critical abstraction")
    expect(page.locator(".abstraction.critical")).to_have_attribute("aria-label", "a2")
    expect(page.locator(".transformer.cause")).to_have_attribute("aria-label", "f1, ReLU")
    expect(page.locator(".abstraction.proved")).to_have_count(2)
    expect(page.locator(".sketch")).to_have_count(6)
    expect(page.locator("#waterfall .value")).to_have_text(
        ["6.03", "−5.63", "−1.88", "−0.47", "−1.94", "−4.7e−5"]
    )

    click(page, "Step")
    expect(page.locator(".pill")).to_have_text("✓ Verified")
    expect(page.locator("#tree .proved")).to_have_count(2)
    click(page, "Undo")
    expect(page.locator(".pill")).to_have_text("Not proved yet")
    expect(page.locator("#timeline-heading")).to_have_text("Timelinefix 0")
    click(page, "Redo")
    expect(page.locator(".pill")).to_have_text("✓ Verified")


def test_the_plot_shows_the_zonotope_of_the_worked_example(page):
    areas = plotted(page, "projection.areas")
    corners = {tuple(point) for point in np.round([areas["xs"][-1], areas["ys"][-1]], 4).T + 0}
    assert corners == {(-2, -2), (0, 0), (4, -2), (2, -4)}
    lines = plotted(page, "activation.lines")
    assert np.allclose([lines["xs"][0], lines["ys"][0]], [[-2, 4, 4, -2, -2], [-4 / 3, 8 / 3, 4, 0, -4 / 3]])


def test_a_candidate_is_previewed_without_being_applied_and_then_applied_by_hand(page):
    page.locator("#decision tr", has_text="x₃,₁").click()
    expect(page.locator(".outcome")).to_have_text("Split x₃,₁ at 0, preview: −1.94 → −1.00 | −1.00")
    expect(page.locator("#tree-heading")).to_contain_text("1 open")
    click(page, "Split it")
    expect(page.locator("#tree-heading")).to_contain_text("2 open")
    expect(page.locator("#detail-heading")).to_contain_text("The ReLU on x₁,₀")
    page.locator("#tree li", has_text="root").click()
    expect(page.locator("#decision")).to_contain_text("made by hand")
    click(page, "Run")
    expect(page.locator(".pill")).to_have_text("✓ Verified")


def test_gradient_takes_four_fixes_that_can_be_scrubbed_and_replayed(page):
    page.get_by_label("Strategy").select_option("gradient")
    expect(page.locator(".outcome")).to_contain_text("Bisect x₁")
    click(page, "Run")
    expect(page.locator("#timeline-heading")).to_contain_text("fix 4")
    page.get_by_label("Number of fixes shown").fill("1")
    expect(page.locator("#timeline-heading")).to_contain_text("fix 1 of 4")
    expect(page.locator(".pill")).to_have_text("Not proved yet")
    press(page, "ArrowLeft", *["ArrowRight"] * 4)
    expect(page.locator(".pill")).to_have_text("✓ Verified")


def test_any_input_can_be_bisected_from_the_picker(page):
    click(page, "Input…")
    page.locator("#dialog tr", has_text="x₀").click()
    click(page, "Bisect it")
    expect(page.locator("#tree")).to_contain_text("x₀ ≤ 0")


def test_a_counterexample_is_found_and_shown_with_its_outputs(page):
    open_sample(page, "Spiral classifier, counterexample")
    expect(page.locator(".pill")).to_have_text("✕ Counterexample")
    expect(page.locator("#detail .outputs li")).to_have_count(3)
    assert {"class 0", "class 1", "class 2"} >= set(plotted(page, "projection.texts")["text"]) > {"class 1"}

    open_sample(page, "MNIST 3 × 10", radius="30/255")
    expect(page.locator(".pill")).to_have_text("✕ Counterexample")
    assert page.get_by_alt_text("counterexample").evaluate("image => image.naturalWidth") == 28


def test_a_bad_radius_is_named_and_the_open_work_stays(page):
    click(page, "Step")
    open_sample(page, "MNIST 3 × 10", radius="<b>wide</b>")
    expect(page.locator("#notice")).to_contain_text("the radius is '<b>wide</b>'")
    expect(page.locator(".pill")).to_have_text("✓ Verified")


def test_the_keyboard_and_its_help(page):
    press(page, "?")
    expect(page.locator("#help")).to_contain_text("Undo")
    press(page, "Escape", "]")
    expect(page.locator("#projection-heading")).to_contain_text("a₂")
    light = painted(page, "projection", "lines", "line_color")
    press(page, "t")
    assert painted(page, "projection", "lines", "line_color") != light
    press(page, "j", "a")
    expect(page.locator("#tree")).to_contain_text("x₃,₁ ≥ 0")
    press(page, "Control+z")
    expect(page.locator("#tree-heading")).to_contain_text("1 open")


def test_two_tabs_share_no_state(visit, app):
    first, second = visit(app), visit(app)
    click(first, "Step")
    press(second, "]")
    expect(second.locator(".pill")).to_have_text("Not proved yet")
    expect(first.locator(".pill")).to_have_text("✓ Verified")


@pytest.mark.parametrize(
    ("network", "property"),
    [
        ("acasxu/ACASXU_run2a_1_1_batch_2000.onnx", "acasxu/prop_3.vnnlib"),
        ("mnistfc/mnist-net_256x4.onnx", "mnistfc/prop_0_0.03.vnnlib"),
    ],
)
def test_ten_fixes_on_a_benchmark_stay_legible_and_a_run_can_be_stopped(visit, tmp_path, network, property):
    with LiveApp(tmp_path, shared(f"vnncomp2021/{network}"), shared(f"vnncomp2021/{property}")) as app:
        page = visit(app, expected_errors=["WebSocket"])
        press(page, *["ArrowRight"] * 10)
        expect(page.locator("#timeline-heading")).to_contain_text("fix 10")
        expect(page.locator("#why")).to_contain_text("is the critical abstraction")
        for width, height in ((1440, 900), (1280, 720)):
            page.set_viewport_size({"width": width, "height": height})
            page.wait_for_timeout(200)
            settle(page)
            assert layout_faults(page) == []
        page.get_by_role("button", name="Run").click()
        expect(page.locator("#timeline-heading")).not_to_contain_text("fix 10")
        page.get_by_role("button", name="Stop").click()
        expect(page.get_by_role("button", name="Run")).to_be_visible()
        page.get_by_role("button", name="Undo").click()
        expect(page.locator("#timeline-heading")).to_have_text("Timelinefix 10")


def test_tighten_is_a_fix_by_hand_and_the_plot_shows_its_slope(page):
    click(page, "What would help?")
    expect(page.locator(".advice")).to_contain_text("Tightening and splitting both prove it")
    click(page, "Tighten")
    expect(page.locator(".pill")).to_have_text("✓ Verified")
    expect(page.locator(".outcome")).to_have_text("Tighten: −1.94 → 0.22")
    expect(page.locator("#waterfall .value").nth(-2)).to_have_text("0.22")
    (x0, x1, *_), (y0, y1, *_) = (plotted(page, "activation.lines")[axis][0] for axis in ("xs", "ys"))
    assert (y1 - y0) / (x1 - x0) != pytest.approx(x1 / (x1 - x0), abs=0.1)  # It is not the chord's.
    assert layout_faults(page) == []


def test_finish_hands_over_to_auto_and_its_decisions_open(page):
    open_sample(page, "Spiral classifier")
    click(page, "Step")
    click(page, "Finish")
    expect(page.locator(".pill")).to_have_text("✓ Verified")
    expect(page.get_by_label("Strategy")).to_have_value("surgeon")
    press(page, "Home", "ArrowRight")
    expect(page.locator("#decision")).to_contain_text("made by auto")
    assert layout_faults(page) == []
