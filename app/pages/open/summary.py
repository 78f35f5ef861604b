"""What the Open dialog says under a form: its property in plain words, and what a few runs already show."""

from contextlib import suppress

import htpy as h

from ....engine.errors import InputError
from ....engine.forms.agreement import Agreement
from ....engine.forms.box_form import BoxForm
from ....engine.forms.monotone import Monotone
from ....engine.forms.output_range import OutputRange
from ....engine.forms.ranges import ranges_property
from ....engine.forms.robustness import Robustness
from ....engine.specs.problem import Problem
from ....views.claim import claim, misclassified, odd_radius, preparation
from ....views.images import data_url
from ....views.markup import note
from ....views.names import Names
from ....views.numbers import brief, precise, subscript
from .draft import Draft
from .forms import Mistyped, Source


def summary(draft: Draft) -> tuple[h.Node, bool]:
    """The words, and whether the draft is complete."""
    try:
        draft.networks()
        if draft.source is Source.FILE:
            return None, bool(draft.text("property"))
        return _words(draft), True
    except InputError as error:
        hint = None
        if draft.source is Source.RANGE:  # It helps to choose the ends.
            with suppress(InputError):
                hint = _reach(draft, draft.forms.output_range())
        if isinstance(error, Mistyped):
            return h.div[h.p(".fault")[f"Not valid: {error}."], hint], False
        return h.div[note(f"Not complete: {error}."), hint], False


def _says(words: str) -> h.Node:
    return h.p["It says: ", h.b[words], "."]


def _words(draft: Draft) -> h.Node:
    forms, network = draft.forms, draft.network
    if draft.source is Source.ROBUSTNESS:
        return _robustness(draft, forms.robustness(draft.examples))
    if draft.source is Source.CONDITIONS:
        problem = Problem(network, ranges_property(network, forms.box(), forms.conditions()))
        return h.div[_says(claim(Names(problem), problem.property))]
    form = forms.box_form(draft.source, draft.networks())
    return h.div[_says(form.claim()), _sampled(draft, form)]


def _robustness(draft: Draft, form: Robustness) -> h.Node:
    problem = Problem(draft.network, form.property(draft.network))
    names = Names(problem, form)
    warning = misclassified(names) or odd_radius(form)
    remarks = draft.examples.remarks if draft.examples else ()
    words = [
        _says(claim(names, problem.property) if form.is_plain(draft.network) else form.claim(draft.network)),
        h.p[preparation(form)],
        h.p(".fault")[warning]
        if warning
        else note(f"The network classifies the centre as {names.label(form.label)}."),
        note(" ".join(remarks)) if remarks else None,
    ]
    picture = h.img(src=data_url(names.image.pixels(names.centre)), alt="The centre") if names.image else None
    return [picture, h.div[words]]


def _sampled(draft: Draft, form: BoxForm) -> h.Node:
    match form:
        case OutputRange():
            return _reach(draft, form)
        case Monotone():
            return _changes(draft, form)
        case Agreement():
            difference = form.sampled(draft.networks())
            return _seen(
                f"they differ by up to {_beside(difference, form.tolerance)}", difference, form.tolerance
            )
    return None


def _beside(value: float, tolerance: float) -> str:
    """With the figures that tell it from the tolerance."""
    return precise(value, abs(value - tolerance), 1) if brief(value) == brief(tolerance) else brief(value)


def _seen(words: str, worst: float, tolerance: float) -> h.Node:
    if worst > tolerance:
        return note(f"At sampled inputs {words}, so expect a counterexample.")
    exact = "" if tolerance else " With a tolerance of 0 a proof is unlikely, as it has no margin."
    return note(f"At sampled inputs {words}.{exact}")


def _reach(draft: Draft, form: OutputRange) -> h.Node:
    least, most = form.sampled(draft.network)
    subject = "the outputs run" if form.output is None else f"y{subscript(form.output)} runs"
    low, high = (precise(end, most - least) for end in (least, most))
    return note(f"At sampled inputs {subject} from {low} to {high}.")


def _changes(draft: Draft, form: Monotone) -> h.Node:
    seen, output = form.sampled(draft.network), f"y{subscript(form.output)}"
    wrong = "falls" if form.rising else "rises"
    if seen.wrong:
        found = f"{output} {wrong} by up to {_beside(seen.wrong, form.tolerance)}"
    elif seen.largest:
        found = f"{output} moves by up to {brief(seen.largest)}, and never {wrong}"
    else:
        found = f"{output} does not change with x{subscript(form.input)}"
    why = "The automatic tolerance comes from these samples. A proof needs one above 0."
    return [_seen(found, seen.wrong, form.tolerance), None if draft.text("tolerance") else note(why)]
