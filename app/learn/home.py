"""The Learn page with no guide open: all that the course offers, and how far a person has come."""

import re

import htpy as h

from ...engine.challenges import Challenge
from ...views.learn.prose import prose
from ...views.markup import on_click
from ...views.numbers import count
from .learning import Learning
from .lessons.lesson import Lesson


def home(learning: Learning) -> h.Element:
    course = learning.course
    lessons, tours = (
        [_lesson(learning, name, lesson) for name, lesson in listed.items()]
        for listed in (course.lessons, course.tours)
    )
    lessons[:0] = [_withheld(lesson, fault) for lesson, fault in course.withheld.values()]
    challenges = [
        _challenge(name, challenge, learning.best.get(name)) for name, challenge in course.challenges.items()
    ]
    playground = _entry(
        on_click("start_playground"),
        "✎",
        "Build your own network",
        "Change its weights, its input box and its property, and watch every picture follow.",
    )
    return h.div(".home.scroll")[
        h.header[h.h1[course.title], h.div(".prose")[prose(course.summary, None)]],
        h.div(".shelves")[
            h.div[
                _shelf("Lessons", "A few minutes each", lessons),
                _shelf("Playground", None, [playground]),
            ],
            h.div[
                _shelf("Traces", "From bookmark to bookmark", tours),
                _shelf("Challenges", "Par is the fewest fixes that the engine found", challenges),
            ],
        ],
    ]


def _shelf(title: str, aside: str | None, entries: list[h.Element]) -> h.Node:
    heading = h.header(".heading")[h.h2[title], h.div(".aside")[aside]]
    return h.section(".card.shelf")[heading, entries] if entries else None


def _entry(
    action: dict[str, str],
    mark: h.Node,
    title: str,
    summary: h.Node,
    state: h.Node = None,
    done: bool = False,
) -> h.Element:
    return h.button(action, class_=["entry", {"done": done}], aria_label=title)[
        h.span(".mark")["✓" if done else mark],
        h.span(".about")[h.b[title], h.span[summary]],
        h.span(".state")[state],
    ]


def _lesson(learning: Learning, name: str, lesson: Lesson) -> h.Element:
    done, steps = sum(progress.complete for progress in learning.progress(name)), len(lesson.steps)
    state = f"{done} of {steps} done" if done else count(steps, "step")
    summary = prose(lesson.summary, None, inline=True)
    return _entry(on_click("start_lesson", name), _number(name), lesson.title, summary, state, done == steps)


def _withheld(lesson: Lesson, fault: str) -> h.Element:
    return h.div(".entry.withheld")[
        h.span(".mark")["!"],
        h.span(".about")[h.b[lesson.title], h.span(translate="no")[f"{fault}."]],
        h.span(".state")["not open"],
    ]


def _challenge(name: str, challenge: Challenge, best: int | None) -> h.Element:
    state = [
        h.span[f"{challenge.goal}, par {challenge.par}"],
        None if best is None else h.span[f"your best: {best}"],
    ]
    action = on_click("start_challenge", name)
    return _entry(action, _number(name), challenge.title, challenge.summary, state, best is not None)


def _number(name: str) -> str:
    """The one that its file's name starts with, so that a teacher's own files renumber nothing."""
    found = re.match(r"0*(\d{1,2})(?!\d)", name)
    return found[1] if found else "•"
