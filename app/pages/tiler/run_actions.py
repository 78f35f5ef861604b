"""Actions that start Tiler's work: a run, a check of an input, or the debugging of a tile."""

import math
from dataclasses import replace

from ....engine.errors import InputError
from ....engine.tiler.guard import guarded
from ....engine.tiler.plan import Plan
from ....engine.tiler.tile_claim import TileClaim
from ....views.tiler.verdict import advised_gap
from ...session.actions import action
from ...session.fields import form_fields, number_within, real_number, whole_number
from ...session.history import Moment
from ...session.pages import Page
from ...session.tile_origin import TileOrigin
from ..debug.opening import fresh_moment
from .field_action import field_action
from .state import TilerState
from .store import TilerStore


@field_action
def choose_scene(store: TilerStore, name: object) -> None:
    """A label of the list, or the work of a kept map."""
    if kept := next((kept for kept in store.tiler().kept if kept.work == name), None):
        store.restore_map(kept)
    else:
        store.tiler().choose(str(name))


@field_action
def run_tiles(store: TilerStore, form: object) -> None:
    fields = form_fields(form)
    if (state := store.tiler().state) is None:
        return
    old, cell = state.tiling.plan, []
    for axis, (variable, width) in enumerate(zip(state.tiling.scene.variables, old.cell or (), strict=True)):
        typed = real_number(fields.get(f"cell{axis}", width), f"the cell's width in {variable.name}")
        cell.append(
            width if math.isclose(typed, width, rel_tol=1e-3) else typed
        )  # The form shows it rounded.
    gap = real_number(fields["gap"], "the gap") if fields.get("gap", "").strip() else None
    plan = replace(old, cell=tuple(cell), gap=gap, correlated=fields.get("enclosure") == "correlated")
    if not store.tiler().run(plan):
        store.debug.tell("The map with these settings is finished. For another, change the cell or the gap.")


@action
def halve_cell(store: TilerStore) -> None:
    if state := store.tiler().state:
        plan = state.tiling.plan
        store.tiler().run(replace(plan, gap=None, cell=tuple(width / 2 for width in plan.cell or ())))


@action
def tighten_map(store: TilerStore) -> None:
    if (state := store.tiler().state) and (gap := advised_gap(state.tiling)):
        store.tiler().run(Plan(gap=gap))


@action
def repeat_trial(store: TilerStore, index: object) -> None:
    if state := store.tiler().state:
        store.tiler().show_trial(state.trials[whole_number(index, "the run", 0, len(state.trials) - 1)])


@field_action
def debug_tile(store: TilerStore, form: object) -> None:
    painting, fields = store.tiler().painting, form_fields(form)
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
        moment = replace(fresh_moment(store, problem), tile=TileOrigin(claim, scene, tiling.network))
        store.await_proof(problem, painting.state.label, claim)
        store.turn_to(Page.DEBUG)
        return moment

    store.debug.open(load)


@field_action
def set_probe(store: TilerStore, name: object, value: object) -> None:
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

    store.tiler().update(change)


@action
def drop_probe(store: TilerStore) -> None:
    store.tiler().update(lambda state: replace(state, probe=replace(state.probe, upload=None)))
