// A picture on the page as an SVG that stands alone: with its legend and the names of its axes, and no style sheet.

const NAMESPACE = "http://www.w3.org/2000/svg";
const [PAD, LINE] = [8, 18];
// On the page, the card's heading says what these axes are.
const UNNAMED_AXES = { timeline: ["fixes", "margin"] };
// Each presentation attribute that the style sheets set, with the value that needs no mention.
const INHERITED = {
  fill: "", stroke: "none", "stroke-width": "1", "stroke-dasharray": "none", "stroke-linecap": "butt",
  "stroke-linejoin": "miter", "fill-rule": "nonzero", "paint-order": "normal", "shape-rendering": "auto", opacity: "1",
};
const OF_TEXT = { "font-size": "", "font-weight": "400", "font-style": "normal", "text-anchor": "start", "dominant-baseline": "auto" };

// The element that is being saved, whose theme gives the inks.
let saved;

export function plotPicture(element) {
  const name = element.id.replace(/-plot$/, "");
  const { view } = (saved = element).plot;
  const byId = (id) => element.getRootNode().getElementById(id);
  const plot = redrawn(view);
  const { width, height } = view.bbox;
  const frame = view.frame.bbox;
  const [across, up] = ["x", "y"].map((axis, k) => element.querySelector(`.${axis}-name`).textContent || UNNAMED_AXES[name]?.[k]);
  // A map's colours mean nothing without its heading.
  const heading = plot.querySelector("image") && byId(`${name}-heading`);
  const title = heading && [...heading.querySelectorAll("h2, .aside")].map((part) => part.textContent).filter(Boolean).join(": ");
  const top = title ? LINE : 0;
  const middle = { "text-anchor": "middle", fill: ink("ink") };
  const parts = [
    title && text(title, LINE + frame.hcenter, LINE / 2, { ...middle, "font-weight": 600 }),
    make("g", { transform: `translate(${LINE} ${top})` }, ...plot.childNodes),
    across && text(across, LINE + frame.hcenter, top + height + LINE / 2, middle),
    up && text(up, 0, 0, { ...middle, transform: `translate(${LINE / 2} ${top + frame.vcenter}) rotate(-90)` }),
  ];
  return sheet(parts, LINE + width, top + height + LINE, byId(`${name}-legend`));
}

export function graphPicture(card) {
  const graph = (saved = card).querySelector("svg.graph");
  const [width, height] = ["width", "height"].map((name) => Number(graph.getAttribute(name)));
  return sheet([...styled(graph).childNodes], width, height, card.querySelector(".aside:has(.key)"));
}

// Whatever an element shows, where it stands: its SVGs, its coloured boxes and its words, without its controls.
export function tracedPicture(host) {
  const origin = (saved = host).getBoundingClientRect();
  const zoom = origin.width / host.offsetWidth;
  const place = ({ left, top, width, height }) => ({
    x: (left - origin.left) / zoom, y: (top - origin.top) / zoom, width: width / zoom, height: height / zoom,
  });

  // One text for each line that the browser has broken it into.
  function words(node) {
    const [range, lines, style] = [new Range(), new Map(), getComputedStyle(node.parentNode)];
    for (const { 0: word, index } of node.data.matchAll(/\S+/g)) {
      range.setStart(node, index);
      range.setEnd(node, index + word.length);
      const { x, y, height } = place(range.getBoundingClientRect());
      const middle = Math.round(y + height / 2);
      (lines.get(middle) ?? lines.set(middle, { x, said: [] }).get(middle)).said.push(word);
    }
    const look = { fill: plain(style.color), "font-size": parseFloat(style.fontSize), "font-weight": style.fontWeight, "font-style": style.fontStyle };
    return [...lines].map(([y, { x, said }]) => text(said.join(" "), x, y, look));
  }

  function traced(node) {
    if (node instanceof Text) return words(node);
    if (node.matches(".tools, .saving, .buttons") || !node.getClientRects().length) return [];
    const [box, style] = [place(node.getBoundingClientRect()), getComputedStyle(node)];
    if (node.matches("img")) return [make("image", { ...box, href: node.src, style: "image-rendering: pixelated" })];
    if (node.matches(".key > i:not(.part, .cell)")) return [swatch(node, box.x + box.width / 2, box.y + box.height / 2)];
    if (node.matches("svg")) {
      const scaling = ["viewBox", "preserveAspectRatio"].filter((name) => node.hasAttribute(name)).map((name) => [name, node.getAttribute(name)]);
      return [make("svg", { ...box, overflow: "visible", ...Object.fromEntries(scaling) }, ...styled(node).childNodes)];
    }
    const pointed = node.matches("li:hover:not(.selected)");
    const [fill, inner] = [pointed ? "none" : plain(style.backgroundColor), [...node.childNodes].flatMap(traced)];
    const cut = style.overflowX !== "visible" && (node.scrollWidth > node.clientWidth || node.scrollHeight > node.clientHeight);
    const zero = node.matches(".track:not(.plain)") && box.x + parseFloat(getComputedStyle(node, "::after").left);
    const parts = [
      fill !== "none" && make("rect", { ...box, fill, stroke: ink("card"), "stroke-width": 0.5 }),
      style.backgroundImage !== "none" && make("rect", { ...box, fill: "url(#stripes)" }),
      node.matches(".marked") && make("rect", { ...box, fill: "none", stroke: ink("ink"), "stroke-width": 2 }),
      ...(cut ? [make("svg", { ...box, viewBox: Object.values(box).join(" ") }, ...inner)] : inner),
      zero && make("path", { d: `M${zero} ${box.y}v${box.height}`, stroke: ink("ink") }),
    ];
    return parts.filter(Boolean);
  }

  const parts = [...host.childNodes].flatMap(traced);
  return sheet([stripes(), ...parts], host.offsetWidth, host.offsetHeight);
}

function stripes() {
  const pattern = { id: "stripes", width: 4, height: 4, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" };
  return make("pattern", pattern, make("rect", { width: 1.2, height: 4, fill: ink("shadow"), opacity: 0.4 }));
}

// Bokeh paints the figure once more, as it is zoomed, with its SVG backend.
function redrawn(view) {
  const source = view.export("svg", false).ctx.get_serialized_svg();
  const svg = new DOMParser().parseFromString(source, "image/svg+xml").documentElement;
  for (const image of svg.querySelectorAll("image")) image.setAttribute("style", "image-rendering: optimizeSpeed; image-rendering: pixelated");
  return svg;
}

// A copy of an SVG element, with what the style sheets say of it as attributes, and without the page's controls.
function styled(element) {
  const style = getComputedStyle(element);
  const copy = make(element.localName);
  for (const { name, value } of element.attributes) {
    if (!/^(class|style|role|tabindex|data-.*|aria-.*)$/.test(name)) copy.setAttribute(name, value);
  }
  const drawn = element.matches("path, rect, circle, line, polygon, polyline, text");
  for (const [name, usual] of Object.entries({ ...(drawn ? INHERITED : { opacity: "1" }), ...(element.matches("text") && OF_TEXT) })) {
    const value = style.getPropertyValue(name).replaceAll("px", "");
    if (value !== usual) copy.setAttribute(name, ["fill", "stroke"].includes(name) && !value.startsWith("url") ? plain(value) : value.replaceAll('"', ""));
  }
  for (const child of element.childNodes) copy.append(child instanceof Element ? styled(child) : child.textContent);
  return copy;
}

// The parts on the card's colour, above their legend.
function sheet(parts, width, height, legend) {
  const [keys, more] = legend?.querySelector(".colour-bar") ? colourBar(legend, width) : legendKeys(legend, width);
  const size = { width: Math.ceil(width + 2 * PAD), height: Math.ceil(height + more + 2 * PAD) };
  return make(
    "svg",
    { ...size, viewBox: `0 0 ${size.width} ${size.height}`, "font-family": "Inter, Helvetica, Arial, sans-serif" },
    make("rect", { ...size, fill: ink("card") }),
    make("g", { transform: `translate(${PAD} ${PAD})` }, ...parts.filter(Boolean)),
    make("g", { transform: `translate(${PAD} ${PAD + height})`, fill: ink("muted") }, ...keys),
  );
}

function legendKeys(legend, width) {
  const parts = [];
  let [x, y] = [0, LINE / 2 + 2];
  for (const key of legend?.querySelectorAll(".key") ?? []) {
    const [sign, words] = [key.firstElementChild, key.lastChild.textContent];
    const room = 19 + 6.4 * words.length + 8;
    if (x && x + room > width) [x, y] = [0, y + LINE];
    parts.push(swatch(sign, x + 7, y), text(words, x + 19, y, { "font-size": 11.5 }));
    x += room;
  }
  return [parts, parts.length ? y + LINE / 2 : 0];
}

function swatch(sign, x, y) {
  const style = getComputedStyle(sign);
  const colour = plain(style.color);
  const r = sign.matches(".large, .grip") ? 4.5 : 2.5;
  if (sign.matches(".area, .cell")) {
    const opacity = style.opacity * (pixel(style.backgroundColor)[3] / 255);
    const box = { x: x - 6, y: y - 5, width: 12, height: 10 };
    const striped = sign.matches(".striped") ? [stripes(), make("rect", { ...box, fill: "url(#stripes)" })] : [];
    return make("g", {}, make("rect", { ...box, fill: plain(style.backgroundColor), opacity }), ...striped);
  }
  if (sign.matches(".dot")) return make("circle", { cx: x, cy: y, r, fill: colour });
  const stroke = { fill: "none", stroke: colour, "stroke-width": 1.4 };
  if (sign.matches(".ring, .grip")) return make("circle", { cx: x, cy: y, r, ...stroke });
  if (sign.matches(".cross")) return make("path", { d: `M${x - 3} ${y - 3}l6 6m0 -6l-6 6`, ...stroke });
  if (sign.matches(".solid, .dashed")) {
    return make("path", { d: `M${x - 7} ${y}h14`, ...stroke, "stroke-width": 2, "stroke-dasharray": sign.matches(".dashed") ? "5 4" : "none" });
  }
  return text(sign.textContent, x, y, { fill: colour, "text-anchor": "middle", "font-weight": 600 });
}

function colourBar(legend, width) {
  const colours = getComputedStyle(legend.querySelector("i")).backgroundImage.match(/rgba?\([^)]*\)/g);
  const stops = colours.map((colour, k) => make("stop", { offset: k / (colours.length - 1), "stop-color": plain(colour) }));
  const ticks = [...legend.querySelectorAll(".colour-bar span")];
  const unit = legend.lastChild.nodeType === Node.TEXT_NODE ? legend.lastChild.textContent : "";
  const [left, length] = [62, width - 62 - 18 - 6.4 * unit.length];
  const parts = [
    make("linearGradient", { id: "ramp" }, ...stops),
    make("rect", { x: left, y: 4, width: length, height: 10, fill: "url(#ramp)" }),
    text(unit, left + length + 8, 9),
    ...ticks.map((tick, k) => text(tick.textContent, left + (k * length) / (ticks.length - 1), 24, { "text-anchor": "middle", "font-size": 11 })),
  ];
  return [parts, 32];
}

function make(name, attributes = {}, ...children) {
  const element = document.createElementNS(NAMESPACE, name);
  for (const [attribute, value] of Object.entries(attributes)) element.setAttribute(attribute, value);
  element.append(...children);
  return element;
}

function text(words, x, y, attributes = {}) {
  return make("text", { x, y, dy: "0.35em", "font-size": 12, ...attributes }, words);
}

function ink(name) {
  return getComputedStyle(saved).getPropertyValue(`--${name}`).trim();
}

// Any colour as #rrggbb or none. Drawing programs do not read the forms in which a browser gives a mixed one.
function plain(colour) {
  const [red, green, blue, alpha] = colour === "none" ? [] : pixel(colour);
  return alpha ? `#${[red, green, blue].map((part) => part.toString(16).padStart(2, "0")).join("")}` : "none";
}

let palette;

function pixel(colour) {
  palette ??= new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  palette.clearRect(0, 0, 1, 1);
  palette.fillStyle = colour;
  palette.fillRect(0, 0, 1, 1);
  return palette.getImageData(0, 0, 1, 1).data;
}
