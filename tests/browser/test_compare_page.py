from playwright.sync_api import expect

from tests.browser.driving import charted, click, layout_faults, press


def test_surgeon_takes_one_fix_where_gradient_takes_four(page):
    click(page, "Compare")
    expect(page.get_by_role("button", name="Save")).to_be_hidden()
    for strategy in ("surgeon", "gradient"):
        expect(page.get_by_role("checkbox", name=strategy)).to_be_checked()
    click(page, "Run")
    expect(page.locator("#compare-results .name")).to_contain_text(["surgeon", "gradient"])
    expect(page.locator("#compare-results .result")).to_have_text(["✓ Verified"] * 2)
    expect(page.locator("#compare-results .fixes")).to_have_text(["1", "4"])
    lines = charted(page, "by-fixes", 1)
    assert [
        (xs[-1], round(ys[0], 6), ys[-1] > 0) for xs, ys in zip(lines["xs"], lines["ys"], strict=True)
    ] == [
        (1, -1.9375, True),
        (4, -1.9375, True),
    ]
    assert [page.locator(f"#compare-tree{run} .part").count() for run in (0, 1)] == [3, 9]
    expect(page.locator(".choice")).to_contain_text(["Split x₁,₀ at 0", "Bisect x"])
    expect(page.locator(".choice .ranking .chosen")).to_have_count(2)
    assert layout_faults(page) == []

    press(page, "ArrowRight")
    click(page, "Debug")
    expect(page.locator(".pill").first).to_have_text("Not proved yet")
    click(page, "Compare")
    click(page, "Debug B here")
    expect(page.locator(".pill").first).to_have_text("✓ Verified")
    expect(page.locator("#tree .selected")).to_contain_text("root")
    expect(page.locator("#decision")).to_contain_text("made by gradient")
