"""Requests of the Tiler page."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...engine.debugging.trace import Trace
from ...engine.errors import InputError
from ...engine.formats.files import read_bytes
from ...engine.formats.load import load_network
from ...engine.forms.centres import read_examples
from ...engine.projection.regions import Frame
from ...engine.tiler.description import describe_scene
from ...engine.tiler.guard import guarded
from ...engine.tiler.plan import Plan
from ...engine.tiler.scene import Scene, single
from ...engine.tiler.storage import load_tiling
from ...engine.tiler.tiling import Tiling
from ...views.tiler.heatmap import layers, values_of
from ...views.tiler.window import Window, worst_tile
from ..fields import form_fields, real_number, real_numbers, whole_number
from ..intake.uploads import Role
from ..tab import Page, Tab
from ..tiler.frame import MAPS
from ..tiler.state import TilerState
from ..workbench.history import Moment
from ..workbench.tile_origin import TileOrigin
from .registry import request

_TILES_AROUND = 10
"""How many tiles' widths are in view on either side after a jump."""
_LARGEST_MAP = 4096


def _change(tab: Tab, change: Callable[[TilerState], TilerState]) -> None:
    tab.tiler().update(change)


def _within(value: object, name: str, low: float, high: float) -> float:
    """A slider's value is rounded to about a thousandth of its range, so that it reads well."""
    number = real_number(value, name)
    if not low - 1e-9 * (high - low) <= number <= high + 1e-9 * (high - low):
        raise InputError(f"{name} is {number:g}: expected a number from {low:g} to {high:g}")
    typed = len(str(value)) <= 9
    return min(max(number if typed else round(number, 3 - int(np.floor(np.log10(high - low)))), low), high)


@request
def show_page(tab: Tab, name: object) -> None:
    tab.turn_to(Page.TILER if name == Page.TILER else Page.DEBUG)


@request
def choose_scene(tab: Tab, name: object) -> None:
    if str(name) in tab.tiler().scenes:
        tab.tiler().choose(str(name))


@request
def run_tiles(tab: Tab, form: object) -> None:
    fields, state = form_fields(form), tab.tiler().state
    cell = (
        real_numbers(fields["cell"].replace("×", " "), "the cell") if fields.get("cell", "").strip() else None
    )
    gap = real_number(fields["gap"], "the gap") if fields.get("gap", "").strip() else None
    plan = replace(
        state.tiling.plan if state else Plan(),
        cell=cell,
        gap=gap,
        correlated=fields.get("enclosure") == "correlated",
    )
    if (
        state
        and state.scene
        and np.allclose(plan.settled(state.scene).cell or (), state.tiling.plan.cell or (), rtol=1e-5, atol=0)
    ):
        plan = replace(plan, cell=state.tiling.plan.cell)  # The form shows the widths rounded.
    tab.tiler().run(plan)


@request
def halve_cell(tab: Tab) -> None:
    tab.tiler().refine()


@request
def repeat_trial(tab: Tab, index: object) -> None:
    if state := tab.tiler().state:
        plan = state.trials[whole_number(index, "the run", 0, len(state.trials) - 1)].plan
        if plan != state.tiling.plan or not state.tiling.complete:
            tab.tiler().run(plan)


@request
def choose_output(tab: Tab, output: object) -> None:
    _change(
        tab,
        lambda s: replace(s, output=whole_number(output, "the output", 0, len(s.tiling.scene.errors) - 1)),
    )


@request
def set_tolerance(tab: Tab, value: object) -> None:
    tolerance = float(f"{real_number(value, 'the tolerance'):.3g}")
    _change(tab, lambda state: replace(state, tolerances={**state.tolerances, state.output: tolerance}))


@request
def resize_maps(tab: Tab, width: object, height: object, small_width: object, small_height: object) -> None:
    sizes = [
        min(max(whole_number(n, "the size", 0, 10**5), 8), _LARGEST_MAP)
        for n in (width, height, small_width, small_height)
    ]
    tab.tiler().resize((sizes[0], sizes[1]), (sizes[2], sizes[3]))


@request
def move_map(tab: Tab, left: object, right: object, bottom: object, top: object) -> None:
    frame = Frame(*(real_number(edge, "the map's edge") for edge in (left, right, bottom, top)))
    if frame.left < frame.right and frame.bottom < frame.top:
        _change(tab, lambda state: replace(state, window=replace(state.window, frame=frame)))


@request
def show_whole_map(tab: Tab) -> None:
    _change(
        tab, lambda s: s.looking(replace(Window.whole(s.tiling.scene, s.window.axes), fixed=s.window.fixed))
    )


@request
def choose_map_axis(tab: Tab, side: object, variable: object) -> None:
    def change(state: TilerState) -> TilerState:
        scene, axes, index = state.tiling.scene, list(state.window.axes), whole_number(side, "the axis", 0, 1)
        axes[index] = whole_number(variable, "the variable", 0, len(scene.variables) - 1)
        if axes[0] == axes[1]:
            axes[1 - index] = state.window.axes[index]
        fixed = tuple(pair for pair in state.window.fixed if pair[0] not in axes)
        return state.looking(replace(Window.whole(scene, (axes[0], axes[1])), fixed=fixed))

    _change(tab, change)


@request
def slice_map(tab: Tab, variable: object, value: object) -> None:
    def change(state: TilerState) -> TilerState:
        variables, fixed = state.tiling.scene.variables, dict(state.window.fixed)
        v = variables[axis := whole_number(variable, "the variable", 0, len(variables) - 1)]
        fixed.pop(axis, None)
        if value != "all" and axis not in state.window.axes:
            fixed[axis] = (v.low + v.high) / 2 if value == "middle" else _within(value, v.name, v.low, v.high)
        return replace(state, window=replace(state.window, fixed=tuple(fixed.items())))

    _change(tab, change)


def _selecting(state: TilerState, tile: int) -> TilerState:
    return replace(state, selected=tuple(((state.tiling.low[tile] + state.tiling.high[tile]) / 2).tolist()))


def _jumping(state: TilerState, tile: int) -> TilerState:
    """Select a tile, zoom in on it, and move any slice to it."""
    state, row, scene = _selecting(state, tile), state.tiling.row(tile), state.tiling.scene
    corners, whole = state.window.outline(scene, row.low, row.high), Window.whole(scene, state.window.axes)
    least, most = np.array(whole.frame[::2]), np.array(whole.frame[1::2])
    size = np.minimum((2 * _TILES_AROUND + 1) * np.ptp(corners, axis=0), most - least)
    start = (corners.mean(axis=0) - size / 2).clip(least, most - size)
    fixed = tuple((axis, float(row.low[axis] + row.high[axis]) / 2) for axis, _ in state.window.fixed)
    return state.looking(
        Window(whole.axes, Frame(*np.column_stack([start, start + size]).ravel().tolist()), fixed=fixed)
    )


@request
def jump_to_worst(tab: Tab) -> None:
    _change(tab, lambda s: s if (tile := worst_tile(s.tiling, s.output)) is None else _jumping(s, tile))


@request
def select_tile(tab: Tab, tile: object) -> None:
    _change(tab, lambda state: _jumping(state, whole_number(tile, "the tile", 0, state.tiling.tiles - 1)))


@request
def click_map(tab: Tab, name: object, x: object, y: object) -> None:
    """Select the tile that gave the pixel its colour: the worst of those under it."""

    def change(state: TilerState) -> TilerState:
        window, shown = state.window, layers(state.tiling)
        layer = dict(zip(MAPS, shown, strict=False)).get(str(name), shown[0])
        corner, pixel = (
            np.array(window.frame[::2]),
            np.subtract(window.frame[1::2], window.frame[::2]) / window.size,
        )
        start = corner + pixel * np.floor(([real_number(x, "x"), real_number(y, "y")] - corner) / pixel)
        one = replace(
            window, frame=Frame(*np.column_stack([start, start + pixel]).ravel().tolist()), size=(1, 1)
        )
        tile = int(one.raster(state.tiling, values_of(state.tiling, layer, state.output))[1][0, 0])
        return _selecting(state, tile) if tile >= 0 else state

    _change(tab, change)


@request
def debug_tile(tab: Tab, form: object) -> None:
    painting, fields = tab.tiler().painting, form_fields(form)
    if painting is None or (tile := painting.tile) is None or (scene := painting.state.scene) is None:
        return
    tiling, error = (
        painting.state.tiling,
        0.0 if scene.classes else real_number(fields.get("error", ""), "the error"),
    )
    if error < 0:
        raise InputError(f"the error is {error:g}: expected a number that is 0 or more")
    origin = TileOrigin(
        guarded(scene),
        tiling.scene,
        tiling.network,
        tile.low,
        tile.high,
        error,
        painting.state.output,
        bool(tiling.plan.correlated),
    )

    def load() -> Moment:
        moment = replace(
            Moment.at_end(Trace(origin.problem(), tab.bench.view.moment.trace.search)), tile=origin
        )
        tab.turn_to(Page.DEBUG)
        return moment

    tab.bench.open(load)


@request
def set_probe(tab: Tab, name: object, value: object) -> None:
    def change(state: TilerState) -> TilerState:
        probe, scene = state.probe, state.scene
        for axis, v in enumerate(scene.variables if scene else ()):
            if name == f"state{axis}":
                chosen = (
                    whole_number(value, v.name, 0, round(v.high))
                    if v.discrete
                    else _within(value, v.name, v.low, v.high)
                )
                probe = replace(probe, state=(*probe.state[:axis], float(chosen), *probe.state[axis + 1 :]))
        for k, variation in enumerate(scene.variations if scene else ()):
            if name == f"variation{k}":
                setting = _within(value, variation.name, variation.low, variation.high)
                probe = replace(probe, variations={**probe.variations, variation.name: setting})
        if scene and name == "noise":
            probe = replace(probe, noise=_within(value, "the noise", 0, max(1, 3 * scene.noise)))
        return replace(state, probe=probe)

    _change(tab, change)


@request
def drop_probe(tab: Tab) -> None:
    _change(tab, lambda state: replace(state, probe=replace(state.probe, upload=None)))


def take_for_tiler(tab: Tab, roles: dict[str, Role]) -> bool:
    """Use dropped files if they are meant for Tiler: a result, or on its page a network or an input alone."""
    named = {role: name for name, role in reversed(roles.items())}
    if Role.TILING in named:

        def load() -> tuple[Scene | None, Tiling]:
            tiling = load_tiling(tab.uploads.path(named[Role.TILING]))
            known, _ = tab.tiler().scenes.get(tiling.scene.name, (None, None))
            return known if known and describe_scene(known).matches(tiling.scene) else None, tiling

        tab.turn_to(Page.TILER)
        tab.tiler().show(load)
        return True
    state = tab.tiler().state if tab.page is Page.TILER else None
    if (
        state is None
        or state.scene is None
        or set(named) - {Role.OTHER} not in ({Role.NETWORK}, {Role.EXAMPLES})
    ):
        return False
    if Role.NETWORK in named:
        tab.tiler().choose(state.scene.name, lambda: load_network(tab.uploads.path(named[Role.NETWORK])))
        return True
    name = named[Role.EXAMPLES]
    try:
        examples = read_examples(read_bytes(tab.uploads.path(name)), name, state.tiling.network)
    except InputError as error:
        tab.bench.tell(f"{name}: {error}", error=True)
        return True
    inputs = single(examples.values[0] / (255 if examples.photo or examples.values.dtype == np.uint8 else 1))
    _change(tab, lambda now: replace(now, probe=replace(now.probe, upload=inputs, upload_name=name)))
    if examples.remarks:
        tab.bench.tell(f"{name}: {' '.join(examples.remarks)}")
    return True
