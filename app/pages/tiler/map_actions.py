"""Actions that change what Tiler's maps show."""

from dataclasses import replace

import numpy as np

from ....engine.diagnosis.projection.regions import Frame
from ....views.tiler.distribution import TOLERANCE_FIGURES
from ....views.tiler.heatmap import layers, values_of
from ....views.tiler.window import Window, worst_tile
from ...session.actions import action
from ...session.fields import number_within, real_number, whole_number
from .field_action import field_action
from .frame import MAPS, TRUSTED
from .state import TilerState
from .store import TilerStore

_AROUND_TILE, _AROUND_REGION = 10, 1
"""How many of its widths are in view on either side after a jump."""
_LARGEST_MAP = 4096


@action
def choose_output(store: TilerStore, output: object) -> None:
    store.tiler().update(
        lambda s: replace(s, output=whole_number(output, "the output", 0, len(s.tiling.scene.errors) - 1)),
    )


@field_action
def set_tolerance(store: TilerStore, value: object) -> None:
    tolerance = float(f"{real_number(value, 'the tolerance'):.{TOLERANCE_FIGURES}g}")
    store.tiler().update(
        lambda state: replace(state, tolerances={**state.tolerances, state.output: tolerance})
    )


@action
def resize_maps(store: TilerStore, width: object, height: object, *trusted: object) -> None:
    """A display that has the trusted region gives its size too."""
    sides = [
        min(max(whole_number(n, "the size", 0, 10**5), 8), _LARGEST_MAP) for n in (width, height, *trusted)
    ]
    maps = store.room_for("maps", (sides[0], sides[1]))
    store.tiler().resize(maps, store.room_for(TRUSTED, (sides[-2], sides[-1])))


@action
def move_map(store: TilerStore, left: object, right: object, bottom: object, top: object) -> None:
    frame = Frame(*(real_number(edge, "the map's edge") for edge in (left, right, bottom, top)))
    if frame.left < frame.right and frame.bottom < frame.top:
        store.tiler().update(lambda state: replace(state, window=replace(state.window, frame=frame)))


@action
def show_whole_map(store: TilerStore) -> None:
    store.tiler().update(
        lambda s: s.looking(replace(Window.whole(s.tiling.scene, s.window.axes), fixed=s.window.fixed))
    )


@action
def choose_map_axis(store: TilerStore, side: object, variable: object) -> None:
    def change(state: TilerState) -> TilerState:
        scene, axes, index = state.tiling.scene, list(state.window.axes), whole_number(side, "the axis", 0, 1)
        axes[index] = whole_number(variable, "the variable", 0, len(scene.variables) - 1)
        if axes[0] == axes[1]:
            axes[1 - index] = state.window.axes[index]
        fixed = tuple(pair for pair in state.window.fixed if pair[0] not in axes)
        return state.looking(replace(Window.whole(scene, (axes[0], axes[1])), fixed=fixed))

    store.tiler().update(change)


@action
def slice_map(store: TilerStore, variable: object, value: object) -> None:
    def change(state: TilerState) -> TilerState:
        variables, fixed = state.tiling.scene.variables, dict(state.window.fixed)
        v = variables[axis := whole_number(variable, "the variable", 0, len(variables) - 1)]
        fixed.pop(axis, None)
        if value != "all" and axis not in state.window.axes:
            fixed[axis] = (
                (v.low + v.high) / 2 if value == "middle" else number_within(value, v.name, v.low, v.high)
            )
        return replace(state, window=replace(state.window, fixed=tuple(fixed.items())))

    store.tiler().update(change)


def _selecting(state: TilerState, tile: int) -> TilerState:
    return replace(state, selected=tuple(((state.tiling.low[tile] + state.tiling.high[tile]) / 2).tolist()))


def _framing(state: TilerState, low: np.ndarray, high: np.ndarray, around: int) -> Window:
    scene = state.tiling.scene
    corners, whole = state.window.outline(scene, low, high), Window.whole(scene, state.window.axes)
    least, most = np.array(whole.frame[::2]), np.array(whole.frame[1::2])
    size = np.minimum((2 * around + 1) * np.ptp(corners, axis=0), most - least)
    start = (corners.mean(axis=0) - size / 2).clip(least, most - size)
    return Window(whole.axes, Frame(*np.column_stack([start, start + size]).ravel().tolist()))


def _jumping(state: TilerState, tile: int) -> TilerState:
    """Select a tile, zoom in on it, and move any slice to it."""
    state, row = _selecting(state, tile), state.tiling.row(tile)
    fixed = tuple((axis, float(row.low[axis] + row.high[axis]) / 2) for axis, _ in state.window.fixed)
    return state.looking(replace(_framing(state, row.low, row.high, _AROUND_TILE), fixed=fixed))


@action
def jump_to_worst(store: TilerStore, layer: object = "bound") -> None:
    def change(state: TilerState) -> TilerState:
        tile = worst_tile(state.tiling, state.output, state.window, seen=layer == "sampled")
        return state if tile is None else _jumping(state, tile)

    store.tiler().update(change)


@action
def show_region(store: TilerStore, index: object) -> None:
    """Zoom to it, and select the tile of its worst state."""
    if (painting := store.tiler().painting) is None or not painting.regions:
        return
    region = painting.regions[whole_number(index, "the region", 0, len(painting.regions) - 1)]

    def change(state: TilerState) -> TilerState:
        framed = _framing(state, np.array(region.low), np.array(region.high), _AROUND_REGION)
        fixed = tuple((axis, region.state[axis]) for axis, _ in state.window.fixed)
        return replace(state, selected=region.state).looking(replace(framed, fixed=fixed))

    store.tiler().update(change)


@action
def compare_maps(store: TilerStore, label: object) -> None:
    store.tiler().update(lambda state: replace(state, beside=str(label)))


@action
def compare_layer(store: TilerStore, index: object) -> None:
    store.tiler().update(
        lambda s: replace(s, compared=whole_number(index, "the layer", 0, len(layers(s.tiling)) - 1))
    )


@action
def select_tile(store: TilerStore, tile: object) -> None:
    store.tiler().update(
        lambda state: _jumping(state, whole_number(tile, "the tile", 0, state.tiling.tiles - 1))
    )


@action
def click_map(store: TilerStore, name: object, x: object, y: object) -> None:
    """Select the tile that gave the pixel its colour: the worst of those under it."""

    def change(state: TilerState) -> TilerState:
        window, shown = state.window, layers(state.tiling)
        if state.beside in store.tiler().comparable(state):
            shown = [shown[state.compared]]
        layer = dict(zip(MAPS, shown, strict=False)).get(str(name), shown[0])
        corner = np.array(window.frame[::2])
        pixel = np.subtract(window.frame[1::2], window.frame[::2]) / window.size
        start = corner + pixel * np.floor(([real_number(x, "x"), real_number(y, "y")] - corner) / pixel)
        one = replace(
            window, frame=Frame(*np.column_stack([start, start + pixel]).ravel().tolist()), size=(1, 1)
        )
        tile = int(one.raster(state.tiling, values_of(state.tiling, layer, state.output))[1][0, 0])
        return _selecting(state, tile) if tile >= 0 else state

    store.tiler().update(change)
