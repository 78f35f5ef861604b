// The message at the foot of the page. An open dialog covers the page, so it is shown in the top layer.

const NOTICE_MS = 7000;
const element = document.getElementById("notice");
let timer;

// An error or a lasting message stays until the person does something else. An error also puts back the value that was refused.
export function showNotice(notice) {
  clearTimeout(timer);
  element.hidePopover();
  if (!notice) return;
  element.textContent = notice.text;
  element.className = notice.error ? "error" : "";
  element.showPopover();
  if (notice.error) for (const field of document.querySelectorAll("input[data-change]")) field.value = field.defaultValue;
  else if (!notice.lasting) timer = setTimeout(() => element.hidePopover(), NOTICE_MS);
}

export function complain(error) {
  showNotice({ text: error.message, error: true });
}

document.addEventListener("pointerdown", ({ target }) => target !== element && showNotice(null));
document.addEventListener("keydown", ({ key = "" }) => (key.startsWith("Arrow") || key === "Escape") && showNotice(null));
for (const kind of ["change", "submit"]) document.addEventListener(kind, () => showNotice(null));
