// The plots. Their data comes from Bokeh's document; this frames them, colours them and lets a person move them.
import { watchMaps } from "./maps.js";
import { steer } from "./steering.js";

const TICK_TYPE = 11;
const LENGTHS = ["line_width", "size", "x_offset", "y_offset"];

export function watchPlots(page, send) {
  const plots = new Map();
  const maps = watchMaps(page, send);
  page.scope.addEventListener("restyle", () => plots.forEach(restyle));

  // `view` is that of a figure which stands in its element.
  function add(view) {
    const figure = view.model;
    const element = page.byId(`${figure.name}-plot`);
    const plot = (element.plot = { figure, view, element, drawing: null });
    plots.set(figure.name, plot);
    for (const model of [figure, ...figure.references()]) model.setv({ syncable: false }, { sync: false });
    if (figure.renderers[0].glyph.type.startsWith("Image")) maps.add(plot);
    else element.addEventListener("dblclick", () => plot.drawing && fit(plot, plot.drawing.frame));
    steer(plot);
    restyle(plot);
  }

  // A map that is `led` goes where another display has moved it.
  function show(name, news, led = false) {
    const plot = plots.get(name);
    const { element, drawing: before } = plot;
    element.hidden = Boolean(news.hidden);
    element.classList.toggle("absent", !news.frame);
    element.querySelector(".placeholder").textContent = news.placeholder ?? "";
    if (!news.frame) return;
    plot.drawing = news;
    news.names.forEach((words, axis) => {
      const caption = element.querySelector(axis ? ".y-name" : ".x-name");
      if (caption.textContent !== words) caption.textContent = words;
    });
    const moved = String(before?.frame) !== String(news.frame);
    if (!plot.choose) moved && fit(plot, news.frame);
    else if (before?.fit !== news.fit || (led && moved)) maps.move(news.frame);
    if (news.ticks && JSON.stringify(before?.ticks) !== JSON.stringify(news.ticks)) relabel(plot, news.ticks);
    if (plot.colour) recolour(plot);
  }

  return { add, show, has: (name) => plots.get(name)?.view.el.isConnected, reportSizes: maps.reportSizes };
}

function fit({ figure }, [left, right, bottom, top]) {
  figure.x_range.setv({ start: left, end: right });
  figure.y_range.setv({ start: bottom, end: top });
}

// A named place has a tick, under its name, which must not pass for TeX. Bokeh never forgets a tick's label,
// so an axis that goes back to plain numbers has each old one overwritten.
function relabel(plot, labels) {
  const axes = [plot.figure.below[0], plot.figure.left[0]];
  const { FixedTicker } = Bokeh.require("models/tickers/fixed_ticker");
  plot.tickers ??= axes.map((axis) => axis.ticker);
  plot.labelled = labels.map((named, k) => Math.max(named.length, plot.labelled?.[k] ?? 0));
  axes.forEach((axis, k) => {
    const named = labels[k].length ? labels[k] : Array.from({ length: plot.labelled[k] }, (_, at) => String(at));
    const ticker = labels[k].length ? new FixedTicker({ ticks: [...named.keys()] }) : plot.tickers[k];
    axis.setv({ ticker, major_label_overrides: new Map(named.map((label, at) => [at, label.replace(/\$\$|\\[([]/g, "")])) });
  });
}

// A figure stands outside the page's zoom, so that its pixels are the screen's. Its type and marks grow instead.
function restyle(plot) {
  if (!plot.element.isConnected) return; // A notebook has cleared its cell.
  const { figure } = plot;
  const style = getComputedStyle(plot.element);
  const zoom = Number(style.getPropertyValue("--zoom"));
  const inks = new Map();
  plot.colour = (ink) => inks.get(ink) ?? inks.set(ink, style.getPropertyValue(`--${ink}`).trim()).get(ink);
  for (const axis of [...figure.below, ...figure.left]) {
    axis.setv({ major_label_text_color: plot.colour("muted"), major_label_text_font_size: `${TICK_TYPE * zoom}px` });
  }
  recolour(plot);
  if (zoom === (plot.zoom ?? 1)) return;
  const by = zoom / (plot.zoom ?? 1);
  const { LinearInterpolator } = Bokeh.require("models/transforms/linear_interpolator");
  const transform = new LinearInterpolator({ x: [-1e3, 1e3], y: [-1e3 * zoom, 1e3 * zoom] });
  plot.zoom = zoom;
  plot.borders ??= [figure.min_border_left, figure.min_border_right];
  figure.setv({ min_border_left: Math.round(plot.borders[0] * zoom), min_border_right: Math.round(plot.borders[1] * zoom) });
  for (const { glyph } of figure.renderers) {
    for (const name of LENGTHS.filter((name) => glyph[name])) {
      glyph[name] = glyph[name].field ? { field: glyph[name].field, transform } : { value: glyph[name].value * by };
    }
    if (glyph.text_font_size) glyph.text_font_size = { value: `${parseFloat(glyph.text_font_size.value) * by}px` };
  }
}

// The factors of a mapper of colours are inks.
function recolour({ figure, colour }) {
  for (const { glyph } of figure.renderers) {
    for (const mapper of [glyph.line_color?.transform, glyph.fill_color?.transform]) {
      if (mapper?.factors) mapper.palette = mapper.factors.map(colour);
    }
  }
}
