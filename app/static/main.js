// Turns clicks and keys into requests, and the server's news into the page. The server holds all the state.

import { connect } from "./connection.js";
import { shortcut } from "./keys.js";
import { morph } from "./morph.js";
import { buildPlots, repaintPlots, showPlot } from "./plots.js";

const NOTICE_MS = 7000;
const byId = (id) => document.getElementById(id);
const dialog = byId("dialog");
let noticeTimer;

await buildPlots(JSON.parse(document.body.dataset.figures));

const send = connect({
  onOpen() {
    byId("offline").hidden = true;
    reportSize();
  },
  onClose() {
    byId("offline").hidden = false;
  },
  onNews(news) {
    for (const [id, html] of Object.entries(news.html ?? {})) morph(byId(id), html);
    for (const [name, data] of Object.entries(news.plots ?? {})) showPlot(name, data);
    if (news.html?.dialog && !dialog.open) dialog.showModal();
    if (news.html?.dialog === "") dialog.close();
    if ("notice" in news) showNotice(news.notice);
    if (news.title) document.title = news.title;
    for (const id of ["tree", "conditions", "graph"]) if (news.html?.[id]) reveal(byId(id));
  },
});

const local = {
  help: () => byId("help").showModal(),
  close: () => document.querySelector("dialog[open]").close(),
  theme() {
    const root = document.documentElement;
    root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark";
    localStorage.setItem("zonoscope-theme", root.dataset.theme);
    repaintPlots();
  },
};

function reportSize() {
  send("resize", byId("graph").offsetWidth, byId("graph").offsetHeight);
}

// Scrolls a newly selected row into view. A list that a person has scrolled is otherwise left alone.
function reveal(region) {
  const selected = region.querySelector(".selected:not(.transformer)");
  if (selected?.dataset.click === region.dataset.revealed) return;
  region.dataset.revealed = selected?.dataset.click;
  requestAnimationFrame(() => selected?.scrollIntoView({ block: "nearest", inline: "nearest" }));
}

// An error stays until it is dismissed. An open dialog covers the page, so the notice moves into the top layer.
function showNotice(notice) {
  const element = byId("notice");
  clearTimeout(noticeTimer);
  element.hidePopover();
  if (!notice) return;
  element.textContent = notice.text;
  element.className = notice.error ? "error" : "";
  element.showPopover();
  if (!notice.error) noticeTimer = setTimeout(() => element.hidePopover(), NOTICE_MS);
}

document.addEventListener("click", (event) => {
  if (event.target.matches("dialog") && outside(event)) event.target.close();
  const target = event.target.closest("[data-click], [data-local]");
  if (!target) return;
  if (target.dataset.local) return local[target.dataset.local](target);
  const request = JSON.parse(target.dataset.click);
  if ("point" in target.dataset) {
    const box = target.getBoundingClientRect();
    request.push((event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height);
  }
  send(...request);
});

function outside({ target, clientX, clientY }) {
  const box = target.getBoundingClientRect();
  return clientX < box.left || clientX > box.right || clientY < box.top || clientY > box.bottom;
}

// A slider reports as it moves, and any other field when it is done. Then the keys go back to the page.
for (const kind of ["input", "change"]) {
  document.addEventListener(kind, ({ target }) => {
    if (!target.dataset.change || (kind === "input") !== (target.type === "range")) return;
    send(...JSON.parse(target.dataset.change), target.value);
    if (target.matches("select:not(dialog *)") && pointed) target.blur();
  });
}

let pointed = false;
document.addEventListener("pointerdown", () => (pointed = true));

document.addEventListener("submit", (event) => {
  event.preventDefault();
  send(...JSON.parse(event.target.dataset.submit), Object.fromEntries(new FormData(event.target)));
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Tab") pointed = false;
  if (["Enter", " "].includes(event.key) && event.target.matches("[role=button]")) {
    event.preventDefault();
    return event.target.dispatchEvent(new MouseEvent("click", { bubbles: true }));
  }
  const meaning = shortcut(event);
  if (!meaning) return;
  if (event.key !== "Escape") event.preventDefault();
  if (typeof meaning === "string") local[meaning]();
  else send(...meaning);
});

dialog.addEventListener("close", () => dialog.hasChildNodes() && send("close_dialog"));
new ResizeObserver(reportSize).observe(byId("graph"), { box: "border-box" });
