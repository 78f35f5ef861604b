// The keyboard. A key stands for a request to the server, or for the name of something the page does itself.

const PLAIN = {
  ArrowRight: ["step"],
  ArrowLeft: ["back"],
  ArrowUp: ["next_node", -1],
  ArrowDown: ["next_node", 1],
  Home: ["scrub", 0],
  End: ["scrub", "end"],
  Escape: ["stop"],
  "[": ["next_layer", -1],
  "]": ["next_layer", 1],
  a: ["apply"],
  b: ["show_bookmark"],
  c: ["next_condition", 1],
  C: ["next_condition", -1],
  d: ["jump", "deepest"],
  e: ["fold"],
  f: ["finish"],
  g: ["tighten"],
  j: ["next_candidate", 1],
  k: ["next_candidate", -1],
  n: ["show_places"],
  o: ["show_open"],
  r: ["run_or_stop"],
  u: ["undo"],
  U: ["redo"],
  v: ["next_panel"],
  w: ["jump", "worst"],
  x: ["jump", "counterexample"],
  z: ["zoom", "in"],
  Z: ["zoom", "out"],
  t: "theme",
  "?": "help",
};
const WITH_SHIFT = {
  ArrowLeft: ["jump", "parent"],
  ArrowRight: ["jump", "branch"],
  ArrowUp: ["next_sibling", -1],
  ArrowDown: ["next_sibling", 1],
};
const TILER = { Escape: ["stop"], Home: ["show_whole_map"], w: ["jump_to_worst"], t: "theme", "?": "help" };
const WITH_CONTROL = { z: ["undo"], Z: ["redo"], y: ["redo"], s: "download" };

export function shortcut(event) {
  const typing = event.target.matches("input:not([type=range]), textarea, select");
  if (typing || document.querySelector("dialog[open]")) return undefined;
  // Caps Lock must not count as Shift. AltGr, which some layouts need for brackets, reports Ctrl and Alt.
  const letter = /^[a-z]$/i.test(event.key);
  const key = !letter ? event.key : event.shiftKey ? event.key.toUpperCase() : event.key.toLowerCase();
  if (document.body.dataset.page === "tiler") {
    return event.ctrlKey || event.metaKey ? { s: "download" }[key] : event.altKey ? undefined : TILER[key];
  }
  if (event.altKey) return "[]".includes(key) ? PLAIN[key] : undefined;
  if (event.ctrlKey || event.metaKey) return WITH_CONTROL[key];
  return (event.shiftKey && WITH_SHIFT[key]) || PLAIN[key];
}
