"""From a design to a state that is ready to be drawn, and that looks where the last one did."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

from ....engine.cancellation import CancelCheck
from ....engine.diagnosis.projection.axes import Kind
from ....engine.forms.design import Design, Designed
from ....engine.proofs.steps import bound_roots
from ....engine.proofs.tree import ProofTree
from ....views.debug.overview.choices import Overview
from ...session.gather import gather
from ...session.history import Moment
from ...session.jobs import Urgency
from ...session.state import Detail, Selection, SessionState

NAME = "Playground"


@dataclass(frozen=True)
class DesignView(SessionState):
    """Another design is no new subject, so the selection stays, also through undo and redo."""

    def moved(self, moment: Moment, node: int | None = None) -> SessionState:
        state = super().moved(moment, node)
        problem = moment.trace.problem
        return (
            _like(self, state) if isinstance(problem, Designed) and state.cache is not self.cache else state
        )


def _like(old: SessionState, new: SessionState) -> SessionState:
    """The new state, with as much of the old one's selection as means the same in it."""
    before, after = old.moment.trace.problem, new.moment.trace.problem
    kept = Selection(intervals=old.selection.intervals)
    if isinstance(before, Designed) and isinstance(after, Designed):
        kept = _carried(old.selection, before, after)
    return DesignView(**vars(new.choosing(replace(kept, node=new.selection.node))))


def _carried(chosen: Selection, before: Designed, after: Designed) -> Selection:
    old, new, neuron = before.network, after.network, chosen.neuron
    shared = min(old.depth, new.depth)
    same = [layer for layer in range(shared + 1) if old.size(layer) == new.size(layer)]
    same_margins = before.design.claim == after.design.claim and old.depth == new.depth
    conditions = len(after.property.regions[0].conditions)
    return Selection(
        condition=chosen.condition if (chosen.condition or 0) < conditions else None,
        layer=new.depth if (chosen.layer or 0) >= shared else chosen.layer,
        neuron=neuron if neuron and neuron.layer in same and neuron.layer < shared else None,
        detail=None if chosen.detail is Detail.COUNTEREXAMPLE else chosen.detail,
        axes={
            layer: axes
            for layer, axes in chosen.axes.items()
            if layer in same and (same_margins or axes.kind is not Kind.MARGINS)
        },
        overview=Overview(chosen.overview.panel),
        intervals=chosen.intervals,
    )


def _pinned(state: SessionState) -> SessionState:
    """With the layer and the axes on screen chosen, so that they no longer follow the engine's suggestion."""
    scene, chosen = gather(state)[0], state.selection
    axes = chosen.axes | ({scene.layer: scene.axes} if scene.axes else {})
    return state.choosing(replace(chosen, layer=scene.layer, axes=axes))


def prepared(old: SessionState, design: Design, check_cancelled: CancelCheck) -> SessionState:
    """All of it but any advice is worked out, so the page never shows it half drawn."""
    trace = ProofTree(design.problem(NAME), old.moment.trace.search)
    state = SessionState.of(Moment.at_end(trace), old.tactic)
    cache = state.cache.watched(check_cancelled)
    bound_roots(trace, cache)
    state = _like(_pinned(old), state.moved(state.moment))
    done = set[Hashable]()
    while True:
        scene, jobs = gather(state)
        quick = (job for job in jobs if not (scene.advising and job.urgency is Urgency.EXTRA))
        if (job := next((job for job in quick if job.key not in done), None)) is None:
            return state
        job.run(cache)
        done.add(job.key)


def in_place_of(old: SessionState, ready: SessionState) -> SessionState:
    """A person may have selected something, or another strategy, while it was being prepared."""
    return replace(_like(_pinned(old), ready), tactic=old.tactic)
