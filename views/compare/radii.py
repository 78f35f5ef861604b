"""The radius that each strategy verifies around a classifier's input, beside the attack's."""

from collections.abc import Mapping

import htpy as h

from ...engine.forms.radius import Radii
from ..markup import note


def radii(found: Mapping[str, Radii]) -> h.Node:
    """Every search attacks as it goes. The attack's radius is the least that any of them broke."""
    attacked = min((each.attacked for each in found.values() if each.attacked is not None), default=None)
    verified = {"deepz": next(iter(found.values())).deepz} | {name: it.verified for name, it in found.items()}
    scale = 1.15 * max(radius or 0 for radius in (attacked, *verified.values())) or 1.0

    def row(name: str, radius: float | None, proved: bool) -> h.Element:
        bars = [
            h.i(".proved", style=f"left:0;width:{radius / scale:.1%}") if proved and radius else None,
            None if attacked is None else h.i(".failed", style=f"left:{attacked / scale:.1%};right:0"),
        ]
        return h.tr[
            h.td(".text.name", title=name)[name],
            h.td["none" if radius is None else f"{'✓' if proved else '✕'} {radius:.6g}"],
            h.td(".rest")[h.span(".track.whole")[bars]],
        ]

    rows = [*(row(name, radius, True) for name, radius in verified.items()), row("attack", attacked, False)]
    return [
        h.table(".listing")[h.tbody[rows]],
        note(
            "✓ is verified up to that radius, and ✕ has a counterexample from it on. The truth lies between."
        ),
    ]
