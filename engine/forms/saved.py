"""The form that a problem was made with, found again in its VNN-LIB text."""

from contextlib import suppress

from ..specs.problem import Problem
from .agreement import Agreement
from .box_form import BoxForm
from .monotone import Monotone
from .output_range import OutputRange
from .robustness import robustness_of
from .text import saved_fields, states


def box_form_of(problem: Problem) -> BoxForm | None:
    """The form in the text's comment, but only while it gives the text's very assertions."""
    for kind in (Monotone, Agreement, OutputRange):
        if (fields := saved_fields(problem, kind.kind)) is not None:
            from pydantic import TypeAdapter  # Slow to import, and most problems have no form.

            with suppress(ValueError):
                form: BoxForm = TypeAdapter(kind).validate_python(fields)
                if states(problem, form.text(problem.networks)):
                    return form
    return None


def form_claim(problem: Problem) -> str | None:
    """A form's claim in one sentence. None where the box and the conditions say it all."""
    if form := box_form_of(problem):
        return form.claim()
    if (around := robustness_of(problem)) and not around.is_plain(problem.networks[0]):
        return around.claim(problem.networks[0])
    return None
