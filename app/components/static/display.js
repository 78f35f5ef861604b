// The theme and projector mode: as last chosen, or else as the notebook or the system has it.
// A "display" event switches the one that it names, and a "restyle" event follows any change.
// `scale` is given for a page inside another, and says how much it must shrink.
function watchDisplay(root, scale) {
  const scope = root.getRootNode();
  // Projector mode enlarges the page until it has about this much room, and always by the least zoom.
  const [WIDTH, HEIGHT, LEAST_ZOOM] = [1240, 640, 1.125];
  const CHOICES = { theme: ["light", "dark"], projector: ["off", "on"] };

  function zoom() {
    const projecting = root.dataset.projector === "on";
    if (scale) return scale() * (projecting ? LEAST_ZOOM : 1);
    if (projecting) return Math.max(Math.floor(16 * Math.min(innerWidth / WIDTH, innerHeight / HEIGHT)) / 16, LEAST_ZOOM);
    // A large window has a little zoom too, where the browser measures zoomed elements by the standard.
    return innerWidth >= 1700 && innerHeight >= 840 && "currentCSSZoom" in root ? 1.1875 : 1;
  }

  function restyle() {
    root.style.setProperty("--zoom", zoom());
    scope.querySelector("[data-local=projector]")?.setAttribute("aria-pressed", root.dataset.projector === "on");
    scope.dispatchEvent(new Event("restyle"));
  }

  const dark = scale ? document.body.dataset.jpThemeLight === "false" : matchMedia("(prefers-color-scheme: dark)").matches;
  const kept = (name) => (scale ? null : localStorage.getItem(`zonoscope-${name}`));
  root.dataset.theme = kept("theme") ?? (dark ? "dark" : "light");
  root.dataset.projector = kept("projector") ?? "off";
  restyle();
  if (scale) new ResizeObserver(restyle).observe(scope.host);
  else for (const kind of ["DOMContentLoaded", "resize"]) addEventListener(kind, restyle);
  scope.addEventListener("display", ({ detail: name }) => {
    root.dataset[name] = CHOICES[name].find((choice) => choice !== root.dataset[name]);
    if (!scale) localStorage.setItem(`zonoscope-${name}`, root.dataset[name]);
    restyle();
  });
}
