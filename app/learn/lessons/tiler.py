"""The exhibit that is the live Tiler page. A lesson's map stands beside a person's own."""

from dataclasses import replace

import htpy as h

from ....engine.tiler.plan import Plan
from ....sample_models.scenes import SCENES
from ....views.learn.prose import Facts
from ....views.markup import on_click
from ....views.numbers import brief, rounded_up
from ...tiler.bench import TilerBench
from ...tiler.state import Probe, TilerState
from .exhibit import Exhibit
from .settings import Tiler


class TilerExhibit(Exhibit):
    def __init__(self, bench: TilerBench, settings: Tiler) -> None:
        self._bench, self._settings, self._scene = bench, settings, SCENES[settings.scene]
        self._label, self.without = f"{settings.scene} (lesson)", settings.hide
        self._cell, self._refining = settings.cell, False

    def show(self) -> None:
        """It comes back with the cell that was chosen last."""
        kept = self._cell is None and self._label in self._bench.parked
        self._bench.turn_to(self._label, self._afresh)
        if not kept:  # It comes second, to take the place of a map that was put aside with another cell.
            self._map(self._cell)

    @property
    def busy(self) -> bool:
        return self._bench.busy

    def facts(self) -> Facts | None:
        """A refinement covers every state all along, so its numbers are given as they fall."""
        painting, now = self._bench.painting, self._bench.state
        if not (painting and now and (tile := painting.tile)):
            return None
        state = painting.state
        tiling, output = state.tiling, state.output
        at_rest = not self._bench.running and tiling is now.tiling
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
            "legal": finding.legal if (finding := self._bench.finding) else None,
        }

    def move(self, name: str, x: float, y: float) -> None:
        if name == "cell" and x in self._settings.cells:
            self._map(x)
        elif name == "gap" and self._settings.gap and self._plan():
            self._refining = True
            self._bench.run(Plan(gap=self._settings.gap), keep=False)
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
        if self._refining and self._bench.running:
            buttons.append(h.button(on_click("stop"), aria_label="Stop")["■ Stop"])
        elif self._settings.gap:
            pressed, hint = str(bool(plan and plan.gap)).lower(), "Keep splitting the worst tiles"
            buttons.append(
                h.button(on_click("move_in_lesson", "gap", 0), aria_pressed=pressed, title=hint)["Refine"]
            )
        return h.div(".cells")[h.span(".muted")["cell"], buttons] if buttons else None

    def _plan(self) -> Plan | None:
        state = self._bench.state
        return state.tiling.plan if state and state.label == self._label else None

    def _width(self, plan: Plan) -> float:
        return next(w for w, v in zip(plan.cell or (), self._scene.variables, strict=True) if not v.discrete)

    def _afresh(self, state: TilerState) -> TilerState:
        return replace(state, selected=None, output=0, probe=Probe.usual(state.tiling.scene))

    def _map(self, width: float | None) -> None:
        """With no width, the map of an earlier step stays."""
        state, scene = self._bench.state, self._scene
        self._cell, self._refining = width, False
        plan = Plan(None if width is None else (width,)).settled(scene)
        if state is None or state.label != self._label:
            self._bench.show_shipped(self._label, scene, plan)
        elif not state.settled or (width and plan != state.tiling.plan):
            self._bench.run(plan if width else state.tiling.plan, keep=False)


def _as_shown(bound: float) -> float:
    """Rounded up as the page rounds it, so that the lesson never claims a little less than was proved."""
    return float(rounded_up(bound)) if 1e-3 <= bound < 1e6 else bound
