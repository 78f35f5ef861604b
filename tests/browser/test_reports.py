"""Exported reports, opened from the disk with the network off, and saved pictures."""

from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.driving import FRAME, RANGES, click, layout_faults, plotted, press, saved, underlined
from tests.live_app import settle
from tests.shared_data import shared
from tests.tilings import finish
from zonoscope.app.cli import main
from zonoscope.app.export.tiler_report import tiler_report
from zonoscope.app.export.trace_report import trace_report
from zonoscope.app.pages.tiler.state import TilerState
from zonoscope.app.session.history import Moment
from zonoscope.engine.search.options import Options, Tactic
from zonoscope.engine.search.verify import verify
from zonoscope.engine.tiler.plan import Plan
from zonoscope.sample_models.catalogue import SAMPLES, find_sample
from zonoscope.sample_models.scenes import SCENES, shipped_network
from zonoscope.views.numbers import rounded_up
from zonoscope.views.tiler.tile import tile_place

SVG = "{http://www.w3.org/2000/svg}"
_NUMBERS = (
    "#conditions td, #why .heading, #why .cause, #why .chip, #decision .heading, .outcome, #waterfall li, "
    ".ranking td:not(:last-child), .ranking .chosen td, #graph :is(.mark, .result), #projection-heading h2"
)


@pytest.fixture
def offline(browser):
    """Opens a file with the network off. Any console error, or any request for something else, fails."""
    context = browser.new_context(viewport={"width": 1280, "height": 720}, offline=True)
    faults = []

    def open_file(file):
        page, own = context.new_page(), (file.as_uri(), "data:", "blob:")
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.goto(file.as_uri())
        settle(page)
        return page

    yield open_file
    context.close()
    assert faults == []


def readings(page):
    return page.locator(_NUMBERS).all_text_contents(), plotted(page, "projection.areas")


def select(page, node):
    page.locator(f"#tree [data-click='[\"select_node\",{node}]']").first.click()
    settle(page)


def test_a_reports_blocks_open_and_fold_by_the_keyboard(offline, tmp_path):
    tactic = Tactic("deepz")
    trace = verify(find_sample("pendulum").problem(), Options(tactic)).trace
    (file := tmp_path / "report.html").write_bytes(trace_report(Moment.at_end(trace), tactic))
    report = offline(file)
    expect(report.locator("#graph .block.cause")).to_have_attribute("aria-label", "time step 2")
    report.locator("#graph .block.cause").focus()
    press(report, "Enter")
    expect(report.locator("#graph .transformer.cause")).to_have_attribute("aria-label", "f13, Product")
    assert layout_faults(report) == []
    press(report, "Enter")
    expect(report.locator("#graph .node")).to_have_count(5)
    for row in ("time step 2", "Product on a₁₃"):
        report.locator("#waterfall li", has_text=row).click()
    expect(report.locator("#waterfall .depth-2 .label")).to_have_text(["x₁₃,₀", "x₁₃,₁"])


def test_the_worked_example_is_exported_from_the_app_and_steps_with_its_numbers(page, offline, tmp_path):
    page.get_by_label("Strategy").select_option("gradient")
    click(page, "Run")
    report = offline(saved(page, page.get_by_role("button", name="Export", exact=True), tmp_path))
    expect(page.locator("#export")).to_be_hidden()
    expect(report.locator("#verdict .pill")).to_have_text("✓ Verified")
    expect(report.locator("#about")).to_contain_text("the whole trace: 9 sub-problems")
    expect(report.locator("#waterfall .value")).to_have_text(
        ["6.03", "−5.63", "−1.88", "−0.47", "−1.94", "−4.7e−5"]
    )
    expect(report.get_by_role("button", name="Back")).to_be_disabled()
    assert layout_faults(report) == []

    for fix in range(1, 5):
        expect(report.locator("#decision h2")).to_have_text(f"Fix {fix}")
        select(page, report.locator("#position").text_content().split()[1].rstrip(","))
        assert readings(report) == readings(page)
        for part in ("#why p:not(.probes)", ".ranking td"):
            assert report.locator(part).all_text_contents() == page.locator(part).all_text_contents()
        click(report, "Step") if fix % 2 else press(report, "ArrowRight")
    expect(report.locator("#why")).to_contain_text("Why the proof holds")
    expect(report.locator("#timeline-heading")).to_contain_text("after fix 4")
    expect(report.get_by_role("button", name="Step")).to_be_disabled()

    assert underlined(report, "#about") == ["trace", "sub-problems"]
    press(report, "?")
    expect(report.locator("#help .keys")).not_to_contain_text("Undo")
    press(report, "Escape")

    select(report, 0)
    report.get_by_label("a5", exact=True).click()
    expect(report.locator(".abstraction.selected")).to_have_attribute("aria-label", "a5")
    expect(report.locator("#projection-plot .x-name")).to_have_text("y₀")
    press(report, "ArrowDown")
    expect(report.locator("#position")).to_have_text("sub-problem 1")
    assert report.locator("select, input:not(#term-search), [data-change], #decision .primary").count() == 0


def test_an_acas_xu_trace_steps_with_the_numbers_of_the_app(page, offline, tmp_path):
    data, trace, file = shared("vnncomp2021/acasxu"), tmp_path / "acas.zono", tmp_path / "acas.html"
    problem = [str(data / name) for name in ("ACASXU_run2a_3_3_batch_2000.onnx", "prop_2.vnnlib")]
    assert main(["verify", *problem, "--strategy", "auto", "--max-fixes", "3", "--trace", str(trace)]) == 0
    assert main(["export", str(trace), "--out", str(file), "--limit", "3"]) == 0
    page.locator("#chooser").set_input_files(trace)
    expect(page.locator("#title")).to_contain_text("ACASXU")
    settle(page)
    report = offline(file)
    expect(report.locator("#verdict .pill")).to_have_text("Not proved yet, unchecked")
    expect(report.locator("#about")).to_contain_text("It holds 3 of 6 sub-problems")
    expect(report.locator("#tree .left-out")).to_have_count(3)
    click(report, "worst open")
    expect(report.locator("#why")).to_contain_text("critical abstraction")
    assert readings(report) == readings(page)
    press(report, "Home")
    expect(report.locator("#decision h2")).to_have_text("Fix 1")
    select(page, 0)
    assert readings(report) == readings(page)
    press(report, "ArrowRight")
    expect(report.locator("#position")).not_to_contain_text("sub-problem 0")
    assert layout_faults(report) == []


def test_text_from_a_file_stays_text(offline, tmp_path):
    words = "</script></title><img src=x onerror=alert(1)><!--"
    trace = verify(replace(SAMPLES[0].problem(), name=words), Options(Tactic("deepz"))).trace
    trace.bookmarks = {0: words}
    (file := tmp_path / "report.html").write_bytes(trace_report(Moment.at_end(trace), Tactic()))
    report = offline(file)
    expect(report.locator("#title b")).to_have_text(words)
    expect(report.locator("#landmarks")).to_contain_text(words)
    assert report.title().startswith(words)
    assert report.locator("img[src=x]").count() == 0


def test_a_tiler_report_gives_the_numbers_of_the_tile_that_is_pointed_at(offline, tmp_path):
    scene = SCENES["road"]
    tiling = finish(scene, shipped_network(scene), Plan((10.0, 20.0)))
    (file := tmp_path / "road.html").write_bytes(tiler_report(TilerState.of("road", None, tiling)))
    report = offline(file)
    card = report.locator("#tile")
    expect(report.locator("#about")).to_contain_text("all 48 tiles")
    expect(report.locator("#map0-legend")).to_contain_text("units")
    click(report, "angle")
    least, most, _, top = report.evaluate(RANGES, "distribution")
    assert least < 0 < tiling.bound[:, 1].max() < most and top > 100 / 48
    expect(report.locator("#map0-legend")).to_contain_text("degrees")
    worst = tiling.bound[:, 1].argmax()
    expect(card).to_contain_text(
        f"The worst tile{tile_place(tiling.scene, tiling.low[worst], tiling.high[worst])}"
    )

    left, top, width, height = report.evaluate(FRAME, "map1")
    (tile,) = np.flatnonzero((tiling.low == [20, -40]).all(axis=1))
    report.mouse.move(x := left + width * 65 / 80, y := top + height * 90 / 120)
    expect(card).to_contain_text("offset 20 … 30 units, angle −40 … −20 degrees")
    expect(card).to_contain_text(f"angle: error ≤ {rounded_up(tiling.bound[tile, 1])}")
    report.mouse.click(x, y)
    report.mouse.move(0, 0)
    expect(card).to_contain_text("Selected tileoffset 20 … 30")

    picture = ElementTree.parse(
        saved(report, report.locator("#map0-plot").get_by_label("Save as SVG"), tmp_path)
    )
    assert {"Bound on error", "offset (units)", "angle (degrees)", "degrees"} <= set(
        picture.getroot().itertext()
    )
    assert len(picture.findall(f".//{SVG}image")) == len(picture.findall(f".//{SVG}linearGradient")) == 1

    report.set_viewport_size({"width": 900, "height": 500})  # A shrunken image could hide a bad tile.
    report.wait_for_function(f"() => ({FRAME})('map1')[2] < {width}")
    for name, least in (("map1", (256, 168)), ("trusted", (256, 96))):
        assert (np.array(report.evaluate(FRAME, name)[2:]) >= least).all()


def test_a_plot_and_the_graph_are_saved_as_vectors_and_as_sharp_pixels(page, tmp_path):
    for host, words, orange in (
        (page.locator("#projection-plot"), {"x₁,₀", "x₁,₁", "split at 0", "abstraction"}, (0x9F, 0x53, 0)),
        (page.locator(".graph-card"), {"Pre", "¬Post", "root cause", "proved safe"}, (0xE0, 0x8A, 0)),
    ):
        svg, png = (saved(page, host.get_by_label(f"Save as {kind}"), tmp_path) for kind in ("SVG", "PNG"))
        drawn, text = ElementTree.parse(svg).getroot(), svg.read_text(encoding="utf-8")
        assert words <= set(drawn.itertext())
        assert len(drawn.findall(f".//{SVG}path")) > 10
        assert not any(foreign in text for foreign in ("<image", "var(", "class=", "data-click"))
        with Image.open(png) as image:
            assert image.width == 3 * int(drawn.get("width")) > 2 * host.bounding_box()["width"]
            assert (np.array(image.convert("RGB")) == orange).all(axis=2).sum() > 500
