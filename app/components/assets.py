"""The scripts and style sheets of the folder static."""

import base64
import re
from pathlib import Path
from urllib.parse import quote

STATIC = Path(__file__).resolve().parent / "static"
SHEETS = "theme", "layout", "views", "help", "intake", "overview", "compare", "evaluate", "tiler"
"""In the order in which they apply. The app and its reports each add their own."""
APP_SHEETS = *SHEETS, "export", "learn", "challenges", "playground"
_IMPORT = re.compile(r'(\bfrom )"\./([\w.-]+\.js)"')


def asset(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")


def light_palette() -> dict[str, str]:
    """The colour of each ink, for what is drawn outside a page."""
    return dict(reversed(re.findall(r"--([\w-]+): (#\w+);", asset("theme.css"))))


def icon() -> str:
    """Inline, since a browser fetches a linked icon again each time that the URL changes."""
    return f"data:image/svg+xml,{quote(asset('icon.svg'))}"


def first_script() -> str:
    """For the head of a page, so that it has its theme before it is painted."""
    return asset("display.js") + "watchDisplay(document.documentElement);"


def modules(first: str) -> dict[str, str]:
    """An import map of a script and all that it imports, each as zonoscope/NAME. It needs no server."""
    found: dict[str, str] = {}
    waiting = [first]
    while waiting:
        if (name := f"zonoscope/{waiting[-1]}") in found:
            waiting.pop()
            continue
        source = asset(waiting.pop())
        waiting += [imported for _, imported in _IMPORT.findall(source)]
        packed = base64.b64encode(_IMPORT.sub(r'\1"zonoscope/\2"', source).encode()).decode()
        found[name] = f"data:text/javascript;charset=utf-8;base64,{packed}"
    return found
