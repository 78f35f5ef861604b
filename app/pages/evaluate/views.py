"""The view of the Evaluate page."""

from collections.abc import Sequence
from functools import partial

import htpy as h
import numpy as np
import param
from numpy.typing import NDArray

from ....engine.evaluation.record import Evaluation
from ....views.compare.series import series_ink
from ....views.drawing import Line, legend
from ....views.evaluate.curves import curves
from ....views.evaluate.gallery import PAGE_INPUTS, filters, gallery
from ....views.evaluate.hardness import Profile, by_depth, profile
from ....views.evaluate.tables import WORDS, by_class, by_radius, headline
from ....views.markup import heading, note, on_change, on_click, own_name, waiting
from ....views.numbers import count, pixel_amount
from ...components.parts import Parts
from ...components.plots import Chart, SteppedPlot
from ...components.view import View
from ...session.pages import Page
from .form import intro, setup_card
from .frame import ACCURACY, UNSTABLE, WIDTH
from .keeping import title
from .session import EvaluateSession, Selection, Shown
from .store import EvaluateStore


class EvaluateView(View[EvaluateStore]):
    page = Page.EVALUATE
    plots = (
        (ACCURACY, partial(Chart, data=Line)),
        *((it, partial(SteppedPlot, compact=True)) for it in (UNSTABLE, WIDTH)),
    )

    @param.depends("store.revision")
    def draw(self) -> Parts:
        session = self.store.evaluate
        running, shown, setup = session.running, session.shown, session.setup
        remarks = [*shown.evaluation.doubts(), *shown.evaluation.data.remarks] if shown else []
        clearable = bool(shown or setup.networks or setup.inputs is not None or setup.labels)
        html: dict[str, h.Node] = {
            "evaluate-setup": setup_card(setup, running, remarks, clearable),
            "evaluate-intro": None if shown else intro(session.kept()),
            "activity": _activity(session, running),
        }
        if shown is None:
            ask = (
                f"Drop {setup.lacking} on the page, or use Open."
                if setup.lacking
                else "Check the set-up, and press Run."
            )
            about = h.span(".muted")["Certified accuracy over a data set"]
            return Parts.of(html | {"title": about, "verdict": h.span(".muted")[ask], "controls": None})
        evaluation, chosen = shown.evaluation, shown.selection
        drawing = curves(evaluation, chosen.method, evaluation.radii[chosen.radius])
        found = [
            shown.profiles.get((chosen.radius, k, chosen.method)) for k in range(len(evaluation.networks))
        ]
        ready = {k: it for k, it in enumerate(found) if isinstance(it, Profile) and not running}
        html["hardness"] = (
            note("The inputs are diagnosed once the run has ended.")
            if running
            else _hardness(evaluation.networks, found)
        )
        html[f"{ACCURACY}-legend"] = legend(drawing)
        plots = {ACCURACY: drawing, UNSTABLE: by_depth(ready, "unstable"), WIDTH: by_depth(ready, "width")}
        return Parts.of(html | _results(shown, chosen), plots)


def _activity(session: EvaluateSession, running: bool) -> h.Node:
    if running:
        return [h.span(".spinner"), own_name(f"{session.progress or 'Reading the inputs'}…")]
    if session.shown and not session.shown.evaluation.finished:
        return "Unfinished: inputs not yet tried count as undecided. Run goes on."
    return None


def _results(shown: Shown, chosen: Selection) -> dict[str, h.Node]:
    evaluation = shown.evaluation
    everywhere, radius = evaluation.outcomes(chosen.network, chosen.method), evaluation.radii[chosen.radius]
    outcomes, at = everywhere[:, chosen.radius], f"at radius {pixel_amount(radius)}"
    size = count(len(evaluation.data), "input") + ("" if shown.work else ", with their recorded outcomes")
    saving = [
        h.button(".link", data_local="download", data_what=what, title=hint)[name]
        for name, what, hint in (
            ("CSV", "outcomes", "Save the outcome of every input"),
            ("LaTeX", "accuracy_table", "Save the table, for every network and method"),
            ("PDF", "accuracy_figure", "Save the curves"),
        )
    ]
    which = own_name(evaluation.networks[chosen.network])
    return _gallery(evaluation, chosen, outcomes) | {
        "title": [h.b[own_name(title(evaluation))], h.span(".muted")[size]],
        "verdict": headline(outcomes, radius),
        "controls": [
            _picker("network", "choose_evaluated_network", evaluation.networks, chosen.network),
            _picker("method", "choose_method", [each.name for each in evaluation.methods], chosen.method),
        ],
        "classes-heading": heading("By class", at),
        "classes": by_class(evaluation, outcomes, chosen.label),
        "radii-heading": heading([which, ", by radius"], saving),
        "radii": by_radius(evaluation, everywhere, chosen.radius),
        "hardness-heading": heading("Why it is hard to verify", at),
    }


def _picker(caption: str, action: str, names: Sequence[str], chosen: int) -> h.Node:
    if len(names) == 1:
        return None
    if sum(len(name) + 4 for name in names) > 44:
        options = [h.option(value=str(k), selected=k == chosen)[name] for k, name in enumerate(names)]
        return h.label[caption, h.select(on_change(action), aria_label=caption)[options]]
    tabs = [
        h.button(on_click(action, k), aria_pressed=str(k == chosen).lower())[own_name(name)]
        for k, name in enumerate(names)
    ]
    return [h.span(".muted")[caption], h.span(".tabs")[tabs]]


def _gallery(evaluation: Evaluation, chosen: Selection, outcomes: NDArray[np.str_]) -> dict[str, h.Node]:
    data = evaluation.data
    in_class = np.full(len(data), True) if chosen.label is None else data.labels == chosen.label
    found = np.flatnonzero(in_class if chosen.outcome is None else in_class & (outcomes == chosen.outcome))
    page = min(chosen.page, max(len(found) - 1, 0) // PAGE_INPUTS)
    first, last = page * PAGE_INPUTS, min((page + 1) * PAGE_INPUTS, len(found))
    pager: h.Node = [
        h.button(".link", on_click("turn_gallery", page - 1), disabled=not page)["◂ Earlier"],
        f"{first + 1:,} to {last:,}",
        h.button(".link", on_click("turn_gallery", page + 1), disabled=last == len(found))["Later ▸"],
    ]
    of_class = None if chosen.label is None else [" of class ", own_name(data.class_name(chosen.label))]
    none = f"No input here is {WORDS[chosen.outcome]} at this radius." if chosen.outcome else "There is none."
    return {
        "gallery-heading": [
            heading(
                ["Inputs", of_class], ["Click one to debug it", pager if len(found) > PAGE_INPUTS else None]
            ),
            filters(outcomes[in_class], chosen.outcome),
        ],
        "gallery": gallery(evaluation, chosen.network, outcomes, found[first:last].tolist()) or note(none),
    }


def _hardness(names: Sequence[str], found: Sequence[Profile | str | None]) -> h.Node:
    layers = [layer for each in found if isinstance(each, Profile) for layer in each.hardness.layers]
    widest = max((layer.width for layer in layers if np.isfinite(layer.width)), default=0.0)
    return [
        h.section[
            h.h3(style=f"color:var(--{series_ink(k)})")[own_name(name)] if len(names) > 1 else None,
            waiting("Diagnosing…")
            if it is None
            else note(it)
            if isinstance(it, str)
            else profile(it, widest),
        ]
        for k, (name, it) in enumerate(zip(names, found, strict=True))
    ]
