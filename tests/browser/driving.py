"""What a person does on the page, and what can be read off it."""

from tests.live_app import PATIENCE_MS, settle

FRAME = """name => {
  const view = document.getElementById(`${name}-plot`).plot.view;
  const [corner, box] = [view.el.getBoundingClientRect(), view.frame.bbox];
  return [corner.left + box.left, corner.top + box.top, box.width, box.height];
}"""
"""Where a figure's frame is in the window."""

RANGES = """name => {
  const figure = Bokeh.documents.map(d => d.get_model_by_name(name)).find(Boolean);
  return [figure.x_range.start, figure.x_range.end, figure.y_range.start, figure.y_range.end];
}"""


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    settle(page)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
    settle(page)


def drag(page, name, x, y):
    """A handle, to a place in its picture's own coordinates."""
    handle = page.get_by_label(name, exact=True)
    target = handle.evaluate(
        "(it, [x, y]) => new DOMPoint(x, y).matrixTransform(it.parentNode.getScreenCTM()).toJSON()", [x, y]
    )
    handle.hover()
    page.mouse.down()
    page.mouse.move(target["x"], target["y"], steps=3)
    page.mouse.up()
    settle(page)


def open_sample(page, title, radius=None):
    click(page, "Samples…")
    if radius:
        page.locator("form", has_text=title).locator("[name=radius]").fill(radius)
    click(page, title)


def saved(page, button, folder):
    with page.expect_download(timeout=PATIENCE_MS) as download:
        button.click()
    download.value.save_as(file := folder / download.value.suggested_filename)
    return file


def underlined(page, within):
    """The words that the glossary has marked in an element."""
    return page.locator(within).evaluate(
        """it => [...CSS.highlights.get("term")].filter(range => it.contains(range.startContainer))
          .map(range => range.startContainer.data.slice(range.startOffset, range.endOffset))"""
    )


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


_CUT_OFF = """() => [...document.querySelectorAll('.pair > *, #activity, #decision, #batch-rows')]
  .filter(it => it.scrollWidth > it.clientWidth + 1).map(it => `${it.textContent} is cut off`)"""


def layout_faults(page):
    """Labels of the graph that overlap, texts that are cut off, and whether the page scrolls."""
    scrolls = page.locator("html").evaluate(
        "it => it.scrollHeight > innerHeight || it.scrollWidth > innerWidth"
    )
    return page.evaluate(_OVERLAPS) + page.evaluate(_CUT_OFF) + ["the page scrolls"] * scrolls


def painted(page, plot, kind, visual):
    """The first value of a visual property, such as line_color, with which a kind of mark is painted."""
    return page.locator(f"#{plot}-plot").evaluate(
        """({ plot: { figure, view } }, [source, visual]) => view.views.find_one(
          figure.renderers.find(it => it.data_source.name === source)).glyph[visual].get(0)""",
        [f"{plot}.{kind}", visual],
    )


def charted(page, plot, layer=0):
    """The data of one of the HoloViews elements of a plot."""
    return page.locator(f"#{plot}-plot").evaluate(
        """(it, layer) => JSON.parse(JSON.stringify(it.plot.figure.renderers[layer].data_source.data,
          (_, value) => ArrayBuffer.isView(value) ? [...value] : value))""",
        layer,
    )
