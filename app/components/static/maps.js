// Tiler's heatmaps: plots with an image behind their marks, which pan and zoom together.
// The server draws each image for the frame on screen, pixel for pixel, so the browser never shrinks one.
const SETTLE_MS = 120;
const DRAG_PIXELS = 4;

export function watchMaps({ body }, send) {
  const maps = [];
  let following = false;
  let timer, reported;

  function add(plot) {
    maps.push(plot);
    const { figure, element, view } = plot;
    for (const range of [figure.x_range, figure.y_range]) {
      range.connect(range.change, () => {
        if (following) return;
        const frame = [figure.x_range.start, figure.x_range.end, figure.y_range.start, figure.y_range.end];
        move(frame);
        clearTimeout(timer);
        body.dataset.busy = true;
        timer = setTimeout(() => send("move_map", ...frame), SETTLE_MS);
      });
    }
    for (const size of [figure.properties.inner_width, figure.properties.inner_height]) figure.connect(size.change, reportSizes);
    plot.choose = (x, y) => send("click_map", figure.name, x, y);

    let pressed = [0, 0];
    element.addEventListener("pointerdown", (event) => (pressed = [event.clientX, event.clientY]));
    element.addEventListener("dblclick", () => send("show_whole_map"));
    element.addEventListener("click", ({ clientX, clientY }) => {
      const corner = view.el.getBoundingClientRect();
      const [x, y] = [clientX - corner.left, clientY - corner.top];
      if (Math.hypot(clientX - pressed[0], clientY - pressed[1]) > DRAG_PIXELS || !view.frame.bbox.contains(x, y)) return;
      plot.choose(view.frame.x_scale.invert(x), view.frame.y_scale.invert(y));
    });
  }

  function reportSizes() {
    const measured = maps.filter(({ figure }) => ["map0", "trusted"].includes(figure.name));
    const sizes = measured.flatMap(({ view }) => [view.frame.bbox.width, view.frame.bbox.height]);
    if (!sizes.length || !sizes.every((size) => size > 0) || String(sizes) === reported) return;
    reported = String(sizes);
    send("resize_maps", ...sizes.map(Math.floor));
  }

  function move([left, right, bottom, top]) {
    following = true;
    for (const { figure } of maps) {
      figure.x_range.setv({ start: left, end: right });
      figure.y_range.setv({ start: bottom, end: top });
    }
    following = false;
  }

  return { add, move, reportSizes };
}
