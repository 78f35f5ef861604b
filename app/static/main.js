// Turns clicks and keys into requests, and the server's news into the page. The server holds all the state.

import { watchActions } from "./actions.js";
import { followAddress } from "./address.js";
import { connect } from "./connection.js";
import { watchHandles } from "./drag.js";
import { report, watchFields } from "./fields.js";
import { morph } from "./morph.js";
import { reportMapSizes } from "./maps.js";
import { complain, showNotice } from "./notices.js";
import { buildPlots, showPlot } from "./plots.js";
import { download, upload } from "./transfers.js";

const byId = (id) => document.getElementById(id);
const dialog = byId("dialog");

const send = connect({
  onOpen() {
    byId("offline").hidden = true;
    reportSize();
    reportMapSizes(send, true);
  },
  onClose() {
    byId("offline").hidden = false;
  },
  async onNews(news) {
    document.body.dataset.page = news.page ?? document.body.dataset.page;
    await buildPlots(document.body.dataset.page, send);
    for (const [id, html] of Object.entries(news.html ?? {})) morph(byId(id), html);
    await Promise.all(Object.entries(news.plots ?? {}).map(([name, data]) => showPlot(name, data)));
    markPresentPage();
    reportMapSizes(send);
    if (news.html?.dialog && !dialog.open) dialog.showModal();
    if (news.html?.dialog === "") dialog.close();
    if ("notice" in news) showNotice(news.notice);
    if (news.download) download(news.download).catch(complain);
    followAddress(news, send);
    if (news.title) document.title = news.title;
    for (const id of ["tree", "conditions", "graph"]) if (news.html?.[id]) reveal(byId(id));
    revealQuestion();
  },
});

const local = {
  browse: () => byId("chooser").click(),
  export: () => whenAtRest(() => send("export")),
  async download(button) {
    await new Promise(whenAtRest); // What was just typed must have arrived.
    download(button?.dataset.what ?? (document.body.dataset.page === "tiler" ? "tiling" : "trace")).catch(complain);
  },
};

// A guide leads the other pages, but belongs to Learn.
function markPresentPage() {
  const present = document.querySelector(".guide") ? "learn" : document.body.dataset.page;
  for (const tab of document.querySelectorAll("nav [data-for]")) tab.ariaCurrent = tab.dataset.for === present;
}

function whenAtRest(resolve) {
  if (!byId("offline").hidden || document.body.dataset.handled === "true") resolve();
  else setTimeout(whenAtRest, 50, resolve);
}

async function takeFiles(files) {
  if (!files.length) return;
  report(dialog.querySelector("form[data-change]"), send);
  try {
    for (const file of files) {
      await upload(file, (share) => showNotice({ text: `Reading ${file.name}: ${Math.round(100 * share)}%` }));
    }
    showNotice(null);
    send("take_files", ...files.map((file) => file.name));
  } catch (error) {
    complain(files.length > 1 ? new Error(`None of these ${files.length} files was opened. ${error.message}`) : error);
  }
}

function reportSize() {
  if (!byId("graph").offsetWidth) return;
  send("resize", byId("graph").offsetWidth, byId("graph").offsetHeight);
  bringIntoView(document.querySelector("#tree .selected"));
}

// Scrolls a newly selected row into view. A list that a person has scrolled is otherwise left alone.
function reveal(region) {
  const selected = region.querySelector(".selected:not(.transformer)");
  if (selected?.dataset.click === region.dataset.revealed) return;
  region.dataset.revealed = selected?.dataset.click;
  requestAnimationFrame(() => bringIntoView(selected));
}

// A lesson's question, and then each reply to it, scrolls into view as it appears.
let lastReply;
function revealQuestion() {
  const question = document.querySelector(".lesson .question");
  const reply = question?.querySelector(".reply").textContent;
  const dragging = document.querySelector(".lesson input:active"); // It must not move from under the pointer.
  if (dragging) return dragging.addEventListener("pointerup", () => setTimeout(revealQuestion), { once: true });
  if (reply !== lastReply) bringIntoView(question);
  lastReply = reply;
}

// Only its own list moves. A narrow page, which scrolls too, stays where it is.
function bringIntoView(row) {
  const { scrollTop } = byId("debug-page");
  row?.scrollIntoView({ block: "nearest", inline: "nearest" });
  byId("debug-page").scrollTop = scrollTop;
}

watchActions(send, local);
watchFields(send);
watchHandles(send);
byId("chooser").addEventListener("change", ({ target }) => {
  takeFiles([...target.files]);
  target.value = "";
});
document.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
document.addEventListener("drop", (event) => {
  if (event.dataTransfer.files.length) event.preventDefault();
  takeFiles([...event.dataTransfer.files]);
});

dialog.addEventListener("close", () => dialog.hasChildNodes() && send("close_dialog"));
new ResizeObserver(reportSize).observe(byId("graph"), { box: "border-box" });
