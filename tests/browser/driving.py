"""What a person does on the page, and what can be read off it."""

from tests.live_app import settle


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    settle(page)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
    settle(page)


def open_sample(page, title, radius=None):
    click(page, "Samples…")
    if radius:
        page.locator("form", has_text=title).locator("[name=radius]").fill(radius)
    click(page, title)


def plotted(page, source):
    """The data that a Bokeh figure is showing."""
    return page.evaluate(
        "name => Bokeh.documents.map(d => d.get_model_by_name(name)).find(Boolean).data", source
    )


_OVERLAPS = """() => {
  const boxes = [...document.querySelectorAll('#graph text')].filter(text => text.textContent.trim())
    .map(text => [text.textContent, text.getBoundingClientRect()]);
  return boxes.flatMap(([a, p], i) => boxes.slice(0, i)
    .filter(([, q]) => Math.min(p.right, q.right) - Math.max(p.left, q.left) > 1
                    && Math.min(p.bottom, q.bottom) - Math.max(p.top, q.top) > 5)
    .map(([b]) => `${a} overlaps ${b}`));
}"""


def layout_faults(page):
    """Labels of the graph that overlap, and whether the page scrolls."""
    scrolls = page.locator("html").evaluate(
        "it => it.scrollHeight > innerHeight || it.scrollWidth > innerWidth"
    )
    return page.evaluate(_OVERLAPS) + ["the page scrolls"] * scrolls
