// The report of a trace. Each sub-problem that was kept has a sheet: the page's parts, and its answers to clicks.

import { watchActions } from "./actions.js";
import { buildPlots, byId, page, show, unpack } from "./report.js";

const INVITATION = /(^|(?<=\.) )(Click|Press|Select) [^.]*\.$/;
const { shared, sheets, steps, graphSize } = await unpack();
const nodes = Object.keys(sheets).map(Number);
const inTree = nodes.toSorted((a, b) => compareRoutes(sheets[a].route, sheets[b].route));
let node, unfolded, opened, layer;

function compareRoutes(a, b) {
  const fork = a.findIndex((branch, depth) => branch !== b[depth]);
  return (a[fork] ?? -1) - (b[fork] ?? -1) || a.length - b.length;
}

function answerable(request) {
  const [name, argument] = JSON.parse(request);
  return name === "toggle_block" || (name === "select_node" ? argument in sheets : request in sheets[node].answers);
}

// Whatever would need the server is taken out, or left as plain text.
function adapt(markup) {
  for (const field of markup.querySelectorAll("[data-change], [data-submit], [data-local]")) {
    (field.closest("label") ?? field).remove();
  }
  for (const element of markup.querySelectorAll("[data-click]")) {
    if (answerable(element.dataset.click)) continue;
    if (element.matches("button")) element.remove();
    else if (element.dataset.click.startsWith('["select_node"')) element.classList.add("left-out");
    if (element.matches(".left-out")) element.title = `${element.title}. It is left out of this report.`;
    if (element.matches(".ranking tr")) element.removeAttribute("title");
    for (const name of ["data-click", "role", "tabindex"]) element.removeAttribute(name);
  }
  for (const cell of markup.querySelectorAll(".ranking td > .muted")) if (cell.textContent === "…") cell.textContent = "–";
  for (const { lastChild: words } of markup.querySelectorAll("p")) {
    if (words instanceof Text) words.data = words.data.replace(INVITATION, "");
  }
  for (const row of markup.querySelectorAll(".buttons:empty")) row.remove();
}

// The graph was laid out for one size, and is scaled to the room that there is.
function fitGraph() {
  const [room, graph] = [byId("graph"), byId("graph").querySelector("svg")];
  const [width, height] = [graph.getAttribute("width"), graph.getAttribute("height")];
  const scale = Math.min(room.offsetWidth / graphSize[0], room.offsetHeight / graphSize[1]);
  graph.setAttribute("viewBox", `0 0 ${width} ${height}`);
  Object.assign(graph.style, { width: `${Math.floor(scale * width)}px`, height: `${Math.floor(scale * height)}px` });
}

function select(chosen) {
  if (!(chosen in sheets)) return;
  [node, unfolded, opened] = [chosen, null, false];
  const sheet = sheets[node];
  for (const parts of [shared, sheet, sheet.timeline]) show(parts, adapt);
  sheet.first.forEach(answer);
  fitGraph();
  for (const way of ["back", "step"]) byId(way).disabled = sheet[way] === null;
  byId("position").textContent = sheet.position;
  for (const jump of byId("landmarks").querySelectorAll("button")) jump.ariaCurrent = JSON.parse(jump.dataset.click)[1] === node;
  document.querySelector("#tree .selected")?.scrollIntoView({ block: "nearest" });
}

function answer(request) {
  const [name, argument] = JSON.parse(request);
  if (name === "select_node") return select(argument);
  if (name === "toggle_block") return toggleBlocks(request);
  if (name === "unfold") unfolded = unfolded === request ? null : request;
  const folding = name === "unfold" && !unfolded;
  show(folding ? { html: { waterfall: sheets[node].html.waterfall } } : sheets[node].answers[request], adapt);
  if (name !== "select_layer") return;
  layer = request;
  markLayer();
}

function markLayer() {
  for (const it of byId("graph").querySelectorAll(".abstraction")) it.classList.toggle("selected", it.dataset.click === layer);
  const at = JSON.parse(layer)[1];
  for (const it of byId("graph").querySelectorAll(".transformer.block")) {
    it.classList.toggle("selected", JSON.parse(it.dataset.click)[1] < at && at < Number(it.dataset.stop));
  }
}

// A report has the graph with all its blocks folded, and with all open.
function toggleBlocks(request) {
  opened = !opened;
  show(opened ? sheets[node].answers['["toggle_block"]'] : { html: { graph: sheets[node].html.graph } }, adapt);
  fitGraph();
  markLayer();
  const block = byId("graph").querySelector(`[data-click='${request}']`);
  block.focus({ preventScroll: true });
  block.querySelector(".name").scrollIntoView({ block: "nearest", inline: "nearest" });
}

function nextLayer(by) {
  const layers = [...byId("graph").querySelectorAll(".abstraction[data-click]")];
  const next = layers[layers.findIndex((layer) => layer.matches(".selected")) + by];
  if (next) answer(next.dataset.click);
}

const [back, step] = ["back", "step"].map((way) => () => select(sheets[node][way]));
await buildPlots(() => {});
select(steps[0]);
byId("back").addEventListener("click", back);
byId("step").addEventListener("click", step);
new ResizeObserver(fitGraph).observe(byId("graph"), { box: "border-box" });
const moves = {
  back,
  step,
  next_node: (by) => select(inTree[inTree.indexOf(node) + by]),
  scrub: (to) => select(steps.at(to === "end" ? -1 : 0)),
  next_layer: nextLayer,
};
watchActions(page, (name, ...given) => (name in moves ? moves[name](...given) : answer(JSON.stringify([name, ...given]))));
document.body.dataset.busy = false;
