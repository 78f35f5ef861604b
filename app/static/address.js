// The URL says what the page shows, and a URL that is opened or typed is where the page goes.
// Each page, step of a lesson and challenge is an entry of the browser's history. A selection is not.

let arrived = false;
let following = true;
let tab;

function placeOf(address) {
  const fields = new URLSearchParams(address);
  return String([...["page", "lesson", "step", "challenge"].map((name) => fields.get(name)), fields.has("playground")]);
}

export function followAddress(news, send) {
  const typed = location.hash.slice(1);
  if (!arrived) {
    arrived = true;
    tab = news.tab;
    addEventListener("hashchange", ({ newURL }) => {
      following = true;
      send("follow_link", new URL(newURL).hash.slice(1));
    });
    if (typed && typed !== news.address) return send("follow_link", typed);
  }
  // A server that was started again makes a new tab, which opens on Debug.
  const restarted = tab && tab !== news.tab;
  tab = news.tab;
  if (restarted && new URLSearchParams(typed).has("page") && typed !== news.address) {
    following = true;
    return send("follow_link", typed);
  }
  if (!news.address || (following && !news.current)) return;
  const moved = !following && window.top === window && placeOf(news.address) !== placeOf(typed);
  following = false;
  try {
    if (news.address !== typed) history[moved ? "pushState" : "replaceState"](null, "", `#${news.address}`);
  } catch {
    // Safari refuses more than a few changes a second. The next news tries again.
  }
}
