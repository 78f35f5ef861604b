// What the other scripts are handed: a page's body, the document or shadow root that it lies in, and its notices.
const NOTICE_MS = 7000;

export function pageOf(body) {
  const scope = body.getRootNode();
  const byId = (id) => scope.getElementById(id);
  const element = byId("notice"); // An open dialog covers the page, so it is shown in the top layer.
  let timer;

  // An error or a lasting message stays until the person does something else. An error also puts back the value that was refused.
  function notify(notice) {
    clearTimeout(timer);
    if (element.matches(":popover-open")) element.hidePopover();
    if (!notice) return;
    element.textContent = notice.text;
    element.className = notice.error ? "error" : "";
    element.showPopover();
    if (notice.error) for (const field of body.querySelectorAll("input[data-change]")) field.value = field.defaultValue;
    else if (!notice.lasting) timer = setTimeout(notify, NOTICE_MS);
  }

  scope.addEventListener("pointerdown", ({ target }) => target !== element && notify(null));
  scope.addEventListener("keydown", ({ key = "" }) => (key.startsWith("Arrow") || key === "Escape") && notify(null));
  for (const kind of ["change", "submit"]) scope.addEventListener(kind, () => notify(null));
  return { body, scope, byId, notify, complain: (error) => notify({ text: error.message, error: true }) };
}
