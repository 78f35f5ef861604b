"""The Tiler page's bars, forms and sliders."""

import math
from collections.abc import Collection, Mapping
from functools import partial

import htpy as h

from ....engine.tiler.scene import Variable
from ....engine.tiler.tiles import Tiles
from ....views.markup import heading, note, on_change, on_click, on_submit, waiting
from ....views.numbers import brief
from ....views.tiler.heatmap import layers
from ....views.tiler.network import network_words
from ....views.tiler.regions import region_list
from ....views.tiler.window import with_unit
from ..debug.kept_work import details
from .painting import Painting
from .session import TilerSession
from .state import TilerState

_CLAIM_SHARE = 0.95
"""The error that "Debug this tile" offers, as a share of the tile's bound: enough to need a few fixes."""


def _options(options: Mapping[str, str], chosen: object) -> list[h.Element]:
    return [h.option(value=value, selected=value == str(chosen))[text] for value, text in options.items()]


def _slider(low: float, high: float, value: float) -> dict[str, str]:
    return {"type": "range", "min": repr(low), "max": repr(high), "step": "any", "value": repr(value)}


def _reset(resets: int) -> dict[str, str]:
    """A field keeps what a person has entered for as long as its markup is the same. This changes it."""
    return {"data-reset": str(resets)}


def title(session: TilerSession) -> h.Node:
    state, picked = session.state, session.picked
    current = state.label if state else ""
    offered = {label: label for label in (*session.scenes, *sorted([*session.parked, current])) if label}
    kept = {each.work: each.name + details(each) for each in session.kept}
    if picked not in kept:
        offered.setdefault(picked, picked or "none")
    options = [
        _options(offered, picked),
        h.optgroup(label="Kept maps")[_options(kept, picked)] if kept else None,
    ]
    select = h.select(".scenes", on_change("choose_scene"), _reset(session.resets), aria_label="Scene")
    picker = h.label["scene", select[options]]
    if state is None:
        return picker
    scene = state.tiling.scene
    what = f"the class ({', '.join(scene.classes)})" if scene.classes else " and ".join(scene.output_names)
    space = " × ".join(variable.name for variable in scene.variables)
    network, hint = state.tiling.network_name or "the network", f"The network: {network_words(state.tiling)}"
    return [
        picker,
        h.span(".muted", title=hint)[f"How wrong can {network} be about {what}, anywhere in {space}?"],
    ]


def run_form(state: TilerState, running: bool, resets: int) -> h.Node:
    if state.scene is None:
        return None
    tiling, plan, reset = state.tiling, state.tiling.plan, _reset(resets)
    enclosures = _options(
        {"box": "box", "correlated": "correlated"}, "correlated" if plan.correlated else "box"
    )
    aim = (
        "the undecided share is at most this"
        if tiling.scene.classes
        else "each bound is this near an error seen"
    )
    return h.form(".run", on_submit("run_tiles"))[
        h.span(".muted")["cell"],
        [
            h.input(reset, name=f"cell{axis}", value=f"{width:.4g}", title=hint, aria_label=hint)
            for axis, (v, width) in enumerate(zip(tiling.scene.variables, plan.cell or (), strict=True))
            if not v.discrete and (hint := f"A tile's width in {with_unit(v)}")
        ],
        h.label(title=f"Then split the worst tiles until {aim}. Leave it empty for a fixed grid.")[
            "refine to gap",
            h.input(reset, name="gap", value=f"{plan.gap:g}" if plan.gap else "", placeholder="none"),
        ]
        if state.scene.certified
        else None,
        h.label(
            title="A box bounds each input by itself. A correlated enclosure knows that they move together."
        )["enclosure", h.select(reset, name="enclosure")[enclosures]]
        if state.scene.certified and state.scene.correlated
        else None,
        h.button(".go", on_click("stop", "tiler"), type="button", aria_label="Stop")["■ Stop"]
        if running
        else h.button(".go.primary", aria_label="Run", title="With the same settings, a stopped run goes on")[
            "Run ▸▸"
        ],
    ]


def output_tabs(state: TilerState) -> h.Node:
    outputs = [
        h.button(on_click("choose_output", k), aria_pressed=str(k == state.output).lower())[quantity.name]
        for k, quantity in enumerate(state.tiling.scene.outputs)
    ]
    return [h.span(".muted")["error of"], h.span(".tabs")[outputs]] if outputs else None


def map_controls(state: TilerState) -> h.Node:
    scene, window = state.tiling.scene, state.window
    named = {str(axis): variable.name for axis, variable in enumerate(scene.variables)}
    axes = [
        h.label[
            word,
            h.select(on_change("choose_map_axis", side), aria_label=word)[_options(named, window.axes[side])],
        ]
        for side, word in enumerate(("across", "up"))
    ]
    slices = [
        _slice(axis, variable, dict(window.fixed).get(axis))
        for axis, variable in enumerate(scene.variables)
        if axis not in window.axes
    ]
    return [
        output_tabs(state),
        [axes, slices] if len(named) > 2 else note("Click a tile. Drag to pan, and scroll to zoom."),
        h.span(".spacer"),
        h.button(on_click("jump_to_worst", "bound"), title="The greatest bound (W)")[
            "Highest bound" if state.levelled else "Worst tile"
        ],
        h.button(on_click("jump_to_worst", "sampled"), title="The greatest sampled error")["Worst seen"]
        if scene.certified
        else None,
        h.button(on_click("show_whole_map"))["Whole map"],
    ]


def comparison(state: TilerState, others: Collection[str]) -> h.Node:
    """`others` are the labels of the scene's other maps."""
    if not others:
        return None
    options = _options({"": "nothing"} | {label: label for label in others}, state.beside)
    tabs = [
        h.button(on_click("compare_layer", k), aria_pressed=str(k == state.compared).lower())[layer.value]
        for k, layer in enumerate(layers(state.tiling))
    ]
    return [
        h.label["compare with", h.select(on_change("compare_maps"), aria_label="Compare with")[options]],
        [h.span(".tabs")[tabs], note("Both are on one colour scale.")] if state.beside in others else None,
    ]


def regions_panel(painting: Painting) -> h.Node:
    state, hint = painting.state, "Save the worst states with their inputs and right answers, to train on"
    if not painting.regions:
        return None
    save = h.button(".small", data_local="download", data_what="worst_states", title=hint)["Save as data"]
    return [
        heading("Worst regions", save if state.scene else None),
        region_list(state.tiling.scene, painting.regions),
    ]


def _slice(axis: int, variable: Variable, value: float | None) -> h.Node:
    choices = {str(k): label for k, label in enumerate(variable.labels)} or {"middle": "slice at"}
    chosen = "all" if value is None else round(value) if variable.discrete else "middle"
    options = _options({"all": "worst of all"} | choices, chosen)
    picker = h.label[
        variable.name, h.select(on_change("slice_map", axis), aria_label=f"Slice of {variable.name}")[options]
    ]
    if value is None or variable.discrete:
        return picker
    slider = h.input(
        on_change("slice_map", axis), _slider(variable.low, variable.high, value), aria_label=variable.name
    )
    return [picker, slider, h.span(".value")[brief(value)]]


def tolerance(state: TilerState, painting: Painting, resets: int) -> h.Node:
    if state.tiling.scene.classes:
        return note("The true class wins where the lead is below 0.")
    value = state.tolerances.get(state.output, painting.tolerance)
    request = on_change("set_tolerance") | _reset(resets)
    slider = h.input(request, _slider(*painting.tolerance_range, value), aria_label="Tolerance")
    typed = h.input(request, value=f"{value:g}", aria_label="Tolerance as a number")
    return h.label(title="Until it is set, it follows the map")["tolerance", slider, typed]


def sweep_heading(state: TilerState) -> h.Node:
    halve = h.button(".small", on_click("halve_cell"), title="Map it again with half this cell")["Halve"]
    return heading("Against cell size", halve if state.scene else None)


def tile_panel(painting: Painting, resets: int) -> h.Node:
    tile, state = painting.tile, painting.state
    if tile is None:
        return [heading("Tile"), note("No tile has been computed yet.")]
    is_worst = painting.worst is not None and (tile.low == painting.worst.low).all()
    return [
        heading(
            ("The worst tile seen" if state.levelled else "The worst tile") if is_worst else "Selected tile"
        ),
        painting.card,
        _debug_form(state, tile, resets),
    ]


def _debug_form(state: TilerState, tile: Tiles, resets: int) -> h.Node:
    if state.scene is None or not state.scene.certified:
        return None
    claim = None
    if not state.scene.classes:
        bound, seen = tile.bound[state.output], tile.sampled[state.output]
        offered = max(_CLAIM_SHARE * bound, (bound + seen) / 2) if math.isfinite(bound) else 2 * seen
        name = state.scene.outputs[state.output].name
        claim = h.label[f"as {name} error ≤", h.input(_reset(resets), name="error", value=f"{offered:.4g}")]
    return h.form(".buttons", on_submit("debug_tile"))[h.button(".primary")["Debug this tile"], claim]


def detector_panel(state: TilerState, finding: h.Node, resets: int) -> h.Node:
    scene, probe = state.scene, state.probe
    if scene is None or not scene.certified:
        needs = "the scene's code" if scene is None else "a scene that can enclose its observations"
        return [heading("Is an input legal?"), note(f"The check needs {needs}.")]
    upload = h.button(".small", data_local="browse")["Upload an image…"]
    if probe.upload is None:
        setting = partial(_setting, resets)
        fields = [
            setting(v.name, f"state{axis}", v.low, v.high, probe.state[axis], v.labels)
            for axis, v in enumerate(scene.variables)
        ]
        fields.append(setting("noise", "noise", 0, max(0.15, 3 * scene.noise), probe.noise))
        fields += [
            setting(v.name, f"variation{k}", v.low, v.high, probe.variations.get(v.name, v.default))
            for k, v in enumerate(scene.variations)
        ]
        source: h.Node = h.div(".settings-grid")[fields]
    else:
        source = h.div(".buttons")[
            h.span(".label")[probe.upload_name], h.button(".small", on_click("drop_probe"))["Use a state"]
        ]
    pending = waiting("Checking…") if state.settled else note("The check starts when every tile is done.")
    return [heading("Is an input legal?", upload), source, finding or pending]


def _setting(
    resets: int, caption: str, name: str, low: float, high: float, value: float, labels: tuple[str, ...] = ()
) -> h.Node:
    request = on_change("set_probe", name) | _reset(resets)
    if labels:
        options = _options({str(k): label for k, label in enumerate(labels)}, round(value))
        return [h.span(".muted")[caption], h.select(request, aria_label=caption)[options], h.span]
    return [
        h.span(".muted")[caption],
        h.input(request, _slider(low, high, value), aria_label=f"{caption} slider"),
        h.input(request, value=f"{value:.6g}", aria_label=caption),
    ]
