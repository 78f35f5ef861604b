"""What every page has: the glossary, projector mode and the keyboard."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.driving import FRAME, RANGES, click, layout_faults, painted, press, underlined
from tests.live_app import settle

_WORD = """word => {
  const found = [...CSS.highlights.get("term")].find(it => it.startContainer.parentNode.closest("#why")
    && it.startContainer.data.slice(it.startOffset, it.endOffset) === word);
  const range = new Range();
  range.setStart(found.startContainer, found.startOffset);
  range.setEnd(found.endContainer, found.endOffset);
  const box = range.getClientRects()[0];
  return [box.left + box.width / 2, box.top + box.height / 2];
}"""


def test_terms_explain_themselves_once_a_card_and_follow_the_page(page):
    tip = page.get_by_role("tooltip")
    assert {"critical abstraction", "ReLU", "zonotope", "counterexample"} < set(underlined(page, "#why"))
    assert underlined(page, "#controls") == underlined(page, "#graph") == []
    page.mouse.move(*page.evaluate(_WORD, "zonotope"))
    expect(tip).to_contain_text("A centre, plus each of some generators")
    page.mouse.click(*page.evaluate(_WORD, "critical abstraction"))
    expect(tip).to_contain_text("The first abstraction that has a witness")
    press(page, "i")
    expect(tip.locator("b")).to_have_text("property")
    press(page, "Escape")
    expect(tip).to_be_hidden()

    press(page, "ArrowRight")
    assert "critical abstraction" not in underlined(page, "#why")
    page.locator("#why").evaluate(
        """(it, html) => it.innerHTML = html""",
        "<p>margin_net.onnx, <span translate=no>slope</span>, <button>Split</button> boxes, a box, Splits.",
    )
    assert underlined(page, "#why") == ["boxes", "Splits"]

    press(page, "?")
    page.keyboard.type("Bisected")
    expect(page.locator("#terms dt:visible")).to_have_text(["bisection"])
    page.set_viewport_size({"width": 1280, "height": 720})
    assert page.locator(".about-page:visible").evaluate("it => it.scrollHeight <= it.clientHeight")


def test_projector_mode_enlarges_all_keeps_the_pointer_right_and_is_remembered(page):
    def sizes():
        label, sentence = (page.locator(it).first.bounding_box() for it in (".abstraction .name", "#why h2"))
        return np.array(
            [label["height"], sentence["height"], painted(page, "projection", "lines", "line_width")]
        )

    before = sizes()
    click(page, "Projector mode")
    page.set_viewport_size({"width": 1920, "height": 1080})
    page.reload()
    settle(page)
    expect(page.get_by_label("Projector mode")).to_have_attribute("aria-pressed", "true")
    assert sizes() / before == pytest.approx([1.5] * 3, rel=0.08)
    assert layout_faults(page) == []

    (x, y, width, _), (left, right, *_) = (page.evaluate(it, "projection") for it in (FRAME, RANGES))
    room = page.locator("#projection-figure").bounding_box()
    assert room["x"] < x and 0 < room["x"] + room["width"] - x - width < 30
    page.mouse.move(x + 200, y + 50)
    page.mouse.down()
    page.mouse.move(x + 100, y + 50, steps=2)
    page.mouse.up()
    assert page.evaluate(RANGES, "projection")[0] == pytest.approx(left + 100 / width * (right - left))


def test_arrows_move_only_what_has_the_focus_and_debug_keys_rest_on_other_pages(page):
    page.get_by_label("Strategy").select_option("gradient")
    click(page, "Step")
    page.get_by_label("Number of fixes shown").focus()
    press(page, "ArrowRight")
    left, right, bottom, top = page.evaluate(RANGES, "projection")
    page.locator("#projection-plot .steering").focus()
    press(page, "ArrowRight")
    stride = (right - left) / 20
    assert page.evaluate(RANGES, "projection") == pytest.approx([left + stride, right + stride, bottom, top])
    press(page, "0")
    assert page.evaluate(RANGES, "projection") == [left, right, bottom, top]

    for name in ("Learn", "Compare"):
        click(page, name)
        expect(page.locator("nav [aria-current=true]")).to_have_text(name)
        press(page, "ArrowRight", "r", "PageDown")
    click(page, "Debug")
    expect(page.locator("#timeline-heading")).to_have_text("Timelinefix 1")
    expect(page.locator("#notice")).to_be_hidden()


def test_a_clicker_turns_the_steps_of_a_lesson_which_belongs_to_learn(page):
    click(page, "Learn")
    page.get_by_role("button", name="Why a true property fails").click()
    settle(page)
    press(page, "PageDown")
    second = page.locator(".guide").text_content()
    press(page, "PageDown")
    expect(page.locator("#debug-page .guide")).not_to_have_text(second)
    expect(page.locator("nav [aria-current=true]")).to_have_text("Learn")
    assert underlined(page, ".guide")
    press(page, "PageUp")
    expect(page.locator(".guide")).to_have_text(second)
