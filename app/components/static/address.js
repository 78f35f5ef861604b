// The served page's URL says what it shows, and a URL that is opened or typed is where the page goes.
// Each page, step of a lesson and challenge is an entry of the browser's history. A selection is not.
const RETRY_MS = 1000;
const lost = Boolean(sessionStorage.getItem("zonoscope-lost"));
let arrived = false;
let following = true;

function placeOf(address) {
  const fields = new URLSearchParams(address);
  return String([...["page", "lesson", "step", "challenge"].map((name) => fields.get(name)), fields.has("playground")]);
}

// `current` says that the status answers all that has been sent.
export function followAddress({ address, key, title }, current, send) {
  const typed = location.hash.slice(1);
  document.title = title;
  if (!arrived) {
    arrived = true;
    const resumed = lost && sessionStorage.getItem("zonoscope-store") === key;
    sessionStorage.setItem("zonoscope-store", key);
    addEventListener("hashchange", ({ newURL }) => {
      following = true;
      send("follow_link", new URL(newURL).hash.slice(1));
    });
    if (typed && typed !== address && !resumed) return send("follow_link", typed);
  }
  if (following && !current) return;
  const moved = !following && placeOf(address) !== placeOf(typed);
  following = false;
  try {
    if (address !== typed) history[moved ? "pushState" : "replaceState"](null, "", `#${address}`);
  } catch {
    // Safari refuses more than a few changes a second. The next status tries again.
  }
}

// The key of this tab's store, and whether its connection was lost. A classroom's token has become a cookie
// by now, and stays out of links, bookmarks and screenshots.
export function greeting() {
  const url = new URL(location.href);
  url.searchParams.delete("token");
  history.replaceState(null, "", url);
  sessionStorage.removeItem("zonoscope-lost");
  return [sessionStorage.getItem("zonoscope-store") ?? "", lost];
}

// The page loads again as soon as its server answers, and finds its store by the key. It then follows no
// link to where it was, as work may have gone on. A server that was started again has a new store, which does.
export function comeBack() {
  const reload = () => {
    sessionStorage.setItem("zonoscope-lost", "yes");
    location.reload();
  };
  setTimeout(() => fetch("static/js/bokeh.min.js", { method: "HEAD", cache: "no-store" }).then(reload, comeBack), RETRY_MS);
}
