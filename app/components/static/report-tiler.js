// The report of a Tiler result. Each output has a sheet: its maps, and a card and a box for each tile that was kept.

import { watchActions } from "./actions.js";
import { buildPlots, byId, page, show, unpack } from "./report.js";

const SMALL_PIXELS = 9;
const { shared, sheets } = await unpack();
let sheet, chosen, shown;
let fit = 0;

// The worst tile at a point of a map, or else the nearest that was kept.
function tileAt(map, x, y) {
  const [left, right, bottom, top] = sheet.plots[map].frame;
  let [nearest, least] = [null, Infinity];
  for (const tile of sheet.worstFirst[map]) {
    const [x0, y0, x1, y1] = sheet.boxes[tile];
    const away = Math.hypot(Math.max(x0 - x, 0, x - x1) / (right - left), Math.max(y0 - y, 0, y - y1) / (top - bottom));
    if (away < least) [nearest, least] = [tile, away];
  }
  return nearest;
}

// A map with a tile outlined, light on dark, or ringed if it is too small for that.
function marked(map, tile) {
  const plot = { ...sheet.plots[map], fit };
  if (tile === null) return plot;
  const [x0, y0, x1, y1] = sheet.boxes[tile];
  const { x_scale: across, y_scale: up } = byId(`${map}-plot`).plot.view.frame;
  const small = Math.max(across.compute(x1) - across.compute(x0), up.compute(y0) - up.compute(y1)) < SMALL_PIXELS;
  const twice = (value) => [value, value];
  const color = ["shadow", "highlight"];
  const [kind, marks] = small
    ? ["dots", { x: twice((x0 + x1) / 2), y: twice((y0 + y1) / 2), marker: twice("circle"), size: [21, 18.5], color, fill: [0, 0], edge: [1, 1] }]
    : ["lines", { xs: twice([x0, x1, x1, x0, x0]), ys: twice([y0, y0, y1, y1, y0]), color, width: [3.5, 1.5], dash: twice([]) }];
  const columns = Object.entries(plot.sources[kind]).map(([name, values]) => [name, [...marks[name], ...values]]);
  return { ...plot, sources: { ...plot.sources, [kind]: Object.fromEntries(columns) } };
}

function showTile(tile) {
  shown = tile;
  const title = tile === sheet.worst ? "The worst tile" : tile === chosen ? "Selected tile" : "Tile";
  const card = tile === null ? "<p>No tile has been computed.</p>" : `<header class="heading"><h2>${title}</h2></header>${sheet.cards[tile]}`;
  const plots = Object.keys(sheet.worstFirst).map((map) => [map, marked(map, tile)]);
  return show({ html: { tile: card }, plots: Object.fromEntries(plots) });
}

async function answer(name, ...given) {
  if (name === "choose_output") {
    sheet = sheets[given[0]];
    chosen = sheet.worst;
    await show({ html: sheet.html, plots: Object.fromEntries(Object.entries(sheet.plots).map(([map, plot]) => [map, { ...plot, fit }])) });
  } else if (name === "click_map") chosen = tileAt(...given);
  else if (name === "jump_to_worst") chosen = sheet.worst;
  if (["show_whole_map", "jump_to_worst"].includes(name)) fit += 1;
  if (sheet && name !== "resize_maps") await showTile(name === "move_map" ? shown : chosen);
  if (name === "move_map") document.body.dataset.busy = false;
}

function follow(map) {
  const element = byId(`${map}-plot`);
  element.addEventListener("pointerleave", () => showTile(chosen));
  element.addEventListener("pointermove", ({ clientX, clientY, buttons }) => {
    const { el, frame } = element.plot.view;
    const corner = el.getBoundingClientRect();
    const [x, y] = [clientX - corner.left, clientY - corner.top];
    const pointing = frame.bbox.contains(x, y) && !element.querySelector(".saving:hover");
    const tile = pointing ? tileAt(map, frame.x_scale.invert(x), frame.y_scale.invert(y)) : chosen;
    if (tile !== shown && !buttons) showTile(tile);
  });
}

await show(shared);
await buildPlots(answer);
await answer("choose_output", 0);
Object.keys(sheet.worstFirst).forEach(follow);
watchActions(page, answer);
document.body.dataset.busy = false;
