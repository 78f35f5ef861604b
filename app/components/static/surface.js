// The script of the Panel component. Clicks and keys become its messages, and its parameters become the page.
import { watchActions } from "./actions.js";
import { comeBack, followAddress, greeting } from "./address.js";
import { watchHandles } from "./drag.js";
import { watchFields } from "./fields.js";
import { morph } from "./morph.js";
import { pageOf } from "./page.js";
import { watchPlots } from "./plots.js";
import { watchSelection } from "./revealing.js";
import { transfers } from "./transfers.js";

const [PAINT_WAIT_MS, HELLO_RETRY_MS, LEAST_WIDTH] = [500, 2000, 1240];
const SAVED = { tiler: "tiling", evaluate: "evaluation" };
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export function render({ model, view, el }, watchDisplay) {
  const { parts, frame } = model.esm_constants;
  const page = pageOf(frame ? embed(el, model.esm_constants, watchDisplay) : document.body);
  const { body, scope, byId, notify, complain } = page;
  const [dialog, offline] = [byId("dialog"), byId("offline")];
  const lostWords = offline.textContent;
  const shown = new Map();
  let [sent, answered, greeted, turn] = [0, false, false, Promise.resolve()];
  const inTurn = (work) => (turn = turn.then(work).catch(reportError));

  function send(...action) {
    if (!greeted) return;
    sent += 1;
    Object.assign(body.dataset, { handled: false, busy: true });
    model.send_msg(action);
  }

  const plots = watchPlots(page, send);
  const { upload, download } = transfers(model);
  const reveal = watchSelection(page);
  const report = watchFields(page, send);
  watchHandles(page, send);
  watchActions(page, send, {
    browse: () => byId("chooser").click(),
    export: () => atRest().then(() => send("export")),
    async download(button) {
      await atRest(); // What was just typed must have arrived.
      download(button?.dataset.what ?? SAVED[body.dataset.page] ?? "trace").catch(complain);
    },
  });

  async function atRest() {
    while (offline.hidden && body.dataset.handled !== "true") await pause(50);
  }

  async function show() {
    if (!model.status.serial) return;
    body.dataset.page = model.status.page;
    await mountPlots();
    const { status } = model;
    const first = !greeted;
    [greeted, offline.hidden, body.dataset.page] = [true, true, status.page];
    const held = scope.activeElement;
    const changed = Object.keys(parts).filter((id) => (shown.get(id) ?? "") !== model.data[parts[id]]);
    for (const id of changed) morph(byId(id), shown.set(id, model.data[parts[id]]).get(id));
    for (const [name, framing] of Object.entries(status.plots)) if (plots.has(name)) plots.show(name, framing, !status.focused);
    if (changed.includes("dialog")) shown.get("dialog") ? dialog.open || dialog.showModal() : dialog.close();
    if (frame && held && !scope.activeElement) body.focus({ preventScroll: true }); // The keys stay with the view.
    const present = body.querySelector(".guide") ? "learn" : status.page; // A guide leads other pages, but belongs to Learn.
    for (const tab of body.querySelectorAll("nav [data-for]")) tab.ariaCurrent = tab.dataset.for === present;
    if (first) reportSize();
    if (status.page === "tiler") plots.reportSizes();
    if (!frame) followAddress(status, status.handled >= sent, send);
    reveal(changed);
    Object.assign(body.dataset, { handled: !status.ordered && status.handled >= sent, busy: status.busy || status.handled < sent });
  }

  function acknowledge() {
    // A hidden page never paints, so the wait has an end.
    Promise.race([new Promise(requestAnimationFrame), pause(PAINT_WAIT_MS)]).then(() => greeted && model.send_msg(["painted"]));
  }

  // Each child stands in the element of its plot. The status names them in the same order.
  async function mountPlots() {
    const names = Object.keys(model.status.plots);
    if (names.every(plots.has)) return;
    while (model.figures.length < names.length || !model.get_child("figures").every(Boolean)) await pause(10);
    const fresh = names.filter((name) => !plots.has(name));
    for (const name of fresh) byId(`${name}-figure`).replaceChildren(model.get_child("figures")[names.indexOf(name)]);
    view.render_children();
    for (const name of fresh) plots.add(view.get_child_view(model.figures[names.indexOf(name)]).element_views[0]);
  }

  function reportSize() {
    const graph = byId("graph");
    if (graph?.offsetWidth) send("resize", graph.offsetWidth, graph.offsetHeight);
  }

  async function takeFiles(files) {
    if (!files.length) return;
    report(dialog.querySelector("form[data-change]"));
    try {
      for (const file of files) await upload(file, (share) => notify({ text: `Reading ${file.name}: ${Math.round(100 * share)}%` }));
      notify(null);
      send("take_files", ...files.map((file) => file.name));
    } catch (error) {
      complain(files.length > 1 ? new Error(`None of these ${files.length} files was opened. ${error.message}`) : error);
    }
  }
  // One drop is sent after another.
  let drops = Promise.resolve();
  const take = ([...files]) => (drops = drops.then(() => takeFiles(files)));

  byId("chooser").addEventListener("change", ({ target }) => {
    take(target.files);
    target.value = "";
  });
  scope.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
  scope.addEventListener("drop", (event) => {
    if (event.dataTransfer.files.length) event.preventDefault();
    take(event.dataTransfer.files);
  });
  dialog.addEventListener("close", () => dialog.hasChildNodes() && send("close_dialog"));
  if (byId("graph")) new ResizeObserver(reportSize).observe(byId("graph"), { box: "border-box" });

  const hello = ["hello", ...(frame ? [String(Math.random()), false] : greeting())];
  model.on("status", () => {
    answered = true;
    inTurn(show).then(acknowledge); // Also after a fault, or nothing more would come.
  });
  model.on("msg:custom", (message) => {
    if ("notice" in message) inTurn(() => notify(message.notice));
    if (message.download) download(message.download).catch(complain);
    answered ||= Boolean(message.ended);
    if (message.ended || message.refusal) end(message.ended ?? message.refusal);
  });
  view.model.document.on_event("connection_lost", () => {
    answered = true;
    end(frame ? "The connection to zonoscope is lost." : lostWords);
    if (!frame) comeBack();
  });
  function end(words) {
    greeted = false;
    Object.assign(offline, { hidden: false, textContent: words });
  }
  // A notebook's connection may not be open yet, and a classroom may have no room yet.
  (async () => {
    for (; !answered; await pause(HELLO_RETRY_MS)) model.send_msg(hello);
  })();
}

// In a notebook or a dashboard the page has a shadow root, with an html and a body of its own for its style sheets.
function embed(el, { frame, styles }, watchDisplay) {
  const [host, style, html, body] = ["div", "style", "html", "body"].map((name) => document.createElement(name));
  el.style.height = host.style.height = "100%";
  style.textContent = styles;
  Object.assign(body, { innerHTML: frame, tabIndex: -1 });
  Object.assign(body.dataset, { busy: true, page: "debug" });
  html.append(body);
  el.append(host);
  host.attachShadow({ mode: "open" }).append(style, html);
  const whole = !body.querySelector(".alone");
  watchDisplay(html, () => (whole && host.offsetWidth ? Math.min(Math.floor((32 * host.offsetWidth) / LEAST_WIDTH) / 32, 1) : 1));
  // Jupyter has its own use for most keys, and looks for this mark outside all shadow roots.
  let outermost = host;
  while (outermost.getRootNode().host) outermost = outermost.getRootNode().host;
  body.addEventListener("focusin", () => (outermost.dataset.lmSuppressShortcuts = "true"));
  body.addEventListener("focusout", () => delete outermost.dataset.lmSuppressShortcuts);
  for (const kind of ["keydown", "mousedown"]) host.addEventListener(kind, (event) => event.stopPropagation());
  return body;
}
