// Fields and forms. Each names, in data-change or data-submit, the request that carries its value.

const TYPING_MS = 350;

// Returns the function that sends a field's value at once.
export function watchFields({ scope, body }, send) {
  let typingTimer;
  let pointed = false;
  scope.addEventListener("pointerdown", () => (pointed = true));
  scope.addEventListener("keydown", ({ key }) => key === "Tab" && (pointed = false));

  // A slider reports as it moves, and a form when typing pauses, so that its summary follows.
  scope.addEventListener("input", ({ target }) => {
    const source = target.closest("[data-change]");
    clearTimeout(typingTimer);
    if (source?.matches("form")) typingTimer = setTimeout(report, TYPING_MS, source);
    else if (target.type === "range") report(source);
  });

  // It takes the server's value only once all is answered, or a late echo would undo the moves made since.
  new MutationObserver(() => {
    const slider = scope.querySelector("[type=range]:focus:not(:active)");
    if (slider && body.dataset.handled === "true") slider.value = slider.defaultValue;
  }).observe(body, { attributeFilter: ["data-handled"] });

  // Any other field reports when it is done. After a choice by mouse, the keys go back to the page.
  scope.addEventListener("change", ({ target }) => {
    if (target.type !== "range") report(target.closest("[data-change]"));
    if (pointed && target.matches("select:not(dialog *)")) target.blur();
  });

  scope.addEventListener("submit", (event) => {
    event.preventDefault();
    report(event.target, "submit");
  });

  function report(source, request = "change") {
    clearTimeout(typingTimer);
    if (!source?.isConnected) return;
    const value = source.matches("form") ? Object.fromEntries(new FormData(source)) : source.value;
    send(...JSON.parse(source.dataset[request]), value);
  }
  return report;
}
