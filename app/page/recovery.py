"""The offer to restore earlier work, and the list of all that has been kept."""

import time
from collections.abc import Sequence

import htpy as h

from ...views.markup import on_click
from ...views.numbers import count
from ..recovery import Kept


def _about(kept: Kept) -> h.Node:
    when = time.strftime("%d %b, %H:%M", time.localtime(kept.time))
    return h.span(".label")[h.b[kept.name], f", {count(kept.fixes, 'fix', 'fixes')}, {when}"]


def offer(kept: Kept | None) -> h.Node:
    if kept is None:
        return None
    return [
        "Unsaved work was kept:",
        _about(kept),
        h.button(".primary", on_click("restore", kept.work))["Restore"],
        h.button(on_click("decline_offer"), title="It stays under Open…")["Not now"],
    ]


def restorable(kept: Sequence[Kept]) -> h.Node:
    if not kept:
        return None
    rows = [h.li[_about(each), h.button(on_click("restore", each.work))["Restore"]] for each in kept]
    return [h.h3["Recent work"], h.ul(".recent.scroll")[rows]]
