"""From the state to a scene. What is not in the cache yet becomes a job.

The pictures come first, then the diagnosis and the ranking, and last the previews of other candidates.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...engine.diagnosis.projection.axes import suggest
from ...engine.diagnosis.projection.neuron import neuron_picture
from ...engine.diagnosis.projection.overlay import overlay
from ...engine.diagnosis.projection.pictures import Picture, close_up, overview
from ...engine.diagnosis.projection.product import product_picture
from ...engine.diagnosis.projection.regions import Frame
from ...engine.diagnosis.terms import costliest_term
from ...engine.domains.domain import Domain
from ...engine.proofs.bound_cache import BoundCache
from ...engine.proofs.execution import RoundingCover, margin_rounding, rounding_cover
from ...engine.proofs.snapshot import Verdict
from ...engine.search.options import Tactic
from ...views.debug.models.node import HiddenHints
from ...views.debug.scene import Scene
from .candidates import add_advice, add_candidates, add_previews
from .diagnosing import add_diagnosis, attack_other_boxes
from .emptiness import add_empty_nodes
from .focus import axes_in_focus, layer_in_focus, neuron_in_focus, usual_axes
from .jobs import Fetcher, Job, Urgency
from .state import Selection, SessionState


def gather(state: SessionState) -> tuple[Scene, list[Job]]:
    """The scene as far as it is known, and the jobs that would add to it, most urgent first."""
    scene = _bare_scene(state)
    fetch = Fetcher(scene, state.cache)
    _fill(scene, state, fetch)
    if state.snapshot.verdict is Verdict.UNSAT:
        _add_cover(scene, fetch)
    add_empty_nodes(scene, state.selection.folds, fetch)
    return scene, sorted(fetch.jobs, key=lambda job: job.urgency)


def _bare_scene(state: SessionState) -> Scene:
    """What the trace and the selection say by themselves."""
    snapshot, selection, node = state.snapshot, state.selection, state.selection.node
    trace, found, upcoming = (
        snapshot.trace,
        snapshot.refutation,
        None if state.hidden else state.moment.upcoming,
    )
    decision = snapshot.decision_at(node) or (upcoming if upcoming and upcoming.node == node else None)
    condition = selection.condition
    if condition is None and found and found.node == node:
        condition = found.counterexample.condition
    elif condition is None:
        condition = decision.condition if decision else trace.worst_condition(node)
    tactic = Tactic.of(decision.author) if decision else state.tactic
    if not tactic.loaded and tactic.strategy == state.tactic.strategy:
        tactic = state.tactic
    if trace.claims and tactic.strategy == trace.claims.tool:  # Our ranking stands beside its choice.
        tactic = state.tactic
    sub, outcome = trace.subproblem(node), trace.outcome(node)
    scene = Scene(state.names, snapshot, node, sub, outcome, condition, tactic=tactic, decision=decision)
    scene.unchecked, scene.hidden, scene.moves = state.moment.unchecked, state.hidden, state.moves
    scene.intervals, scene.comparing = selection.intervals, selection.comparing
    scene.step, scene.unfolded, scene.opened = selection.step, selection.unfolded, selection.opened
    return scene


def _fill(scene: Scene, state: SessionState, fetch: Fetcher) -> None:
    sub, selection = scene.sub, state.selection
    scene.layer = layer_in_focus(scene, selection)
    scene.state = fetch(("state",), Urgency.PICTURE, "Bounding", lambda a: a.abstractions(sub))
    if scene.state is None or scene.state.empty:
        return
    scene.bounds = fetch(("bounds",), Urgency.PICTURE, "Bounding", lambda a: a.bounds(sub)) or ()
    if scene.bound is None:
        return
    add_diagnosis(scene, selection, fetch)
    condition = scene.condition
    if scene.proved and scene.bounds[condition].value <= 0:
        box = fetch(("intervals",), Urgency.PICTURE, "Bounding", lambda a: a.tightened.intervals(sub))
        scene.by_intervals = box is not None and box.bound(scene.goal) > 0
        scene.intervals |= scene.by_intervals
    if scene.goal.ties.any():
        key = "tie", condition
        scene.tie = bool(
            fetch(key, Urgency.PICTURE, "Bounding", lambda a: a.tightened.proves_tie(sub, condition))
        )
    tuned = fetch(("zonotope", condition), Urgency.PICTURE, "Bounding", lambda a: a.zonotope(sub, condition))
    scene.state = tuned or scene.state
    if (tile := state.moment.tile) and (found := scene.counterexample):
        scene.tile_violation = fetch.drawn((found,), lambda _: tile.explain(found))
    add_candidates(scene, scene.state, selection, fetch)
    scene.layer = layer_in_focus(scene, selection)
    scene.neuron = neuron_in_focus(scene, selection, scene.state, scene.bound)
    scene.term = scene.neuron and costliest_term(scene.state, scene.bound, scene.neuron)
    _add_pictures(scene, selection, fetch)
    _add_overlay(scene, state.domains, fetch)
    scene.rounding = fetch.drawn(
        ("rounding",), lambda a: margin_rounding(a.problem, a.abstractions(sub), scene.goal)
    )
    add_advice(scene, selection, fetch)
    add_previews(scene, fetch)
    attack_other_boxes(scene, fetch)


def _add_pictures(scene: Scene, selection: Selection, fetch: Fetcher) -> None:
    trace, sub, condition, diagnosis = scene.snapshot.trace, scene.sub, scene.condition, scene.diagnosis
    scene.suggestions = fetch.drawn(("axes",), lambda a: suggest(a, sub, condition)) or {}
    if not scene.suggestions:
        return
    usual = tuple(usual_axes(scene, layer) for layer in range(scene.network.depth + 1))
    thumbnails = fetch.drawn(("overview", usual), lambda a: overview(a, sub, condition, usual))
    scene.thumbnails = tuple(_without_hints(scene, picture) for picture in thumbnails or ())
    scene.axes = axes = axes_in_focus(scene, selection)
    above = trace.parent(scene.node)
    parent = None if above is None else trace.subproblem(above)
    picture = fetch.drawn((axes, parent), lambda a: close_up(a, sub, parent, condition, axes))
    scene.picture = picture and _without_hints(scene, picture)
    key = scene.neuron, diagnosis and diagnosis.witness
    if term := scene.term:
        scene.neuron_picture = fetch.drawn(key, lambda a: product_picture(a, sub, condition, term, diagnosis))
    elif neuron := scene.neuron:
        scene.neuron_picture = fetch.drawn(
            key, lambda a: neuron_picture(a, sub, condition, neuron, diagnosis, magnify=True)
        )


def _add_cover(scene: Scene, fetch: Fetcher) -> None:
    snapshot = scene.snapshot
    key = "cover", snapshot.fixes, snapshot.bound, *snapshot.condition_bounds(0)

    def cover(cache: BoundCache) -> tuple[RoundingCover | None]:
        return cache.store.remember(key, lambda: (rounding_cover(snapshot, cache),))

    (scene.cover,) = fetch(key, Urgency.DIAGNOSIS, "Bounding", cover) or (None,)


def _add_overlay(scene: Scene, domains: Sequence[Domain], fetch: Fetcher) -> None:
    if scene.comparing and (picture := scene.picture):
        sub, condition = scene.sub, scene.condition
        others = [domain for domain in domains if domain.name != scene.snapshot.trace.domain.name]
        key = "overlay", picture.axes, picture.frame, picture.unsafe is None
        scene.overlay = fetch.drawn(key, lambda a: overlay(a, sub, condition, picture, others))


def _without_hints(scene: Scene, picture: Picture) -> Picture:
    """Shading in the input box would show every counterexample, which is more than any attack finds."""
    if scene.hidden < HiddenHints.DIAGNOSIS or picture.axes.layer or scene.snapshot.refutation:
        return picture
    frame = picture.frame
    if picture.territories and len(picture.polygon):  # The room for them is not needed.
        frame = Frame.around(np.vstack([picture.polygon, picture.parent]), 0.12)
    boxed = picture.boxed and replace(picture.boxed, unsafe=None, frame=frame)
    return replace(picture, unsafe=None, territories=(), frame=frame, boxed=boxed)
