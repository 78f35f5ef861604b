// The keyboard. Help lists each page's keys, with what they mean: a request, or something the page does itself.

const MOVING = /^(Arrow|Home$|End$)/;
// What a key stands for is off while a lesson hides its button.
const HIDDEN_WITH = {
  controls: ["step", "back", "scrub", "run_or_stop", "finish", "undo", "redo"],
  right: ["apply", "tighten"],
};
const OF_TERMS = ["next_term", "previous_term"];

// `answer` gets the meaning of each key that the focused control has no use for.
export function watchKeys({ scope, body }, answer) {
  scope.addEventListener("keydown", (event) => {
    if (event.defaultPrevented) return;
    if (["Enter", " "].includes(event.key) && event.target.matches("[role=button]")) {
      event.preventDefault();
      return event.target.dispatchEvent(new MouseEvent("click", { bubbles: true }));
    }
    const meaning = meaningOf(body, event);
    if (!meaning || !available(body, meaning, event)) return;
    if (event.key !== "Escape") event.preventDefault();
    answer(meaning);
  });
}

// Caps Lock must not count as Shift. AltGr, which some layouts need for brackets, reports Ctrl and Alt.
function meaningOf(body, { key = "", altKey, ctrlKey, metaKey, shiftKey }) {
  if (altKey && !"[]".includes(key)) return undefined;
  const letter = /^[a-z]$/i.test(key);
  const control = (ctrlKey || metaKey) && !altKey;
  const shift = shiftKey && (letter || key.length > 1);
  const name = `${control ? "Ctrl+" : ""}${shift ? "Shift+" : ""}${letter ? key.toUpperCase() : key}`;
  const caps = body.querySelectorAll(`#help .${body.dataset.page}-only kbd`);
  const cap = [...caps].find(({ dataset }) => dataset.key === name);
  return cap && JSON.parse(cap.dataset.meaning);
}

function available(body, meaning, { key, target }) {
  if (body.querySelector("dialog[open]") && !OF_TERMS.includes(meaning)) return false;
  const without = body.querySelector(".guide")?.dataset.without.split(" ") ?? [];
  if (without.some((card) => HIDDEN_WITH[card]?.includes(meaning[0]))) return false;
  // A presenter's clicker must work wherever the focus was left.
  if (meaning[0] === "next_step") return Boolean(body.querySelector(".guide.lesson"));
  if (target.matches("[type=range], [type=radio], [data-drag]")) return !MOVING.test(key);
  // A dialog that has just closed keeps the focus for a moment.
  return !target.matches("input:not([type=checkbox]), textarea, select") || target.matches("dialog:not([open]) *");
}
