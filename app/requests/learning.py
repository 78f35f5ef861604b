"""Requests of a lesson."""

from ..fields import form_fields, real_number, whole_number
from ..learn.walks.walk import Walk
from ..tab import Tab
from .registry import request

_LONGEST_ANSWER = 100


def _walk(tab: Tab) -> Walk:
    return tab.learning.guide_of(Walk, "no lesson is open")


@request
def start_lesson(tab: Tab, name: object, step: object = None) -> None:
    """Steps are counted from 1 here, as in a link."""
    Walk(tab, str(name), None if step is None else whole_number(step, "the step", 1, 2**31) - 1)


@request
def turn_step(tab: Tab, index: object) -> None:
    walk = _walk(tab)
    walk.turn(whole_number(index, "the step", 0, len(walk.lesson.steps) - 1))


@request
def reset_step(tab: Tab) -> None:
    _walk(tab).reset()


@request
def next_step(tab: Tab, direction: object) -> None:
    walk = _walk(tab)
    if 0 <= (index := walk.index + whole_number(direction, "the direction", -1, 1)) < len(walk.lesson.steps):
        walk.turn(index)


@request
def move_in_lesson(tab: Tab, name: object, x: object, y: object = 0) -> None:
    walk = _walk(tab)
    walk.exhibit.move(str(name), real_number(x, "the place"), real_number(y, "the place"))
    walk.look()  # A quick drag may pass through the goal between two redraws.


@request
def answer_question(tab: Tab, answer: object) -> None:
    """The place of a choice, or a form with a number."""
    walk = _walk(tab)
    question = walk.lesson.steps[walk.index].question
    if question and question.choice:
        walk.answer(whole_number(answer, "the choice", 0, len(question.choice) - 1))
    else:
        walk.answer(form_fields(answer).get("answer", "")[:_LONGEST_ANSWER])


@request
def reveal_answer(tab: Tab) -> None:
    _walk(tab).reveal()
