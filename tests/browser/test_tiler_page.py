import numpy as np
from playwright.sync_api import expect

from tests.browser.driving import FRAME, RANGES, charted, click, layout_faults, press
from tests.live_app import LiveApp, settle
from tests.scenes import BEACON, beacon_file  # noqa: F401


def test_from_the_heatmap_to_the_worst_tile_and_on_to_the_debug_page(page):
    click(page, "Tiler")
    expect(page.locator(".pill").first).to_contain_text("Certified")
    expect(page.locator("#map0-legend")).to_contain_text("units")
    expect(page.locator("#sweep tbody tr")).to_have_count(3)
    assert page.evaluate(RANGES, "map0") == [-40, 40, -60, 60]
    assert layout_faults(page) == []

    box = page.locator("#map1-figure").bounding_box()
    page.mouse.click(box["x"] + 0.8 * box["width"], box["y"] + 0.7 * box["height"])
    expect(page.locator("#tile")).to_contain_text("Selected tile")
    expect(page.locator("#tile p").first).to_contain_text("angle −2")
    page.mouse.wheel(0, -400)
    page.wait_for_timeout(300)
    settle(page)
    left, right, *_ = ranges = page.evaluate(RANGES, "map1")
    assert right - left < 70
    assert page.evaluate(RANGES, "map2") == ranges
    assert np.isclose(
        charted(page, "map2")["dw"][0],
        right - left,
    )

    # In projector mode, a click and the keyboard's cross select the tile that the axes name.
    page.set_viewport_size({"width": 1920, "height": 1080})
    press(page, "p", "Home")
    page.wait_for_function(f"() => ({FRAME})('map0')[3] > 280 && ({RANGES})('map0')[0] == -40")
    settle(page)
    x, y, width, height = page.evaluate(FRAME, "map0")
    page.mouse.click(x + width * (40 + 20) / 80, y + height * (60 - 30.4) / 120)
    expect(page.locator("#tile p").first).to_have_text("offset 19.2 … 20.8 units, angle 29.6 … 31.2 degrees")
    page.locator("#map0-plot .steering").focus()
    press(page, "ArrowLeft", "ArrowUp", "Enter")
    expect(page.locator("#tile p").first).to_have_text("offset −4.8 … −3.2 units, angle 5.6 … 7.2 degrees")
    assert layout_faults(page) == []
    press(page, "i", "i")  # Here a bound is of the error, and not of a margin.
    expect(page.get_by_role("tooltip")).to_contain_text("no state of the tile has a greater error")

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
        page = visit(app, expected_errors=["ERR_CONNECTION_REFUSED"])
        expect(page.locator(".pill").first).to_contain_text("Certified")
        expect(page.locator("#detector")).to_contain_text("✓ Legal")
        third = page.locator("[aria-label^='Slice of']")
        name = third.get_attribute("aria-label").removeprefix("Slice of ")
        third.select_option("middle")
        expect(page.locator("#maps-controls [type=range]")).to_be_visible()
        page.get_by_label("up", exact=True).select_option(label=name)
        expect(page.locator("#map0-plot .y-name")).to_contain_text(name)
        page.locator("[name=cell0]").fill("wide")
        click(page, "Run")
        expect(page.locator("[name=cell0]")).to_have_value("0.375")
        click(page, "Debug this tile")
        expect(page.locator("#title")).to_contain_text("error at most")
