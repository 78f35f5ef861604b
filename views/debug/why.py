"""Why the proof fails, or why it holds, in a few sentences made from the actual numbers."""

import math

import htpy as h

from ...engine.diagnosis.critical import Diagnosis, Probe
from ...engine.diagnosis.unbounded import Cause
from ...engine.ops import Rounding
from ...engine.proofs.fixes import Tighten
from ...engine.proofs.snapshot import Verdict
from ..claim import misclassified, requirement
from ..markup import heading, note, on_click, waiting
from ..names import SAFETY_MARKS, abstraction
from ..numbers import brief, count, number
from ..tiler.origin import tile_violation
from .claims import claims
from .models.diagnosis import DiagnosedNode
from .models.node import HiddenHints
from .unbounded import unbounded_words

_MOST_CHIPS, _LAST_CHIPS = 7, 3
_YOURS_TO_FIND = (
    "Where it goes wrong is for you to work out. Look through the abstractions for the first one with points "
    "that lead to a violation, and see below where the margin goes."
)


def why(scene: DiagnosedNode) -> h.Node:
    title, words = _explain(scene)
    warning = misclassified(scene.names)
    return [
        heading(title),
        h.p(".fault")[warning] if warning else None,
        words,
        _probes(scene),
        _tightened(scene),
        map(note, [*scene.network.notes, *scene.names.remarks]),
        _rounding(scene),
        claims(scene),
    ]


def _rounding(scene: DiagnosedNode) -> h.Node:
    """Of the whole proof, wherever in it the selection is."""
    if (cover := scene.cover) is None:
        return None
    amount = f"at most {number(cover.rounding)}" if math.isfinite(cover.rounding) else "an unbounded amount"
    moves = f"moves the margin by {amount}" + " before the final activation" * cover.before_activation
    if cover.covered:
        return note(h.b[f"The whole proof holds in {cover.type} too: "], f"rounding {moves}.")
    return note(
        h.b["The proof is for real numbers. "],
        f"The worst {cover.type} rounding {moves}, ",
        f"and a leaf's bound of {scene.margin(cover.bound)} does not cover that.",
    )


def _tightened(scene: DiagnosedNode) -> h.Node:
    if not scene.sub.tightenings or scene.state is None or scene.empty or scene.counterexample:
        return None
    activations, relaxations = scene.network.activations, scene.state.relaxations
    unstable = sum(
        len(each.relaxed) for k, each in relaxations.items() if not isinstance(activations[k], Rounding)
    )
    slopes = " The slopes are tuned for this condition." if unstable else ""
    return note(f"Its ranges are tightened, with {count(unstable, 'neuron')} undecided.{slopes}")


def unbroken(formula: str) -> str:
    """A short formula stays on one line."""
    return formula.replace(" ", "\u00a0") if len(formula) < 32 else formula


def _explain(scene: DiagnosedNode) -> tuple[str, h.Node]:
    snapshot, diagnosis = scene.snapshot, scene.diagnosis
    wanted = requirement(scene.names, scene.goal)
    unproved = scene.bound and scene.bound.value <= 0 and not scene.by_intervals
    unconfirmed = scene.counterexample or (scene.proved and unproved)
    if scene.unchecked and unconfirmed:
        return "What the file claims", h.p[_claimed(scene), " Press Check to test that."]
    if scene.tile_violation:
        return "Why the claim fails", tile_violation(scene.tile_violation)
    if scene.names.subject and scene.counterexample:
        return "Why the claim fails", waiting("Looking for a real state…")
    if found := scene.counterexample:
        broken = requirement(
            scene.names.given, scene.problem.property.given.regions[found.region].conditions[found.condition]
        )
        return "Why the property is false", h.p[
            h.b(".bad")["A real input breaks it. "],
            f"It lies in the input box, and when onnxruntime runs it, “{unbroken(broken)}” fails. ",
            "In real arithmetic the condition holds, so the cause is the rounding of the file's own type."
            if scene.outcome.bounds[found.condition] > 0
            else f"So {abstraction(0)} itself is unsafe, and no fix can help.",
        ]
    if scene.empty:
        return "Why this branch is closed", h.p[
            h.b(".good")["It is empty. "],
            "No input meets all of its splits at once, so nothing is left to prove.",
        ]
    if scene.bound is None:
        return "Why the proof fails", waiting(f"Pushing the {scene.set_name} through the network…")
    if scene.proved:
        return "Why the proof holds", _proved(scene, wanted, scene.bound.value)
    title = "Why the proof fails"
    if snapshot.subtree_bounds[scene.node] > 0:
        title = "Why this needed a fix"
    if (lacking := scene.unbounded) and lacking.cause is not Cause.INHERITED:
        return title, h.p[
            h.b(".cause")["There is no bound. "],
            unbounded_words(scene, lacking),
            " Fixes before it can narrow that range, unless a real input takes it there.",
        ]
    if not math.isfinite(scene.bound.value):
        return title, h.p[
            f"The {scene.set_name}'s numbers overflow, so it gives no bound. A smaller input box may."
        ]
    if scene.tie and scene.hidden < HiddenHints.DIAGNOSIS:
        return title, h.p[
            h.b["It is a tie. "],
            f"“{unbroken(wanted)}” allows a margin of exactly 0, but a {scene.set_name} needs one above 0. ",
            "Intervals prove the tie, and "
            + ("Tighten uses them." if scene.allows(Tighten()) else "auto uses them."),
        ]
    if diagnosis is None:
        shown = f"{scene.margin_name} ≥ {scene.margin(scene.bound.value)}"
        words = f"The {scene.set_name} only shows {shown}, and a proof needs more than 0."
        if scene.hidden is HiddenHints.DIAGNOSIS:
            return title, [h.p[words], note(_YOURS_TO_FIND)]
        return title, [h.p[words], waiting("Searching each abstraction for a witness…")]
    return title, h.p[_failure(scene, diagnosis)]


def _claimed(scene: DiagnosedNode) -> str:
    if scene.counterexample or scene.bound is None:
        return "It records a counterexample here."
    recorded, own = scene.margin(scene.outcome.bounds[scene.condition]), scene.margin(scene.bound.value)
    return f"It records the bound {recorded} here, but this {scene.set_name} gives {own}."


def _proved(scene: DiagnosedNode, wanted: str, own: float) -> h.Node:
    snapshot, recorded = scene.snapshot, scene.outcome.bounds[scene.condition]
    where = "throughout the input box" if scene.node < snapshot.trace.roots else "in this branch"
    if own > 0:
        reason = (
            f"Every point of {abstraction(scene.network.depth)} has "
            f"{scene.margin_name} ≥ {scene.margin(own)}, "
            "and the real outputs are among them."
        )
    elif scene.by_intervals:
        shown = unbroken(f"{scene.margin_name} ≥ {scene.margin(recorded)}")
        reason = (
            f"Intervals show it: their dashed box has {shown}, and holds the real outputs. "
            f"The {scene.set_name} alone gives {scene.margin(own)}, which is no proof."
        )
    else:
        reason = (
            f"The parent's bound, {scene.margin(recorded)}, holds in its branches too, though this "
            f"{scene.set_name} alone gives {scene.margin(own)}."
        )
    if snapshot.verdict is Verdict.UNSAT and scene.unchecked:
        rest = " The file claims the same of every other branch; Check proves them again."
    elif snapshot.verdict is Verdict.UNSAT:
        fixes = count(snapshot.fixes, "fix", "fixes")
        rest = f" Nothing is left open, so the property is verified, with {fixes}."
    elif snapshot.trace.bound[scene.node] <= 0:
        rest = " Other conditions are still open here."
    else:
        rest = (
            "" if snapshot.refutation else f" Still open: {count(len(snapshot.open_nodes), 'sub-problem')}."
        )
    return h.p[h.b(".good")[f"“{wanted}” is proved {where}. "], reason, rest]


def _failure(scene: DiagnosedNode, diagnosis: Diagnosis) -> h.Node:
    witness, critical, margin = diagnosis.witness, diagnosis.critical, scene.margin_name
    if witness is None or critical is None:
        bound = scene.margin(scene.outcome.bounds[scene.condition])
        return [
            h.b["There is no critical abstraction. "],
            f"The bound {bound} is not above 0, so it proves nothing, but no point that leads to a ",
            "violation was found" if diagnosis.doubtful else "violation exists",
            f", not even in {abstraction(scene.network.depth)}.",
        ]
    value = brief(witness.margin, abs(scene.outcome.bounds[scene.condition]))
    ending = (
        f"ends at {unbroken(f'{margin} = {value}')}"
        if len(scene.goal.rows) == 1
        else f"ends with a margin of {value}"
    )
    if critical == 0 and diagnosis.hull:
        return [
            h.b(".cause")[f"{abstraction(0)} is the critical abstraction. "],
            f"The box also holds points between the inputs' allowed values, and one of its points {ending}. ",
            "Bisecting such an input leaves them out.",
        ]
    if critical == 0:
        return [
            h.b(".cause")[f"{abstraction(0)} is the critical abstraction. "],
            f"A real input {ending}, so no fix can give a proof. ",
            None if diagnosis.counterexample else "onnxruntime rounds differently and does not confirm it.",
        ]
    point = witness.values[critical].tolist() if scene.network.size(critical) <= 3 else []
    place = ", ".join(brief(value, max(map(abs, point))) for value in point)
    where = f", ({place})," if len(point) > 1 else ""
    return [
        h.b(".cause")[f"{abstraction(critical)} is the critical abstraction. "],
        f"No point of {abstraction(critical - 1)} was found to violate the property. "
        if diagnosis.doubtful
        else f"Every point of {abstraction(critical - 1)} is proved to satisfy the property. ",
        f"The {scene.names.step_in_block(critical - 1)} ",
        None if scene.names.block_of(critical - 1) else "after it ",
        "adds points that the network never reaches, ",
        f"and one of them{where} {ending}.",
        f" That is a flaw of the {scene.set_name}, not a counterexample."
        if scene.node < scene.snapshot.trace.roots
        else None,
    ]


def _probes(scene: DiagnosedNode) -> h.Node:
    """The smallest margin that the search found in each probed abstraction, up to the first unsafe one."""
    if scene.counterexample or not (scene.diagnosis and (probes := scene.diagnosis.probes)):
        return None
    critical = scene.diagnosis.critical
    shown = [probe for probe in probes if critical is None or probe.layer <= critical]
    shown = [probe for probe in shown if scene.safety(probe.layer)]
    # Up to the next probe every step is exact, so those abstractions share one result.
    lasts = [probe.layer - 1 for probe in shown[1:]] + [shown[-1].layer]
    chips = [
        _chip(scene, probe, last if len(shown) < 4 else probe.layer)
        for probe, last in zip(shown, lasts, strict=True)
    ]
    hint = "Each probe searches one abstraction for its smallest margin. Below 0, it has found a witness."
    offer = "Settle whether the likely safe abstractions are safe, by splitting the neurons after them"
    return h.p(".probes")[
        h.span(title=hint)["Probes, least margin:"],
        ["…", chips[-_LAST_CHIPS:]] if len(chips) > _MOST_CHIPS else chips,
        h.button(".small", on_click("prove"), title=offer)["Prove it"] if scene.diagnosis.doubtful else None,
    ]


def _chip(scene: DiagnosedNode, probe: Probe, last: int) -> h.Element:
    sign, style = SAFETY_MARKS[probe.safety]
    name = abstraction(probe.layer) + (f"–{abstraction(last)}" if last > probe.layer else "")
    margin, about = "no point", "no point found meets the splits"
    if math.isfinite(probe.margin):
        margin = scene.margin(probe.margin)
        about = f"the smallest margin found is {margin}"
    hint = f"{abstraction(probe.layer)} is {probe.safety.value}: {about}"
    chip = h.button(on_click("select_layer", probe.layer), class_=["chip", style], title=hint)
    return chip[f"{sign} {name} ", h.b[margin]]
