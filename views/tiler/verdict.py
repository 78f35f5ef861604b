"""What a tiling shows, in one line, and what to do about it if that is not much."""

import htpy as h

from ...engine.tiler.plan import UNDECIDED_GAP
from ...engine.tiler.tiles import Status
from ...engine.tiler.tiling import Tiling
from ..markup import on_click
from ..numbers import count, number, rounded_up
from .distribution import percent

_LOOSE = 3
"""A bound is called loose if it is over this many times the error seen."""


def advised_gap(tiling: Tiling) -> float | None:
    """A gap to refine to, if a finished grid leaves its bounds loose or much of the space undecided."""
    upper = tiling.upper
    if upper is None or not tiling.complete or tiling.plan.gap:
        return None
    if tiling.scene.classes:
        return UNDECIDED_GAP if tiling.shares[Status.UNDECIDED] > UNDECIDED_GAP else None
    loose = (upper > _LOOSE * tiling.lower).any() and tiling.lower.max() > 0
    return float(f"{tiling.lower.max() / 2:.1g}") if loose else None


def advice(tiling: Tiling, live: bool, runnable: bool, cost: h.Node = None) -> h.Node:
    """`cost` is that of the refinement on offer."""
    if live:
        return None
    if not tiling.complete:
        left = (
            f"{tiling.tiles - tiling.done:,} of its tiles left"
            if tiling.done < tiling.tiles
            else "its gap not reached"
        )
        return f"This run was stopped with {left}." + " Run goes on from here." * runnable
    if not tiling.converged:
        return f"The refinement ended early: {tiling.reason}"
    if (gap := advised_gap(tiling)) is None:
        return None
    words = (
        "Undecided tiles are too large to prove."
        if tiling.scene.classes
        else ("The bounds hold, but tiles this large make them far looser than the errors seen.")
    )
    hint = "Splits the worst tiles, with the correlated enclosure if the scene has one"
    refine = h.button(".small", on_click("tighten_map"), title=hint)[f"Refine to a gap of {gap:g}"]
    return [h.span[words], h.span(".offer-to-refine")[refine, cost] if runnable else None]


def verdict(tiling: Tiling, recorded: bool) -> h.Node:
    scene, whole = tiling.scene, tiling.done == tiling.tiles
    style, word = ("unsat", "✓ Certified") if whole else ("unknown", "Incomplete")
    if scene.classes:
        shares = tiling.shares
        listed = (Status.VERIFIED, Status.UNDECIDED, Status.FAILED) if scene.certified else (Status.FAILED,)
        facts = ", ".join(f"{_share(shares[status])} {status.name.lower()}" for status in listed)
        if shares[Status.FAILED]:
            style, word = "sat", "✕ Errors found"
        elif whole and shares[Status.UNDECIDED]:
            style, word = "unknown", "Partly verified"
    else:
        upper = tiling.upper if whole else None
        bounds = (
            [""] * len(scene.outputs) if upper is None else [f"≤ {rounded_up(bound)}, " for bound in upper]
        )
        facts = "; ".join(
            f"{name} error {bound}seen {number(seen)}"
            for name, bound, seen in zip(scene.output_names, bounds, tiling.lower, strict=True)
        )
        if upper is not None and (upper > _LOOSE * tiling.lower).any():
            style, word = "unknown", "Certified, but loose"
    if not scene.certified:
        style, word = "unknown", "Not certified"
    elif recorded:
        style, word = "unchecked", f"{word.lstrip('✓✕ ')}, as recorded"
    size = ("" if whole else f"{tiling.done:,} of ") + count(tiling.tiles, "tile")
    text = f"{facts} ({size}, {tiling.seconds:.1f} s)"
    return [h.span(class_=["pill", style])[word], h.span(".muted", title=text)[text]]


def _share(share: float) -> str:
    return "<0.01%" if 0 < share < 1e-4 else percent(share)
