"""The exhibit that is the live Tiler page. A lesson's map stands beside a person's own, which comes back."""

from dataclasses import replace

import htpy as h

from ....engine.tiler.plan import Plan
from ....sample_models.scenes import SCENES
from ....views.learn.prose import Facts
from ....views.markup import on_click
from ....views.numbers import brief, rounded_up
from ....views.tiler.window import Window
from ...pages.tiler.session import TilerSession
from ...pages.tiler.state import Probe, TilerState
from .exhibit import Exhibit
from .settings import Tiler


class MapSession:
    """The time for which lessons have a session's Tiler page."""

    def __init__(self) -> None:
        self._away: tuple[TilerSession, str | None] | None = None
        """The page, and the label of the map that was on it."""
        self._working = False
        self._lessons: dict[str, str] = {}
        """The last to have used each of the lessons' maps, by its label."""

    def enter(self, tiler: TilerSession, label: str, lesson: str) -> bool:
        """Returns whether another lesson has left that map behind."""
        shown = tiler.state.label if tiler.state else None
        if self._away is None or shown not in self._lessons:
            self._away = tiler, shown
        last, self._lessons[label], self._working = self._lessons.get(label, lesson), lesson, True
        return last != lesson

    def stop(self) -> None:
        """A lesson's map is not worked on once the lesson is left."""
        if self._away and self._working:
            tiler = self._away[0]
            if (state := tiler.state) is None or state.label in self._lessons or not state.live:
                tiler.stop()
        self._working = False

    def end(self) -> None:
        """Bring back the person's own map. It may have to be made, so this waits until the page is shown."""
        if self._away is None:
            return
        (tiler, own), self._away = self._away, None
        if (state := tiler.state) is None or (state.label in self._lessons and state.label != own):
            if own is not None and own in tiler.parked:
                tiler.choose(own)
            else:
                tiler.start()


class TilerExhibit(Exhibit):
    def __init__(self, tiler: TilerSession, settings: Tiler, session: MapSession, lesson: str) -> None:
        self._session, self._lesson = session, lesson
        self._tiler, self._settings, self._scene = tiler, settings, SCENES[settings.scene]
        self._label, self.without = f"{settings.scene} (lesson)", settings.hide
        self._cell, self._refining = settings.cell, False

    def show(self) -> None:
        """It comes back with the cell that was chosen last."""
        foreign = self._session.enter(self._tiler, self._label, self._lesson)
        kept = self._cell is None and self._label in self._tiler.parked and not foreign
        self._tiler.turn_to(self._label, self._cleared if foreign else self._afresh)
        if not kept:  # It comes second, to take the place of a map that was put aside with another cell.
            self._map(self._cell, anew=foreign)

    @property
    def busy(self) -> bool:
        return self._tiler.busy

    def facts(self) -> Facts | None:
        """A refinement covers every state all along, so its numbers are given as they fall."""
        painting, now = self._tiler.painting, self._tiler.state
        if not (painting and now and (tile := painting.tile)):
            return None
        state = painting.state
        tiling, output = state.tiling, state.output
        at_rest = not self._tiler.running and tiling is now.tiling
        if {state.label, now.label} != {self._label} or tiling.done < tiling.tiles:
            return None
        if not (at_rest or (self._refining and tiling.plan.gap)):
            return None
        bound, seen = float(tiling.highest[output]), float(tiling.lower[output])
        return {
            "cell": self._width(tiling.plan),
            "tiles": tiling.tiles,
            "output": tiling.scene.output_names[output],
            "bound": _as_shown(bound),
            "seen": seen,
            "gap": _as_shown(bound - seen),
            "picked": state.selected is not None,
            "tile_bound": _as_shown(float(tile.bound[output])),
            "tile_seen": float(tile.sampled[output]),
            "noise": now.probe.noise,
            "legal": finding.legal if (finding := self._tiler.finding) else None,
        }

    def move(self, name: str, x: float, y: float) -> None:
        if name == "cell" and x in self._settings.cells:
            self._map(x)
        elif name == "gap" and self._settings.gap and self._plan():
            self._refining = True
            self._tiler.run(Plan(gap=self._settings.gap), keep=False)
        else:
            super().move(name, x, y)

    def tools(self) -> h.Node:
        plan = self._plan()
        now = self._width(plan) if plan and not plan.gap else None
        buttons = [
            h.button(
                on_click("move_in_lesson", "cell", width),
                aria_pressed=str(width == now).lower(),
                aria_label=f"Cell {brief(width)}",
            )[brief(width)]
            for width in self._settings.cells
        ]
        if self._refining and self._tiler.running:
            buttons.append(h.button(on_click("stop"), aria_label="Stop")["■ Stop"])
        elif self._settings.gap:
            pressed, hint = str(bool(plan and plan.gap)).lower(), "Keep splitting the worst tiles"
            buttons.append(
                h.button(on_click("move_in_lesson", "gap", 0), aria_pressed=pressed, title=hint)["Refine"]
            )
        return h.div(".cells")[h.span(".muted")["cell"], buttons] if buttons else None

    def _plan(self) -> Plan | None:
        state = self._tiler.state
        return state.tiling.plan if state and state.label == self._label else None

    def _width(self, plan: Plan) -> float:
        return next(w for w, v in zip(plan.cell or (), self._scene.variables, strict=True) if not v.discrete)

    def _afresh(self, state: TilerState) -> TilerState:
        return replace(state, selected=None, output=0, probe=Probe.usual(state.tiling.scene))

    def _cleared(self, state: TilerState) -> TilerState:
        return replace(self._afresh(state), tolerances={}).looking(Window.whole(state.tiling.scene))

    def _map(self, width: float | None, anew: bool = False) -> None:
        """With no width, the map of an earlier step stays, unless it is to be made `anew`."""
        state, scene = self._tiler.state, self._scene
        self._cell, self._refining = width, False
        plan = Plan(None if width is None else (width,)).settled(scene)
        if state is None or state.label != self._label:
            self._tiler.show_shipped(self._label, scene, plan)
        elif (
            wanted := plan if width or anew else state.tiling.plan
        ) != state.tiling.plan or not state.settled:
            self._tiler.run(wanted, keep=False)


def _as_shown(bound: float) -> float:
    """Rounded up as the page rounds it, so that the lesson never claims a little less than was proved."""
    return float(rounded_up(bound)) if 1e-3 <= bound < 1e6 else bound
