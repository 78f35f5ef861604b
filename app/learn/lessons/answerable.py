"""Finds the steps of a lesson that no student could complete. It never objects to one that somebody could.

A typed answer can always be given, or shown. So the obstacles are goals: a task's, or those of every choice.
"""

import math
import time
from collections.abc import Iterator

from ....engine.cancellation import CancelCheck, until
from ....engine.threads import one_thread
from ....views.numbers import listed
from .format import Demand, Goal, Step
from .lesson import Lesson, Material
from .ranges import as_typed
from .reach import Reach, reach

SECONDS = 2.0
"""That the engine gets for a whole lesson. What it has not decided by then passes."""


@one_thread()
def obstacles(lesson: Lesson) -> list[str]:
    """Each in words, with its step."""
    end, found = time.monotonic() + SECONDS, list[str]()
    for index, (step, material) in enumerate(zip(lesson.steps, lesson.materials, strict=True)):
        now = time.monotonic()  # One hard problem leaves time for the steps after it.
        in_time = until(now + (end - now) / min(len(lesson.steps) - index, 2))
        found += [f"step {index + 1} ({step.title[:60]!r}): {it}" for it in _of_step(step, material, in_time)]
    return found


def _of_step(step: Step, material: Material, in_time: CancelCheck) -> Iterator[str]:
    choices = step.question.choice if step.question else ()
    if any(choice.right for choice in choices):
        choices = ()
    rights = {k: choice.right_if for k, choice in enumerate(choices, start=1) if choice.right_if is not None}
    asked = {name for goal in (step.until or {}, *rights.values()) for name in goal}
    if not asked:
        return
    possible = reach(step.settings, material, asked, in_time)
    if step.until and (cause := _cause(step.until, possible)):
        yield f"the task cannot be done, as it needs {cause}"
    causes = {k: _cause(goal, possible) for k, goal in rights.items()}
    if causes and all(causes.values()):
        needs = "; ".join(f"choice {k} needs {cause}" for k, cause in causes.items())
        yield f"no choice can be right, as {needs}"


def _cause(goal: Goal, possible: Reach) -> str | None:
    """Why the goal is never met, if that is known."""
    for name, demand in goal.items():
        if not isinstance(demand.equals, str | None) and not demand.met_by(demand.equals):
            return f"{_demanded(name, demand)}, which no number is"
        if not (values := possible.ranges[name]).meets(demand):
            note = f" ({values.note})" * bool(values.note)
            return f"{_demanded(name, demand)}, but here {name} is always {values}{note}"
    clashes = [
        [name for name, demand in goal.items() if name in case and not case[name].meets(demand)]
        for case in possible.cases
    ]
    if not all(clashes):
        return None
    clashing = [_demanded(name, it) for name, it in goal.items() if any(name in each for each in clashes)]
    return f"{listed(clashing)}, which never hold together"


def _demanded(name: str, demand: Demand) -> str:
    parts = [] if demand.equals is None else [f"= {as_typed(demand.equals)}"]
    ends = {"at least": demand.at_least, "at most": demand.at_most}
    parts += [f"{word} {as_typed(end)}" for word, end in ends.items() if math.isfinite(end)]
    return f"{name} {' and '.join(parts)}"
