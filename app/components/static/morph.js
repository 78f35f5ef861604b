// Updates an element to new markup in place, so that focus, scrolling and half-typed text survive a redraw.

export function morph(element, html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  morphChildren(element, template.content);
}

function morphChildren(old, fresh) {
  const wanted = [...fresh.childNodes];
  const saving = [...old.childNodes].find((node) => node.className === "saving"); // saving.js has added it.
  const olds = [...old.childNodes].filter((node) => node !== saving);
  wanted.forEach((node, index) => {
    const present = olds[index];
    if (!present) old.insertBefore(node, saving ?? null);
    else if (present.nodeName !== node.nodeName || present.dataset?.revision !== node.dataset?.revision) present.replaceWith(node);
    else if (present.isEqualNode(node)) return;
    else if (node.nodeType === Node.ELEMENT_NODE) morphElement(present, node);
    else present.nodeValue = node.nodeValue;
  });
  for (const surplus of olds.slice(wanted.length)) surplus.remove();
  if (!wanted.length) saving?.remove();
}

function morphElement(old, fresh) {
  // The server echoes a form's text a moment late, which must not undo what has been typed since.
  // When it means to change the text, it gives the form a new revision.
  if (old.matches("[data-revision] :is(input:not([type=range]), textarea)") && old.name === fresh.name) return;
  const value = fresh.value;
  for (const { name } of [...old.attributes]) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  morphChildren(old, fresh);
  // A slider in use is left to fields.js.
  if (old.matches("select, textarea, input:not(:active, [type=range]:focus)")) old.value = value;
  if (old.matches("input")) old.checked = fresh.checked;
}
