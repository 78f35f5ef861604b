// Pans and zooms a plot by keyboard. The keys go to a cover that a pointer cannot reach, so a click never takes them.

const PANS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const ZOOMS = { "+": 2 / 3, "=": 2 / 3, "-": 3 / 2 };
const STRIDE = 0.05;

// `plot.choose`, if there is one, takes the point under the cross.
export function steer(plot) {
  const { figure, element, view } = plot;
  const cover = element.querySelector(".steering");
  view.canvas_view.events_el.removeAttribute("tabindex"); // Bokeh's own stop, at which no key does anything.
  if (!cover) return;
  cover.classList.toggle("aiming", Boolean(plot.choose));

  function aim() {
    const { bbox } = view.frame;
    cover.style.backgroundPosition = [bbox.hcenter / view.bbox.width, bbox.vcenter / view.bbox.height].map((share) => `${100 * share}%`).join(" ");
  }

  cover.addEventListener("focus", aim);
  cover.addEventListener("keydown", (event) => {
    const { bbox, x_scale: across, y_scale: up } = view.frame;
    const [pan, zoom] = [PANS[event.key], ZOOMS[event.key]];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "0") element.dispatchEvent(new MouseEvent("dblclick"));
    else if (event.key === "Enter") plot.choose?.(across.invert(bbox.hcenter), up.invert(bbox.vcenter));
    else if (pan || zoom) {
      // In pixels, which suits a logarithmic axis too.
      const [width, height] = [bbox.width, bbox.height].map((length) => ((zoom ?? 1) * length) / 2);
      const [x, y] = [bbox.hcenter + STRIDE * bbox.width * (pan?.[0] ?? 0), bbox.vcenter - STRIDE * bbox.height * (pan?.[1] ?? 0)];
      figure.x_range.setv({ start: across.invert(x - width), end: across.invert(x + width) });
      figure.y_range.setv({ start: up.invert(y + height), end: up.invert(y - height) });
    } else return;
    event.preventDefault();
    aim();
  });
}
