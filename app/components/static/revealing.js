// Scrolls what has just been selected, asked or answered into view. A list that a person has scrolled is otherwise left alone.
export function watchSelection({ body, byId }) {
  let lastReply;

  // Only its own list moves. A narrow page, which scrolls too, and a notebook stay where they are.
  function bringIntoView(row) {
    const list = row?.closest(".scroll, #graph, .guide");
    if (!list) return;
    const outer = [];
    for (let it = list.parentElement; it; it = it.parentElement ?? it.getRootNode().host) outer.push([it, it.scrollTop]);
    row.scrollIntoView({ block: "nearest", inline: "nearest" });
    for (const [it, top] of outer) if (it.scrollTop !== top) it.scrollTop = top;
  }

  function reveal(region) {
    const selected = region.querySelector(".selected:not(.transformer)");
    if (selected?.dataset.click === region.dataset.revealed) return;
    region.dataset.revealed = selected?.dataset.click;
    requestAnimationFrame(() => bringIntoView(selected));
  }

  function revealQuestion() {
    const question = body.querySelector(".lesson .question");
    const reply = question?.querySelector(".reply").textContent;
    const dragging = body.querySelector(".lesson input:active"); // It must not move from under the pointer.
    if (dragging) return dragging.addEventListener("pointerup", () => setTimeout(revealQuestion), { once: true });
    if (reply !== lastReply) bringIntoView(question);
    lastReply = reply;
  }

  const tree = byId("tree");
  if (tree) new ResizeObserver(() => bringIntoView(tree.querySelector(".selected"))).observe(tree, { box: "border-box" });
  // `changed` has the ids of the parts that were drawn again.
  return (changed) => {
    for (const id of ["tree", "conditions", "graph"]) if (changed.includes(id)) reveal(byId(id));
    revealQuestion();
  };
}
