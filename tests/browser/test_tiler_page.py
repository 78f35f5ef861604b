import numpy as np
from playwright.sync_api import expect

from tests.browser.driving import click, layout_faults, plotted
from tests.live_app import LiveApp, settle
from tests.scenes import BEACON, beacon_file  # noqa: F401

_RANGES = """name => {
  const figure = Bokeh.documents.map(d => d.get_model_by_name(name)).find(Boolean);
  return [figure.x_range.start, figure.x_range.end, figure.y_range.start, figure.y_range.end];
}"""


def test_from_the_heatmap_to_the_worst_tile_and_on_to_the_debug_page(page):
    click(page, "Tiler")
    expect(page.locator(".pill").first).to_contain_text("Certified")
    expect(page.locator("#map0-legend")).to_contain_text("units")
    expect(page.locator("#sweep tbody tr")).to_have_count(3)
    assert page.evaluate(_RANGES, "map0") == [-40, 40, -60, 60]
    assert layout_faults(page) == []

    box = page.locator("#map1-figure").bounding_box()
    page.mouse.click(box["x"] + 0.8 * box["width"], box["y"] + 0.7 * box["height"])
    expect(page.locator("#tile")).to_contain_text("Selected tile")
    expect(page.locator("#tile p").first).to_contain_text("angle −2")
    page.mouse.wheel(0, -400)
    page.wait_for_timeout(300)
    settle(page)
    left, right, *_ = ranges = page.evaluate(_RANGES, "map1")
    assert right - left < 70
    assert page.evaluate(_RANGES, "map2") == ranges
    assert np.isclose(plotted(page, "map2.image")["dw"][0], right - left)

    click(page, "Worst tile")
    expect(page.locator("#tile")).to_contain_text("The worst tile")
    expect(page.locator("#tile img")).to_have_count(3)
    click(page, "Debug this tile")
    expect(page.locator("#title")).to_contain_text("road tile: offset error at most")
    expect(page.locator(".pill").first).to_have_text("Not proved yet")
    expect(page.locator("#why")).to_contain_text("critical abstraction")
    click(page, "Tiler")
    expect(page.locator("#tile")).to_contain_text("The worst tile")


def test_a_scene_of_three_variables_from_outside_the_package(visit, tmp_path, beacon_file):  # noqa: F811
    with LiveApp(tmp_path, "--scene", BEACON, "--network", beacon_file) as app:
        page = visit(app, expected_errors=["WebSocket"])
        expect(page.locator(".pill").first).to_contain_text("Certified")
        expect(page.locator("#detector")).to_contain_text("✓ Legal")
        third = page.locator("[aria-label^='Slice of']")
        name = third.get_attribute("aria-label").removeprefix("Slice of ")
        third.select_option("middle")
        expect(page.locator("#maps-controls [type=range]")).to_be_visible()
        page.get_by_label("up", exact=True).select_option(label=name)
        expect(page.locator("#map0-plot .y-name")).to_contain_text(name)
        click(page, "Debug this tile")
        expect(page.locator("#title")).to_contain_text("error at most")
