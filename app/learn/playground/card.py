"""The playground's card."""

from typing import NamedTuple

import htpy as h

from ....engine.forms.design import LONGEST_CLAIM, MOST_HIDDEN_LAYERS, MOST_NEURONS, Design, design_of
from ....views.markup import note, on_change, on_click, on_submit
from ....views.numbers import count
from ....views.playground.box import box
from ....views.playground.domains import domains
from ....views.playground.network import Place, equation, network
from ...session.gather import gather
from ...session.state import SessionState
from ..guide import guide_card
from .presets import presets
from .showing import NAME


class Typed(NamedTuple):
    """The field of the property."""

    claim: str
    """The last text in it that could be read."""
    text: str
    fault: str | None
    revision: int


def editor(design: Design, row: Place, typed: Typed, state: SessionState) -> h.Element:
    problem = state.moment.trace.problem
    several = len(problem.property.regions[0].conditions) > 1
    body = [
        _start(design),
        network(design, row),
        equation(design, row),
        box(design),
        _claim(typed),
        _domains(state) if design_of(problem) else h.div(".domains"),
        h.div(".buttons")[
            h.span(".muted")["Save as"],
            h.button(data_local="download", data_what="design_network")["ONNX"],
            h.button(data_local="download", data_what="design_property")["VNN-LIB"],
            h.button(on_click("show_challenge_maker"))["Challenge…"],
        ],
    ]
    without = ["timeline"] if several else ["timeline", "conditions"]
    return guide_card("playground", NAME, h.div(".scroll.design")[body], without)


def elsewhere(name: str) -> h.Element:
    body = [
        h.p["The page now shows ", h.b[name], ", which cannot be edited here."],
        note(
            "The playground takes one input box and a chain of dense float32 layers with ReLUs between "
            f"them: up to {MOST_HIDDEN_LAYERS} hidden layers, and {MOST_NEURONS} neurons in any layer."
        ),
        h.div(".buttons")[h.button(".primary", on_click("start_playground"))["Back to your design"]],
    ]
    return guide_card("playground", NAME, body)


def _start(design: Design) -> h.Element:
    hidden, named = len(design.layers) - 1, presets()
    options = [
        h.option(value="", selected=design not in named.values(), disabled=True)["Your own design"],
        *(h.option(value=name, selected=preset == design)[name] for name, preset in named.items()),
    ]
    return h.div(".start")[
        h.select(on_change("open_preset"), aria_label="Start from")[options],
        h.span(".muted")[count(hidden, "ReLU layer")],
        h.span(".stepper")[
            h.button(on_click("remove_layer"), disabled=not hidden, aria_label="One layer less")["−"],
            h.button(
                on_click("add_layer"), disabled=hidden == MOST_HIDDEN_LAYERS, aria_label="One layer more"
            )["+"],
        ],
    ]


def _claim(typed: Typed) -> h.Element:
    field = h.input(
        name="claim",
        value=typed.text,
        maxlength=LONGEST_CLAIM,
        autocomplete="off",
        spellcheck="false",
        title="Linear inequalities over the outputs, such as y0 > y1 and (y0 < 3 or 2 y1 >= -1)",
    )
    fault = typed.fault and f"Not understood: {typed.fault}. The page still shows “{typed.claim}”."
    return h.form(".claim", on_change("type_claim"), on_submit("type_claim"), data_revision=typed.revision)[
        h.label["Prove", field], h.p(".note.bad", role="status")[fault]
    ]


def _domains(state: SessionState) -> h.Element:
    """The intervals of so small a network take less time than its markup does."""
    scene = gather(state)[0]
    return domains(scene, state.cache.tightened.intervals(scene.sub).bound(scene.goal))
