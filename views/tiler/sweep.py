"""The global bound and the time of each run, against its cell size."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import htpy as h

from ...engine.tiler.description import Description
from ...engine.tiler.plan import Plan
from ...engine.tiler.tiles import Status
from ...engine.tiler.tiling import Tiling
from ..markup import as_button, note
from ..numbers import brief, rounded_up
from .distribution import percent


@dataclass(frozen=True)
class Trial:
    """`figures` has each output's global bound (or sampled error), or a classifier's share that is right."""

    plan: Plan
    tiles: int
    seconds: float
    figures: tuple[float, ...]
    recorded: bool
    """Whether they are a file's claims."""
    progress: float | None
    """How far a run had got when it was stopped. None if it finished."""
    bounded: int

    @staticmethod
    def of(tiling: Tiling, recorded: bool) -> "Trial":
        figures = (tiling.lower if tiling.upper is None else tiling.upper).tolist()
        if tiling.scene.classes:
            figures = [tiling.shares[Status.VERIFIED] + tiling.shares[Status.SAMPLED]]
        progress = None if tiling.complete else tiling.progress
        return Trial(
            tiling.plan, tiling.tiles, tiling.seconds, tuple(figures), recorded, progress, tiling.bounded
        )


def plan_words(scene: Description, plan: Plan) -> str:
    """The gap of a refinement, or else the cell's widths."""
    widths = [brief(w) for w, v in zip(plan.cell or (), scene.variables, strict=True) if not v.discrete]
    return f"gap {plan.gap:g}" if plan.gap else " × ".join(widths[:1] if len(set(widths)) == 1 else widths)


def sweep(scene: Description, trials: Sequence[Trial], output: int, current: tuple[Plan, bool]) -> h.Node:
    """`current` is the plan of the map on screen, and whether that is a file's."""
    if not trials:
        return note("Each run that finishes is listed here.")
    figures = (trial.figures[output] for trial in trials if trial.progress is None)
    largest = max(filter(math.isfinite, figures), default=1) or 1
    slowest = max(trial.seconds for trial in trials) or 1

    def bar(share: float, style: str, text: str) -> h.Element:
        return h.td[h.span(".meter")[h.i(class_=style, style=f"width:{min(share, 1):.1%}"), h.span[text]]]

    rows = []
    for index, trial in sorted(enumerate(trials), key=lambda pair: (bool(pair[1].plan.gap), pair[1].tiles)):
        plan, figure, size = trial.plan, trial.figures[output], plan_words(scene, trial.plan)
        rows.append(
            h.tr(
                as_button("repeat_trial", index),
                class_={"selected": (plan, trial.recorded) == current},
                title=f"{size}, {trial.tiles:,} tiles. Click to show its map.",
            )[
                h.td[size, "*" * bool(plan.correlated), "†" * trial.recorded],
                bar(0, "inputs", f"stopped at {trial.progress:.0%}")
                if trial.progress is not None
                else bar(figure, "proved", percent(figure))
                if scene.classes
                else bar(figure / largest, "inputs", rounded_up(figure)),
                bar(trial.seconds / slowest, "centre", f"{trial.seconds:.1f} s"),
            ]
        )
    measure = (
        ("verified" if scene.classes else "global bound") if scene.certified else "sampled, not certified"
    )
    return [
        h.table(".sweep")[h.thead[h.tr[h.th["cell"], h.th[measure], h.th["time"]]], h.tbody[rows]],
        note("* correlated enclosure") if any(trial.plan.correlated for trial in trials) else None,
        note("† as the file records it") if any(trial.recorded for trial in trials) else None,
    ]
