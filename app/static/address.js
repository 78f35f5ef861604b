// The URL says what the page shows, and a URL that is opened or typed is where the page goes.

let arrived = false;

export function followAddress(news, send) {
  const typed = location.hash.slice(1);
  if (!arrived) {
    arrived = true;
    addEventListener("hashchange", () => send("follow_link", location.hash.slice(1)));
    // After a restart of the server, the work that it offers to restore has more than the URL does.
    const restorable = news.html?.offer && performance.getEntriesByType("navigation")[0]?.type === "reload";
    if (typed && typed !== news.address && !restorable) return send("follow_link", typed);
  }
  try {
    if (news.address && news.address !== typed) history.replaceState(null, "", `#${news.address}`);
  } catch {
    // Safari refuses more than a few changes a second. The next news tries again.
  }
}
