"""Requests that start Tiler's work: a run, a check of an input, or the debugging of a tile."""

import math
from dataclasses import replace

from ...engine.errors import InputError
from ...engine.tiler.guard import guarded
from ...engine.tiler.plan import Plan
from ...engine.tiler.tile_claim import TileClaim
from ...views.tiler.verdict import advised_gap
from ..fields import form_fields, number_within, real_number, whole_number
from ..page.pages import Page
from ..tab import Tab
from ..tiler.state import TilerState
from ..workbench.history import Moment
from ..workbench.tile_origin import TileOrigin
from .opening import fresh_moment
from .registry import request
from .restoring import restore
from .tiler_fields import field_request


@field_request
def choose_scene(tab: Tab, name: object) -> None:
    """A label of the list, or the work of a kept map."""
    if any(kept.work == name for kept in tab.tiler().kept):
        restore(tab, name)
    else:
        tab.tiler().choose(str(name))


@field_request
def run_tiles(tab: Tab, form: object) -> None:
    fields = form_fields(form)
    if (state := tab.tiler().state) is None:
        return
    old, cell = state.tiling.plan, []
    for axis, (variable, width) in enumerate(zip(state.tiling.scene.variables, old.cell or (), strict=True)):
        typed = real_number(fields.get(f"cell{axis}", width), f"the cell's width in {variable.name}")
        cell.append(
            width if math.isclose(typed, width, rel_tol=1e-3) else typed
        )  # The form shows it rounded.
    gap = real_number(fields["gap"], "the gap") if fields.get("gap", "").strip() else None
    plan = replace(old, cell=tuple(cell), gap=gap, correlated=fields.get("enclosure") == "correlated")
    if not tab.tiler().run(plan):
        tab.bench.tell("The map with these settings is finished. For another, change the cell or the gap.")


@request
def halve_cell(tab: Tab) -> None:
    if state := tab.tiler().state:
        plan = state.tiling.plan
        tab.tiler().run(replace(plan, gap=None, cell=tuple(width / 2 for width in plan.cell or ())))


@request
def tighten_map(tab: Tab) -> None:
    if (state := tab.tiler().state) and (gap := advised_gap(state.tiling)):
        tab.tiler().run(Plan(gap=gap))


@request
def repeat_trial(tab: Tab, index: object) -> None:
    if state := tab.tiler().state:
        tab.tiler().show_trial(state.trials[whole_number(index, "the run", 0, len(state.trials) - 1)])


@field_request
def debug_tile(tab: Tab, form: object) -> None:
    painting, fields = tab.tiler().painting, form_fields(form)
    if painting is None or (tile := painting.tile) is None or (scene := painting.state.scene) is None:
        return
    tiling = painting.state.tiling
    error = 0.0 if scene.classes else real_number(fields.get("error", ""), "the error")
    if error < 0:
        raise InputError(f"the error is {error:g}: expected a number that is 0 or more")
    claim = TileClaim(
        tiling.scene, tile.low, tile.high, error, painting.state.output, bool(tiling.plan.correlated)
    )

    def load() -> Moment:
        problem = claim.problem(guarded(scene), tiling.network)
        moment = replace(fresh_moment(tab, problem), tile=TileOrigin(claim, scene, tiling.network))
        tab.turn_to(Page.DEBUG)
        return moment

    tab.bench.open(load)


@field_request
def set_probe(tab: Tab, name: object, value: object) -> None:
    def change(state: TilerState) -> TilerState:
        probe, scene = state.probe, state.scene
        for axis, v in enumerate(scene.variables if scene else ()):
            if name == f"state{axis}":
                chosen = (
                    whole_number(value, v.name, 0, round(v.high))
                    if v.discrete
                    else number_within(value, v.name, v.low, v.high)
                )
                probe = replace(probe, state=(*probe.state[:axis], float(chosen), *probe.state[axis + 1 :]))
        for k, variation in enumerate(scene.variations if scene else ()):
            if name == f"variation{k}":
                setting = number_within(value, variation.name, variation.low, variation.high)
                probe = replace(probe, variations={**probe.variations, variation.name: setting})
        if scene and name == "noise":
            probe = replace(probe, noise=number_within(value, "the noise", 0, max(1, 3 * scene.noise)))
        return replace(state, probe=probe)

    tab.tiler().update(change)


@request
def drop_probe(tab: Tab) -> None:
    tab.tiler().update(lambda state: replace(state, probe=replace(state.probe, upload=None)))
