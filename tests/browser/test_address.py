from playwright.sync_api import expect

from tests.browser.driving import click, open_sample
from tests.live_app import settle


def test_the_url_brings_a_new_tab_to_the_same_place(app, visit):
    page = visit(app)
    open_sample(page, "Spiral classifier")
    click(page, "Step")
    page.locator(".abstraction[aria-label=a3]").click()
    settle(page)
    assert "sample=classifier" in page.url

    other = visit(app)
    other.goto("about:blank")
    other.goto(page.url)
    expect(other.locator("#title")).to_contain_text("Spiral classifier")
    for part in ("#graph-heading", "#projection-heading", "#tree .selected", "#waterfall"):
        expect(other.locator(part)).to_have_text(page.locator(part).text_content())
    settle(other)
    assert other.url == page.url

    other.goto(f"{app.url}#page=tiler&scene=road&output=1&state=10_-20")
    other.wait_for_url("**/#page=tiler&scene=road&output=1&state=10.0_-20.0")
    expect(other.locator("#tiler-page")).to_be_visible()
