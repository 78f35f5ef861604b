"""What a student can make of each exhibit's facts.

Sound, and not complete: a range holds every value that can be reached, and may hold more.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from ....engine.cancellation import CancelCheck
from ....engine.challenges.standing import STUDENT
from ....engine.diagnosis.critical import Safety
from ....engine.domains.subproblem import SubProblem
from ....engine.errors import Interrupted
from ....engine.graph.network import Neuron
from ....engine.own_code import names_code
from ....engine.proofs.bound_cache import BoundCache
from ....engine.proofs.snapshot import TreeSnapshot, Verdict
from ....engine.proofs.steps import bound_roots
from ....engine.proofs.tree import ProofTree
from ....engine.search.options import STRATEGIES
from ....engine.search.settling import settle
from ....engine.sketches.witness import WitnessSketch
from ....engine.tiler.description import describe_scene
from ....sample_models.scenes import SCENES
from ....views.learn import generators, relu
from ....views.names import Names
from .lesson import Material
from .ranges import EITHER, OneOf, Range, Ranges, Span, Words, always
from .settings import (
    COMPARED,
    FIXES,
    MOST_REPEATS,
    MOST_SHIFT,
    VERDICTS,
    Debug,
    Generators,
    Relu,
    Settings,
    Tiler,
)
from .study import SPLITS_TO_SETTLE, run_to_end, study

_COUNT, _SIZE, _BELOW = Span(0, whole=True), Span(0), Span(high=0)
_VERIFIED, _REFUTED, _OPEN = (VERDICTS[it] for it in (Verdict.UNSAT, Verdict.SAT, Verdict.UNKNOWN))
_OF_THE_ROOT = {"verdict", "bound", "root_bound", "seen", "fixes", "last_fix", "made_by", "open"}
_STUDIED = {"critical", "root_cause", "witness_margin", "found", "interval_bound", *COMPARED}


class Reach(NamedTuple):
    ranges: Ranges
    """Of every fact."""
    cases: Sequence[Ranges] = ({},)
    """Narrower ones that go together. One of these holds at any time."""


def reach(settings: Settings, material: Material, asked: Collection[str], in_time: CancelCheck) -> Reach:
    """The engine is run only for the facts that are `asked`, and their ranges stay wide if not `in_time`."""
    if isinstance(material, WitnessSketch):
        return _witness(material, asked, in_time)
    if isinstance(settings, Debug) and material:
        return _debug(settings, material, asked, in_time)
    if isinstance(settings, Generators):
        return _generators(settings)
    if isinstance(settings, Relu):
        return _relu(settings)
    assert isinstance(settings, Tiler)
    return _tiler(settings)


def _generators(settings: Generators) -> Reach:
    def slid(name: str, first: float, values: range) -> Range:
        if name not in settings.sliders:
            return always(first, f"sliders does not have {name!r}")
        return Span(values[0], values[-1], whole=first == round(first))

    many, lengths = len(settings.generators), [abs(it) for pair in settings.generators for it in pair]
    centre = max(settings.reach, *map(abs, settings.centre))
    radius = many * max(settings.reach + centre + generators.STRIDE, *lengths)
    ranges: dict[str, Range] = {
        **dict.fromkeys(("lower0", "upper0", "lower1", "upper1"), Span(-centre - radius, centre + radius)),
        **dict.fromkeys(("area", "box_area"), Span(0, (2 * radius) ** 2)),
        **dict.fromkeys(("image_area", "interval_area", "growth"), _SIZE),
        **dict.fromkeys(("fill", "image_fill"), Span(0, 100)),
        "waste": Span(1),
        "generators": always(many),
        "angle": slid("angle", settings.angle or 0, range(91)),
        "repeats": slid("repeats", settings.repeats, range(1, MOST_REPEATS + 1)),
    }
    if many == 1:
        ranges |= dict.fromkeys(("area", "fill"), always(0, "one generator makes a line"))
    if settings.box and min(lengths[0], lengths[3]) >= generators.STRIDE:
        ranges["fill"] = Span(100, 100, note="a box fills itself")
    return Reach(ranges)


def _relu(settings: Relu) -> Reach:
    most, least = settings.reach, min(-settings.reach, settings.upper - relu.STRIDE)
    fixed, ends = settings.slope is None, Span(least, most, note="that is the reach")
    ranges = {
        **dict.fromkeys(("lower", "upper", "least"), ends),
        **dict.fromkeys(("slope", "best_slope"), Span(0, 1)),
        "undecided": EITHER,
        "most": Span(0, most - least),
        "height": Span(0, (most - least) / (4 if fixed else 2) + relu.STRIDE),
        "best_height": Span(0, (most - least) / 4),
        "excess": always(1, "without slope, the student cannot choose one") if fixed else Span(1),
    }
    exact: dict[str, Range] = {"undecided": always(False), "height": Span(0, 0), "best_height": Span(0, 0)}
    across: Ranges = {"undecided": always(True), "lower": _BELOW, "upper": _SIZE, "least": _BELOW}
    return Reach(ranges, [across, *({**exact, "lower": side, "upper": side} for side in (_SIZE, _BELOW))])


def _witness(sketch: WitnessSketch, asked: Collection[str], in_time: CancelCheck) -> Reach:
    box = sketch.problem.property.regions[0]
    ranges: dict[str, Range] = {
        **{f"x{k}": Span(float(box.lower[k]), float(box.upper[k]), note="that is the box") for k in (0, 1)},
        "bound": always(sketch.bound),
        "margin": Span(sketch.bound, note="that is the proved bound"),
        "violates": EITHER,
    }
    if {"margin", "violates"}.intersection(asked):
        with suppress(Interrupted):
            cache = BoundCache(sketch.problem, check_cancelled=in_time)
            condition = [bound.value for bound in cache.bounds(SubProblem(0))].index(sketch.bound)
            if (
                settle(cache, SubProblem(0), condition, SPLITS_TO_SETTLE).safety(sketch.layer)
                is Safety.PROVED
            ):
                note = f"abstraction {sketch.layer} is safe"
                ranges |= {"violates": always(False, note), "margin": Span(max(sketch.bound, 0), note=note)}
    cases: list[dict[str, Range]] = [
        {"violates": always(True), "margin": Span(high=0)},
        {"violates": always(False), "margin": _SIZE},
    ]
    return Reach(ranges, cases)


def _tiler(settings: Tiler) -> Reach:
    ranges: dict[str, Range] = {
        **dict.fromkeys(("bound", "seen", "gap", "tile_bound", "tile_seen"), _SIZE),
        **dict.fromkeys(("picked", "legal"), EITHER),
        "cell": _SIZE,
        "tiles": Span(1, whole=True),
        "output": OneOf(tuple(describe_scene(SCENES[settings.scene]).output_names)),
        "noise": always(0, "the detector is hidden") if "detector" in settings.hide else _SIZE,
    }
    if settings.cell and not settings.gap and {"controls", "charts"} <= set(settings.hide):
        ranges["cell"] = OneOf((settings.cell, *settings.cells), "no other is on offer")
    return Reach(ranges)


def _debug(settings: Debug, trace: ProofTree, asked: Collection[str], in_time: CancelCheck) -> Reach:
    network, names = trace.problem.network, Names.of(trace.problem)
    layers, probing = Span(0, network.depth, whole=True), settings.tool == "probe"
    digit = names.form.label if names.form else None
    neurons = (Neuron(layer, k) for layer in network.activations for k in range(network.size(layer)))
    ranges: dict[str, Range] = {
        **dict.fromkeys(("bound", "root_bound", "interval_bound", "seen", "witness_margin"), Span()),
        **dict.fromkeys(("lower", "upper"), Span()),
        **dict.fromkeys(("fixes", "open", "predicted", *COMPARED), _COUNT),
        **dict.fromkeys(("layer", "critical", "root_cause"), layers),
        "verdict": OneOf(tuple(VERDICTS.values())),
        "inputs": always(network.size(0)),
        "neuron": OneOf(tuple(map(names.neuron, neurons)) or (None,)) if "neuron" in asked else always(None),
        "probes": Span(0, network.depth + 1, whole=True) if probing else always(0, "the tool is not 'probe'"),
        "found": EITHER if probing else always(False, "the tool is not 'probe'"),
        "digit": always(digit),
        "radius": always(names.form.radius if names.form else None),
        "correct": EITHER,
        "shift": Span(-MOST_SHIFT, MOST_SHIFT, whole=True),
        **_fixes(settings),
    }
    if settings.tool != "shift":  # Otherwise each shift is a problem of its own.
        ranges["shift"] = always(0, "the tool is not 'shift'")
        ranges["predicted"] = always(names.predicted)
        ranges["correct"] = always(None if digit is None else names.predicted == digit)
        with suppress(Interrupted):
            _narrow(ranges, settings, trace.prefix(trace.fixes), set(asked), in_time)
    verdicts: list[Ranges] = [
        {"verdict": always(_VERIFIED), "bound": _SIZE, "open": always(0)},
        {"verdict": always(_OPEN), "bound": _BELOW, "open": Span(1, whole=True)},
        {"verdict": always(_REFUTED)},
    ]
    fixes: list[Ranges] = [
        {"fixes": Span(1, whole=True)},
        {"fixes": always(0), "last_fix": always(None), "made_by": always(None)},
    ]
    return Reach(ranges, [{**verdict, **made} for verdict in verdicts for made in fixes])


def _fixes(settings: Debug) -> Ranges:
    """A strategy may make any fix. So may a person, who can make it again from a bookmark."""
    stepping = "controls" not in settings.hide or settings.trace is not None  # Check may add fixes.
    if not stepping and "right" in settings.hide:
        note = "hide has both 'controls' and 'right', so no fix can be made"
        return {"fixes": always(0, note), "last_fix": always(None, note), "made_by": always(None, note)}
    if not stepping and settings.moves:  # Without moves, the card at the right offers Finish.
        return {
            "last_fix": OneOf(tuple(FIXES[it] for it in sorted(settings.moves)), "moves has no other"),
            "made_by": always(STUDENT, "hide has 'controls'"),
        }

    def fits(text: str) -> bool:
        names = text.split(" + ")
        known = settings.trace or all(name in (STUDENT, *STRATEGIES) or names_code(name) for name in names)
        return bool(known) and names == sorted(set(names), key=lambda name: (name != STUDENT, name))

    return {
        "last_fix": OneOf(tuple(FIXES.values())),
        "made_by": Words(
            fits,
            f"{STUDENT!r} or a strategy, or several joined by ' + ': {STUDENT!r} first, then from a to z",
        ),
    }


def _narrow(
    ranges: dict[str, Range], settings: Debug, trace: ProofTree, asked: set[str], in_time: CancelCheck
) -> None:
    """By what the engine finds, the cheapest first, so that whatever is found in time counts."""
    if not asked & (_OF_THE_ROOT | _STUDIED):
        return
    cache = BoundCache.of(trace, in_time)
    in_time()
    bound_roots(trace, cache)
    bound, stuck = min(trace.bound[: trace.roots]), ranges["fixes"] != _COUNT
    if settings.trace is None:  # A file's bounds are claims, which Check may change.
        ranges["root_bound"] = always(bound)
        if bound > 0:
            note = "the first bound proves the property"
            ranges |= {"verdict": always(_VERIFIED, note), "fixes": always(0, note), "open": always(0, note)}
            ranges |= dict.fromkeys(("last_fix", "made_by"), always(None, note))
        elif stuck:
            ranges["verdict"] = OneOf((_OPEN, _REFUTED), ranges["fixes"].note)
        unchanging = bound > 0 or stuck
        ranges["bound"] = (
            always(bound, ranges["fixes"].note) if unchanging else Span(bound, note="no fix lowers it")
        )
    for name in sorted(asked & _STUDIED, key=COMPARED.__contains__):
        facts = study(trace, cache, [name]).facts
        ranges |= {other: always(fact) for other, fact in facts.items()}
        if name == "found" and facts["critical"] is None:
            ranges[name] = always(False, "no abstraction is critical")
    if "verdict" in asked and bound <= 0:
        truth = run_to_end(trace.problem, "surgeon", in_time)[0]
        never = {Verdict.UNSAT: Verdict.SAT, Verdict.SAT: Verdict.UNSAT}.get(truth)
        if (
            never
            and never is not TreeSnapshot.latest(trace).verdict
            and isinstance(old := ranges["verdict"], OneOf)
        ):
            note = f"the property is {'true' if truth is Verdict.UNSAT else 'false'}"
            left = tuple(word for word in old.values if word != VERDICTS[never])
            ranges["verdict"] = OneOf(left, ", and ".join(filter(None, (note, old.note))))
