"""The offer to restore earlier work, and the list of all that has been kept."""

import time
from collections.abc import Sequence

import htpy as h

from ....views.markup import on_click
from ....views.numbers import count, pixel_amount
from ...session.recovery import Kept, Kind


def details(kept: Kept) -> str:
    """What follows its name."""
    when = time.strftime("%d %b, %H:%M", time.localtime(kept.time))
    if kept.kind is Kind.MAP:
        return f", {'' if kept.finished else 'unfinished, '}{when}"
    radius = "" if kept.radius is None else f", radius {pixel_amount(kept.radius)}"
    return f"{radius}, {count(kept.fixes, 'fix', 'fixes')}, {when}"


def _about(kept: Kept, claim: str = "") -> h.Node:
    hint = f"{kept.name}{details(kept)}\n{claim}".strip()
    return h.span(".label", title=hint)[
        h.b[kept.name], details(kept), [h.br, h.span(".muted")[claim]] if claim else None
    ]


def offer(kept: Kept | None) -> h.Node:
    if kept is None:
        return None
    is_map = kept.kind is Kind.MAP
    stays = "It stays in Tiler's list of scenes" if is_map else "It stays under Open…"
    return [
        "An unsaved Tiler map was kept:" if is_map else "Unsaved work was kept:",
        _about(kept),
        h.button(".primary", on_click("restore", kept.work))["Restore"],
        h.button(on_click("decline_offer"), title=stays)["Not now"],
    ]


def restorable(kept: Sequence[Kept]) -> h.Node:
    """Traces and maps come before what is easily had again."""
    if not kept:
        return None

    def listed(title: str, entries: Sequence[Kept]) -> h.Node:
        rows = [
            h.li[_about(each, each.claim), h.button(on_click("restore", each.work))["Restore"]]
            for each in entries
        ]
        return [h.li(".muted")[title] if title else None, rows] if rows else None

    own = [each for each in kept if each.kind in (Kind.TRACE, Kind.MAP)]
    others = listed(
        "Runs and properties that are easily made again", [each for each in kept if each not in own]
    )
    return [h.h3["Recent work"], h.ul(".recent.scroll")[listed("", own), others]]
