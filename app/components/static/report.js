// What both kinds of exported report share: their data, and showing parts of a page without a server.
import { morph } from "./morph.js";
import { pageOf } from "./page.js";
import { watchPlots } from "./plots.js";

export const page = pageOf(document.body);
export const { byId } = page;
let plots;

export async function unpack() {
  const bytes = Uint8Array.from(atob(byId("data").textContent), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

export async function buildPlots(send) {
  Bokeh.set_log_level("warn");
  plots = watchPlots(page, send);
  for (const item of JSON.parse(document.body.dataset.figures)) plots.add(...(await Bokeh.embed.embed_item(item)));
}

// `adapt` may change the markup before it is shown.
export async function show({ html = {}, plots: drawings = {} }, adapt = () => {}) {
  for (const [id, markup] of Object.entries(html)) {
    const template = document.createElement("template");
    template.innerHTML = markup;
    adapt(template.content);
    morph(byId(id), template.innerHTML);
  }
  await Promise.all(Object.entries(drawings).map(([name, drawing]) => fill(name, drawing)));
}

async function fill(name, drawing) {
  const { figure, drawing: before } = byId(`${name}-plot`).plot;
  const source = (kind) => figure.document.get_model_by_name(`${name}.${kind}`);
  if (drawing.image && before?.image !== drawing.image) source("image").data = await raster(drawing);
  for (const [kind, data] of Object.entries(drawing.sources ?? {})) source(kind).data = data;
  plots.show(name, drawing);
}

async function raster({ image: url, frame: [left, right, bottom, top] }) {
  const image = Object.assign(new Image(), { src: url });
  await image.decode();
  const { width, height } = image;
  const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  context.scale(1, -1); // Bokeh's images start at the bottom.
  context.drawImage(image, 0, -height);
  const { Uint32NDArray } = Bokeh.require("core/util/ndarray");
  const pixels = new Uint32NDArray(context.getImageData(0, 0, width, height).data.buffer, [height, width]);
  return { image: [pixels], x: [left], y: [bottom], dw: [right - left], dh: [top - bottom] };
}
