// Sets the theme before the first paint: the last one chosen, or else the system's.
document.documentElement.dataset.theme =
  localStorage.getItem("zonoscope-theme") ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
