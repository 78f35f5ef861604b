"""The exhibit that is the live Debug page, opened on a lesson's problem."""

import math
from collections.abc import Collection
from dataclasses import replace
from functools import partial

import htpy as h
from scipy import ndimage

from ....engine.cancellation import CancelCheck
from ....engine.challenges.standing import makers
from ....engine.diagnosis.critical import Diagnosis, Safety
from ....engine.forms.robustness import robustness_of
from ....engine.proofs.tree import ProofTree
from ....engine.search.options import Tactic
from ....views.debug.models.node import HiddenHints
from ....views.learn.probes import probes
from ....views.learn.prose import Facts
from ...session.history import History, Moment, new_work
from ...session.state import Detail, Selection, SessionState
from ...session.worker import Order
from ..lesson_session import Stay
from ..lessons.exhibit import Exhibit, slider
from ..lessons.settings import FIXES, MOST_SHIFT, VERDICTS, Debug
from ..lessons.study import Study, study
from .host import Host

_HIDDEN = {"nothing": HiddenHints.NONE, "ranking": HiddenHints.RANKING, "diagnosis": HiddenHints.DIAGNOSIS}
_SIDE = 28


class DebugExhibit(Exhibit):
    def __init__(self, store: Host, settings: Debug, trace: ProofTree, used: Collection[str]) -> None:
        self._store, self._settings, self._trace = store, settings, trace
        self._used = {*used, "found"} if settings.tool == "probe" else used
        self.without = settings.hide
        self._study: tuple[str, Study] | None = None
        """With the work that it is of."""
        self._probed: set[int] = set()
        self._shift = 0
        self._unshifted = robustness_of(trace.problem) if settings.tool == "shift" else None
        self._begin()

    @property
    def busy(self) -> bool:
        return self._store.debug.worker.occupied

    def facts(self) -> Facts | None:
        if (study := self._current()) is None:
            return None
        scene = self._store.gather()
        snapshot, picture, names = scene.snapshot, scene.neuron_picture, scene.names
        form = names.form
        digit = original.label if (original := self._unshifted or form) else None
        return study.facts | {
            "verdict": VERDICTS[snapshot.verdict],
            "bound": snapshot.bound,
            "root_bound": float(snapshot.timeline[0]),
            "seen": snapshot.seen if math.isfinite(snapshot.seen) else None,
            "fixes": snapshot.fixes,
            "last_fix": FIXES[snapshot.trace.decision(snapshot.fixes - 1).fix.kind]
            if snapshot.fixes
            else None,
            "made_by": " + ".join(snapshot.derive(makers)) or None,
            "open": len(snapshot.open_nodes),
            "inputs": scene.network.size(0),
            "layer": scene.layer,
            "neuron": names.neuron(picture.neuron) if picture else None,
            "lower": picture.lower if picture else None,
            "upper": picture.upper if picture else None,
            "probes": len(self._probed),
            "found": self._found(study.diagnosis),
            "digit": digit,
            "predicted": names.predicted,
            "correct": None if digit is None else names.predicted == digit,
            "shift": self._shift,
            "radius": form.radius if form else None,
        }

    def show(self) -> None:
        debug, work = self._store.debug, self._work

        def prepare(check_cancelled: CancelCheck) -> None:
            if (state := debug.state).moment.work == work and not self._current():
                self._study = (
                    work,
                    study(state.moment.trace, state.cache.watched(check_cancelled), self._used),
                )

        first = partial(self._first_view, work=work)
        self._store.learning.session.open(
            Stay(first, lambda state: state.moment.work == work, self._oversee, self._history)
        )
        debug.worker.order(Order(prepare, "Preparing the lesson"))

    def move(self, name: str, x: float, y: float) -> None:
        if name != self._settings.tool:
            super().move(name, x, y)
        elif name == "shift":
            if (shift := int(min(max(x, -MOST_SHIFT), MOST_SHIFT))) != self._shift:
                self._shift = shift
                self._begin()
                self.show()
        elif self._current():
            layer = int(min(max(x, 0), self._trace.problem.network.depth))
            self._probed.add(layer)
            self._store.debug.update(lambda state: state.choosing(replace(state.selection, layer=layer)))

    def tools(self) -> h.Node:
        if self._settings.tool == "shift":
            return slider("shift", "move it by", range(-MOST_SHIFT, MOST_SHIFT + 1), self._shift, " px")
        if self._settings.tool == "probe":
            study = self._current()
            return probes(self._trace.problem.network.depth, study.diagnosis if study else None, self._probed)
        return None

    def _current(self) -> Study | None:
        made, work = self._study, self._work
        return made[1] if made and made[0] == work == self._store.debug.state.moment.work else None

    def _found(self, diagnosis: Diagnosis | None) -> bool:
        """Whether the probes so far pin the critical abstraction down."""
        if diagnosis is None or (critical := diagnosis.critical) is None:
            return False
        safe = (layer for layer in self._probed if diagnosis.safety(layer) is not Safety.UNSAFE)
        return critical in self._probed and max(safe, default=-1) == critical - 1

    def _shifted(self) -> ProofTree:
        """The claim is that the moved digit keeps whatever class the network gives it."""
        problem = self._trace.problem
        if (form := self._unshifted) is None:
            return ProofTree(problem)
        image = [form.centre[row * _SIDE :][:_SIDE] for row in range(_SIDE)]
        form = replace(form, centre=tuple(ndimage.shift(image, (0, self._shift), order=0).ravel().tolist()))
        return ProofTree(
            replace(form, label=form.predicted(problem.network)).problem(problem.network, problem.name)
        )

    def _begin(self) -> None:
        self._work, self._history = new_work(), History()
        self._left: tuple[Moment, Selection, Tactic] | None = None

    def _first_view(self, before: SessionState, work: str) -> SessionState:
        settings, trace = self._settings, self._trace
        if (left := self._left) and left[0].work == work:
            return replace(before.moved(left[0]), selection=left[1], tactic=left[2])
        fresh = Moment.at_end(self._shifted() if settings.tool == "shift" else trace.prefix(trace.fixes))
        state = before.moved(replace(fresh, work=work, unchecked=bool(settings.trace)))
        selection = Selection(
            state.selection.node if settings.node is None else settings.node,
            layer=settings.layer,
            detail=Detail.INPUT if settings.tool == "shift" else None,
            intervals=settings.intervals,
        )
        return replace(state, tactic=Tactic(settings.strategy), selection=selection)

    def _oversee(self, state: SessionState) -> SessionState:
        """A step's fixes are not kept for recovery, where they would push out a person's own work."""
        moment = replace(state.moment, changed=False) if state.moment.changed else state.moment
        self._left = moment, state.selection, state.tactic
        return replace(
            state, moment=moment, hidden=_HIDDEN[self._settings.conceal], moves=self._settings.moves
        )
