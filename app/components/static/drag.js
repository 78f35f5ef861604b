// Handles in an SVG. One with data-drag sends that request, followed by where it was moved to, in the
// coordinates of its parent. The arrow keys move it from data-at, by data-stride.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

export function watchHandles({ scope, body }, send) {
  const sentTo = new WeakMap();
  function move(handle, x, y) {
    sentTo.set(handle, [x, y]);
    send(...JSON.parse(handle.dataset.drag), x, y);
  }

  scope.addEventListener("pointerdown", (down) => {
    const handle = down.target.closest?.("[data-drag]");
    if (!handle || down.button) return;
    down.preventDefault();
    handle.focus({ preventScroll: true });
    const toData = handle.parentNode.getScreenCTM().inverse();
    const place = ({ clientX, clientY }) => new DOMPoint(clientX, clientY).matrixTransform(toData);
    const [x, y] = JSON.parse(handle.dataset.at);
    const grip = place(down);
    const done = new AbortController();
    let latest = null;
    const flush = () => {
      if (latest) move(handle, x + latest.x - grip.x, y + latest.y - grip.y);
      latest = null;
    };
    const follow = (event) => {
      if (!latest) requestAnimationFrame(flush);
      latest = place(event);
    };
    document.addEventListener("pointermove", follow, done);
    for (const name of ["pointerup", "pointercancel"]) {
      document.addEventListener(name, () => (flush(), done.abort()), done);
    }
  });

  scope.addEventListener(
    "keydown",
    (event) => {
      const handle = event.target.closest?.("[data-drag]");
      if (!handle || !(event.key in ARROWS)) return;
      event.preventDefault();
      event.stopPropagation();
      const stride = Number(handle.dataset.stride);
      // A second key may come before the answer to the first.
      const unanswered = body.dataset.handled === "false" && sentTo.get(handle);
      const from = unanswered || JSON.parse(handle.dataset.at);
      move(handle, ...from.map((at, axis) => at + stride * ARROWS[event.key][axis]));
    },
    { capture: true },
  );
}
