from tests.browser.firefox import firefox

COLOURS = """(() => {{
  const {{ canvas, ctx }} = document.getElementById("{}-plot").plot.view.export("png", false);
  return new Set(new Uint32Array(ctx.getImageData(0, 0, canvas.width, canvas.height).data.buffer)).size;
}})()"""
"""How many a plot has been painted with."""


def test_one_pass_through_each_page(app, tmp_path):
    with firefox(tmp_path) as page:
        page.goto(app.url)
        assert "a₂ is the critical abstraction" in page.text("#why")
        assert page.evaluate(COLOURS.format("projection")) > 50
        page.press("ArrowRight")
        assert page.text(".pill") == "✓ Verified"

        page.click("nav [data-for=compare]")
        page.click(".compare-form [aria-label=Run]")
        assert "after 1 fix, against 4" in page.text("#compare-summary")
        assert page.evaluate(COLOURS.format("by-fixes")) > 50

        page.click("nav [data-for=tiler]")
        page.click("#map1-figure")
        assert "Selected tile" in page.text("#tile")
        assert page.evaluate(COLOURS.format("map0")) > 150

        page.click("nav [data-for=learn]")
        page.click("#learn [data-click*=start_lesson]")
        assert "lesson=" in page.evaluate("location.hash") and page.text(".guide.lesson h2")
        assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")
        assert page.errors == []
        assert [url for url in page.requests if not url.startswith((app.url, "data:", "blob:"))] == []
