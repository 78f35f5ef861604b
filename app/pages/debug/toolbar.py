"""The bars above the cards: the problem, its verdict, what is going on, and the controls."""

import math

import htpy as h

from ....engine.domains.deepz import DEEPZ
from ....engine.domains.domain import Domain
from ....engine.forms.robustness import NORMS
from ....engine.proofs.settings import MOST_NEURONS_A_FIX
from ....engine.proofs.snapshot import Verdict
from ....engine.search.options import MOST_LAYERS_BACK, STRATEGIES, Tactic
from ....engine.specs.problem import Problem
from ....views.claim import claim
from ....views.debug.domains import domain_picker
from ....views.debug.models.diagnosis import DiagnosedNode
from ....views.images import data_url
from ....views.markup import number_field, on_change, on_click
from ....views.names import Names, short_name
from ....views.numbers import count, pixel_amount
from ...quotas.turns import current_limits
from ...session.debug_session import DebugSession
from ...session.history import Moment
from ...session.jobs import Job
from ...session.state import SessionState
from ...session.worker import FINISHING, RUNNING

_VERDICTS = {Verdict.UNSAT: "✓ Verified", Verdict.SAT: "✕ Counterexample", Verdict.UNKNOWN: "Not proved yet"}
_NARROW = "max-width:230px;text-overflow:ellipsis"
_STRATEGY_HINTS = {
    "deepz": "One bound, and no fixes",
    "surgeon": "Split a neuron at the root cause",
    "random": "Bisect a random input",
    "gradient": "Bisect the input with the largest width × gradient",
    "auto": "Attack, tighten, bisect and split, by what works",
}


def title(state: SessionState) -> h.Node:
    problem, names = state.moment.trace.problem, state.names
    resize = None
    if names.form:
        resize = h.label(title="Changing it opens a new problem. Undo returns to this one.")[
            "radius" if names.form.norm == math.inf else f"{NORMS[names.form.norm]} radius",
            h.input(on_change("set_radius"), value=pixel_amount(names.form.radius), size=7),
        ]
    picture = data_url(names.image.pixels(names.centre)) if names.image else None
    return [
        h.img(on_click("show_detail", "input"), src=picture, alt="The input") if picture else None,
        h.span(".pair")[
            h.span(".named")[h.b(title=problem.name)[problem.name], resize],
            h.button(".link", on_click("show_property"), title="Show the whole property, or change it")[
                claim(names, problem.property)
            ],
        ],
    ]


def _domain(domain: Domain) -> h.Node:
    """The default goes without saying."""
    hint = f"Every bound and picture here is of the domain {domain.name}"
    return None if domain is DEEPZ else h.span(".pill.domain", title=hint)[short_name(domain.name)]


def plain_title(names: Names, problem: Problem, domain: Domain = DEEPZ) -> h.Node:
    """For a page on which the problem cannot be changed."""
    return [
        h.span(".pair")[
            h.b(title=problem.name)[problem.name], h.span(".muted")[claim(names, problem.property)]
        ],
        _domain(domain),
    ]


def certifying(debug: DebugSession, state: SessionState) -> h.Node:
    if state.snapshot.verdict is not Verdict.UNSAT or state.moves or current_limits():
        return None
    if (made := debug.certificate) and made.is_of(state.snapshot):
        hint = (
            "The checker has accepted it. To check it again, click the property and save it and the network."
        )
        return h.button(data_local="download", data_what="certificate", title=hint)["Save certificate"]
    hint = (
        "Write the proof as a certificate, and have a checker that shares no bounds with the engine test it"
    )
    return h.button(on_click("certify"), title=hint, disabled=bool(debug.worker.activity))["Certify"]


def verdict(scene: DiagnosedNode, beside: h.Node = None) -> h.Node:
    snapshot = scene.snapshot
    facts = [f"proved ≥ {scene.margin(snapshot.bound)}"] * math.isfinite(snapshot.bound)
    facts += [f"smallest seen {scene.margin(snapshot.seen)}"] * math.isfinite(snapshot.seen)
    lines = [f"{fact}, " for fact in facts[:-1]] + facts[-1:]
    pill: h.Node = h.span(class_=["pill", snapshot.verdict.value])[_VERDICTS[snapshot.verdict]]
    if scene.tile_violation and not scene.tile_violation.real:
        pill = h.span(".pill.unknown")["Violated in the enclosure"]
    if scene.unchecked:
        hint = "The bounds are the file's own claims until Check has proved them again"
        pill = [
            h.span(".pill.unchecked", title=hint)[f"{_VERDICTS[snapshot.verdict].lstrip('✓✕ ')}, unchecked"],
            h.button(on_click("check"), title=hint)["Check"],
        ]
    elsewhere = snapshot.refutation and snapshot.refutation.node != scene.node
    return [
        pill,
        beside,
        h.button(".link", on_click("select_node", snapshot.refutation.node))["show it"]
        if snapshot.refutation and elsewhere
        else None,
        h.span(".muted.pair")[h.span["margin: ", lines[0]], [h.span[line] for line in lines[1:]]]
        if lines
        else None,
    ]


def activity(debug: DebugSession, state: SessionState, jobs: list[Job]) -> h.Node:
    label = debug.worker.activity
    if label in (RUNNING, FINISHING):
        label = (
            f"{label}: {count(state.snapshot.fixes, 'fix', 'fixes')}, {len(state.snapshot.open_nodes):,} open"
        )
    if label and debug.progress:
        label = f"{label}: {debug.progress}"
    label = label or (jobs[0].label if jobs else None)
    return [h.span(".spinner"), f"{label}…"] if label else None


def controls(debug: DebugSession, state: SessionState) -> h.Node:
    tactic, moment, busy = state.tactic, state.moment, debug.worker.activity
    can_go = moment.cursor < moment.length or state.snapshot.verdict is Verdict.UNKNOWN

    def setting(name: str, label: str, values: range, hint: str) -> h.Element:
        options = [h.option(value=value, selected=value == getattr(tactic, name))[value] for value in values]
        return h.label(title=hint)[label, h.select(on_change(f"set_{name}"), aria_label=name)[options]]

    def button(action: str, text: str, hint: str, enabled: bool, style: str | None = None) -> h.Element:
        name = hint.split(":")[0].split(" (")[0]
        return h.button(
            on_click(*action.split()), class_=style, title=hint, aria_label=name, disabled=not enabled
        )[text]

    offered = {each.strategy: each for each in (*map(Tactic, STRATEGIES), debug.first_tactic, tactic)}
    strategies = [
        h.option(value=name, selected=name == tactic.strategy, title=_hint(each))[
            name, None if each.loaded else " (not loaded)"
        ]
        for name, each in offered.items()
    ]
    settings = [
        setting("k", "k", range(1, MOST_NEURONS_A_FIX + 1), "How many neurons each fix splits"),
        setting(
            "beta", "β", range(MOST_LAYERS_BACK + 1), "How many activations before the root cause to split"
        ),
    ]
    return [
        domain_picker(state.domains, state.cache.domain),
        h.label(title=_hint(tactic))[
            "strategy",
            h.select(on_change("set_strategy"), aria_label="Strategy", style=_NARROW)[strategies],
        ],
        h.span(".settings")[settings if tactic.strategy == "surgeon" else None],
        button("undo", "↶", "Undo (Ctrl+Z)", bool(debug.history.undos)),
        button("redo", "↷", "Redo (Ctrl+Shift+Z)", bool(debug.history.redos)),
        button("back", "◂ Back", "Back: show the trace one fix earlier (←)", moment.cursor > 0),
        button("step", "Step ▸", "Step: make the next fix (→)", can_go, "primary"),
        button("stop debug", "■ Stop", "Stop (Esc)", True, "go")
        if busy
        else button("run", "Run ▸▸", "Run: go on to a verdict with the chosen strategy (R)", can_go, "go"),
        button(
            "finish",
            "Finish",
            "Finish: hand the open sub-problems over to auto, whatever strategy is chosen (F)",
            can_go and busy != FINISHING and state.may_finish,
        ),
    ]


def _hint(tactic: Tactic) -> str:
    if not tactic.loaded:
        return f"{tactic.strategy} is only named by a file. Start zonoscope with --strategy to load it."
    return _STRATEGY_HINTS.get(tactic.strategy, f"Your own strategy, {tactic.strategy}")


def scrubber(moment: Moment) -> h.Node:
    limits = number_field(moment.length, moment.cursor) | {"type": "range"}
    return h.input(on_change("scrub"), limits, disabled=not moment.length, aria_label="Number of fixes shown")
