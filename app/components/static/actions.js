// Turns clicks and keys into the store's actions, or into what a page does by itself. The app and its reports share this.

import { watchGlossary } from "./glossary.js";
import { watchKeys } from "./keys.js";
import { watchPictures } from "./saving.js";

// `own` adds to the actions that data-local or a key can name.
export function watchActions(page, send, own = {}) {
  const switching = (name) => () => page.scope.dispatchEvent(new CustomEvent("display", { detail: name }));
  const close = (button) => button.closest("dialog").close();
  const local = { ...watchGlossary(page), close, theme: switching("theme"), projector: switching("projector"), ...own };
  watchPictures(page);
  watchKeys(page, (meaning) => (typeof meaning === "string" ? local[meaning]?.() : send(...meaning)));
  page.scope.addEventListener("click", (event) => {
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
}

function outside({ target, clientX, clientY }) {
  const box = target.getBoundingClientRect();
  return clientX < box.left || clientX > box.right || clientY < box.top || clientY > box.bottom;
}
