// Underlines the glossary's terms, once in each card, and explains the one that is pointed at, tapped or stepped to.
// The marks are highlights and no elements, so they change no markup, add no tab stop and take no click.

const PARTS = "section, .card, .bar, dialog, footer, main";
// Controls, data, and names that a user gave.
const UNMARKED = `button, a, label, select, textarea, svg, code, kbd, td, noscript, [data-click], [translate=no],
  .label, .x-name, .y-name, #compare-page .legend, .fault, .figure, #title, #activity, #offer, #help`;
const HOVER_MS = 250;
const GAP = 6;

// Returns the actions that a key or a button can name.
export function watchGlossary({ body, scope: root, byId }) {
  const tip = byId("term-tip");
  const entries = [...body.querySelectorAll("#terms [data-words]")];
  const [underlined, explained] = ["term", "explained"].map((name) => {
    const highlight = CSS.highlights?.get(name) ?? (window.Highlight ? new Highlight() : new Set());
    CSS.highlights?.set(name, highlight);
    return highlight;
  });
  const marks = new Map(); // For each part, its {range, entry}s.
  let page, pattern, entryOf, shown, timer;

  // A word that is joined to more by _ . / or - belongs to a name, such as a file's.
  function learnWords() {
    page = body.dataset.page;
    const here = entries.filter((entry) => entry.dataset.pages.split(" ").includes(page));
    entryOf = new Map(here.flatMap((entry) => JSON.parse(entry.dataset.words).map((word) => [word.toLowerCase(), entry])));
    const words = [...entryOf.keys()].sort((a, b) => b.length - a.length).join("|");
    pattern = new RegExp(String.raw`(?<![\wÀ-ž]|\w[./\\-])(${words})s?(?![\wÀ-ž]|[./\\-]\w)`, "gi");
  }

  function mark(part) {
    for (const { range } of marks.get(part) ?? []) underlined.delete(range);
    marks.delete(part);
    if (!part.isConnected || part.closest(UNMARKED)) return;
    const found = new Map();
    const problem = body.querySelector("#title b")?.textContent;
    const walker = document.createTreeWalker(part, NodeFilter.SHOW_TEXT | NodeFilter.SHOW_ELEMENT, (node) => {
      if (node instanceof Text) return NodeFilter.FILTER_ACCEPT;
      const name = node.title && node.textContent.includes(node.title); // A name that may be cut short is its own title.
      return name || node.matches(`${UNMARKED}, ${PARTS}`) ? NodeFilter.FILTER_REJECT : NodeFilter.FILTER_SKIP;
    });
    for (let node; (node = walker.nextNode()); ) {
      const text = problem ? node.data.replaceAll(problem, " ".repeat(problem.length)) : node.data;
      for (const { 0: whole, 1: word, index } of text.matchAll(pattern)) {
        const entry = entryOf.get(word.toLowerCase());
        if (found.has(entry)) continue;
        const range = new StaticRange({ startContainer: node, startOffset: index, endContainer: node, endOffset: index + whole.length });
        found.set(entry, { range, entry });
        underlined.add(range);
      }
    }
    if (found.size) marks.set(part, [...found.values()]);
  }

  function follow(changes) {
    const parts = new Set([...marks.keys()].filter((part) => !part.isConnected));
    const addAll = (root) => root.querySelectorAll?.(PARTS).forEach((part) => parts.add(part));
    if (page !== body.dataset.page) {
      learnWords();
      addAll(body);
    }
    for (const { target, addedNodes } of changes) {
      const element = target instanceof Text ? target.parentElement : target;
      if (!element || element instanceof SVGElement) continue;
      parts.add(element.closest(PARTS));
      if (addedNodes.length) addAll(element);
    }
    parts.delete(null);
    parts.forEach(mark);
    // An explanation outlasts a redraw of its card, if its word is still there.
    const same = ({ range, entry }) => entry === shown.entry && range.startContainer === shown.range.startContainer;
    if (shown && !underlined.has(shown.range)) explain([...marks.values()].flat().find(same));
  }

  function boxes({ range }) {
    const live = new Range();
    live.setStart(range.startContainer, range.startOffset);
    live.setEnd(range.endContainer, range.endOffset);
    return [...live.getClientRects()];
  }

  function markAt({ target, clientX: x, clientY: y }) {
    const pointed = (box) => box.left <= x && x <= box.right && box.top <= y && y <= box.bottom + 2;
    return marks.get(target.closest?.(PARTS))?.find((it) => it.range.startContainer.parentNode === target && boxes(it).some(pointed));
  }

  function explain(chosen) {
    clearTimeout(timer);
    if (!shown && !chosen) return;
    shown = chosen;
    explained.clear();
    tip.hidePopover();
    const [box] = chosen ? boxes(chosen) : [];
    if (!box) return;
    explained.add(chosen.range);
    const [name, meaning] = [...chosen.entry.children].map((part) => part.textContent);
    tip.showPopover();
    tip.replaceChildren(Object.assign(document.createElement("b"), { textContent: name }), meaning);
    tip.style.left = tip.style.top = 0;
    const { width, height } = tip.getBoundingClientRect();
    const top = box.bottom + height + 2 * GAP < innerHeight ? box.bottom + GAP : box.top - height - GAP;
    const left = Math.max(GAP, Math.min(box.left, innerWidth - width - GAP));
    const zoom = Math.round((100 * width) / tip.offsetWidth) / 100;
    Object.assign(tip.style, { left: `${left / zoom}px`, top: `${top / zoom}px` });
  }

  // Goes through the terms in reading order, from the card that has the focus.
  function stepTerm(by) {
    const scope = body.querySelector("dialog[open]") ?? body;
    const holder = (it) => it.range.startContainer.parentElement;
    const follows = (a, b) => a.compareDocumentPosition(b) & Node.DOCUMENT_POSITION_FOLLOWING;
    const listed = [...marks.values()].flat().filter((it) => scope.contains(holder(it)) && boxes(it).length);
    listed.sort(({ range: a }, { range: b }) =>
      a.startContainer === b.startContainer ? a.startOffset - b.startOffset : follows(a.startContainer, b.startContainer) ? -1 : 1,
    );
    if (!listed.length) return;
    const start = root.activeElement?.closest(PARTS) ?? scope.querySelector(".guide") ?? scope;
    const first = Math.max(listed.findIndex((it) => follows(start, it.range.startContainer)), 0);
    const next = listed.at((shown ? listed.indexOf(shown) + by : first + Math.min(by, 0)) % listed.length);
    holder(next).scrollIntoView({ block: "nearest", inline: "nearest" });
    explain(next);
  }

  function showHelp() {
    const search = byId("term-search");
    search.value = "";
    search.dispatchEvent(new Event("input"));
    byId("help").showModal();
  }

  byId("term-search").addEventListener("input", ({ target }) => {
    const sought = target.value.toLowerCase().split(/\s+/);
    for (const entry of entries) {
      const text = `${entry.dataset.words} ${entry.firstChild.textContent} ${entry.lastChild.textContent}`.toLowerCase();
      entry.hidden = !sought.every((word) => text.includes(word));
    }
    byId("terms").scrollTop = 0;
  });

  root.addEventListener("pointermove", (event) => {
    const pointed = event.buttons ? undefined : markAt(event);
    if (pointed && pointed === shown) return;
    explain(null);
    if (!pointed || event.target.closest("[title]")) return; // There the browser shows a tooltip of its own.
    timer = setTimeout(() => underlined.has(pointed.range) && explain(pointed), HOVER_MS);
  });
  root.addEventListener("click", (event) => explain(markAt(event)));
  root.addEventListener("wheel", () => explain(null), { passive: true });
  // Escape puts an explanation away, and then neither stops a run nor closes a dialog.
  root.addEventListener(
    "keydown",
    (event) => {
      if (!shown || ["i", "I", "Shift"].includes(event.key)) return;
      explain(null);
      if (event.key !== "Escape") return;
      event.preventDefault();
      event.stopPropagation();
    },
    { capture: true },
  );

  new MutationObserver(follow).observe(body, { subtree: true, childList: true, characterData: true, attributeFilter: ["data-page"] });
  follow([]);
  return { help: showHelp, next_term: () => stepTerm(1), previous_term: () => stepTerm(-1) };
}
