// Saves a picture as SVG or PNG, from two small buttons in its corner.

import { graphPicture, plotPicture, tracedPicture } from "./vector.js";

const PICTURES = ".plot, .graph-card, .trees-card, .tree-card, #waterfall, #detail, #learn .card:has(svg)";
const PNG_SCALE = 3;

// Hands a file to the browser.
export function offer(blob, name) {
  const link = Object.assign(document.createElement("a"), { download: name, href: URL.createObjectURL(blob) });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

// A name for the file, and the picture.
function pictureIn(host) {
  if (host.matches(".plot")) return [host.id.replace(/-plot$/, ""), plotPicture(host)];
  if (host.matches(".trees-card")) return ["trees", tracedPicture(host)];
  if (host.matches(".tree-card")) return ["tree", tracedPicture(host)];
  if (!host.matches(".graph-card")) return [host.id || "picture", tracedPicture(host)];
  if (host.querySelector("svg.graph")) return ["dependency-graph", graphPicture(host)];
  return [host.querySelector(".icicle") ? "overview" : "input-space", tracedPicture(host.querySelector(".overview"))];
}

async function save(host, format) {
  const [name, svg] = pictureIn(host);
  const text = new XMLSerializer().serializeToString(svg);
  const blob = format === "SVG" ? new Blob([text], { type: "image/svg+xml" }) : await rasterised(text);
  offer(blob, `${name}.${format.toLowerCase()}`);
}

async function rasterised(svg) {
  const image = new Image();
  image.src = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(svg)}`;
  await image.decode();
  const scale = Math.max(PNG_SCALE, Math.ceil(2 * devicePixelRatio));
  const canvas = new OffscreenCanvas(scale * image.width, scale * image.height);
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

function equip(host, complain) {
  if (!host || host.matches(":empty, :has(> .saving)")) return;
  const control = Object.assign(document.createElement("span"), { className: "saving" });
  for (const format of ["SVG", "PNG"]) {
    const words = `Save as ${format}`;
    const button = Object.assign(document.createElement("button"), { textContent: format, title: words, ariaLabel: words });
    button.addEventListener("click", () => save(host, format).catch(complain));
    control.append(button);
  }
  for (const kind of ["click", "dblclick"]) control.addEventListener(kind, (event) => event.stopPropagation());
  host.append(control);
}

export function watchPictures({ body, complain }) {
  for (const host of body.querySelectorAll(PICTURES)) equip(host, complain);
  for (const kind of ["pointerover", "focusin"]) body.addEventListener(kind, ({ target }) => equip(target.closest?.(PICTURES), complain));
}
