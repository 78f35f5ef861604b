"""Actions of a lesson."""

from ...session.actions import action
from ...session.fields import form_fields, real_number, whole_number
from ..store import LearnStore
from .walk import Walk

_LONGEST_ANSWER = 100


def _walk(store: LearnStore) -> Walk:
    return store.learning.guide_of(Walk, "no lesson is open")


@action
def start_lesson(store: LearnStore, name: object, step: object = None) -> None:
    """Steps are counted from 1 here, as in a link."""
    Walk(store, str(name), None if step is None else whole_number(step, "the step", 1, 2**31) - 1)


@action
def turn_step(store: LearnStore, index: object) -> None:
    walk = _walk(store)
    walk.turn(whole_number(index, "the step", 0, len(walk.lesson.steps) - 1))


@action
def reset_step(store: LearnStore) -> None:
    _walk(store).reset()


@action
def next_step(store: LearnStore, direction: object) -> None:
    walk = _walk(store)
    if 0 <= (index := walk.index + whole_number(direction, "the direction", -1, 1)) < len(walk.lesson.steps):
        walk.turn(index)


@action
def move_in_lesson(store: LearnStore, name: object, x: object, y: object = 0) -> None:
    walk = _walk(store)
    walk.exhibit.move(str(name), real_number(x, "the place"), real_number(y, "the place"))
    walk.look()  # A quick drag may pass through the goal between two redraws.


@action
def answer_question(store: LearnStore, answer: object) -> None:
    """The place of a choice, or a form with a number."""
    walk = _walk(store)
    question = walk.lesson.steps[walk.index].question
    if question and question.choice:
        walk.answer(whole_number(answer, "the choice", 0, len(question.choice) - 1))
    else:
        walk.answer(form_fields(answer).get("answer", "")[:_LONGEST_ANSWER])


@action
def reveal_answer(store: LearnStore) -> None:
    _walk(store).reveal()
