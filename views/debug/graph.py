"""The abstraction dependency graph, from Pre to ¬Post, above a small projection of each abstraction."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import htpy as h

from ...engine.diagnosis.critical import Safety
from ...engine.ops import Dense
from ..markup import as_button, heading, spare
from ..names import SAFETY_MARKS, abstraction
from ..numbers import brief, count, subscript
from ..thumbnail import thumbnail
from .geometry import LANE, Geometry
from .lanes import Lane, lanes
from .models.focus import Focus
from .models.node import HiddenHints
from .models.pictures import Pictures
from .projection import projection
from .tree import node_name

_MEANINGS = {
    Safety.PROVED: "No point of this abstraction leads to a violation",
    Safety.LIKELY: "A search found no point that leads to a violation",
    Safety.UNSAFE: "A point of this abstraction leads to a violation. The real network may never reach it.",
}


def graph_heading(scene: Focus) -> h.Node:
    if scene.step is not None:
        return heading(
            "Dependency graph", h.span(title=_describe(scene, scene.step))[_describe(scene, scene.step)]
        )
    keys = [
        h.span(f".key.{name}", title=_MEANINGS[safety])[h.b[sign], safety.value]
        for safety, (sign, name) in SAFETY_MARKS.items()
    ]
    name = node_name(scene, scene.node, short=True)
    words = f", {name}" if scene.sub.rounds else f" of {name}"
    here = spare(h.span(".muted")[words]) if scene.snapshot.size > 1 else None
    return heading(["Dependency graph", here], None if scene.hidden is HiddenHints.DIAGNOSIS else keys)


def _describe(scene: Focus, index: int) -> str:
    step, network = scene.network.steps[index], scene.network
    if step.activation is None:
        facts = (
            _weights(scene, index) or f"{network.size(index):,} → {count(network.size(index + 1), 'neuron')}"
        )
        facts += ", exact"
    elif scene.state and index in scene.state.relaxations:
        unstable = len(scene.state.unstable(index))
        facts = f"{unstable:,} of {count(network.size(index), 'neuron')} undecided"
    else:
        facts = count(network.size(index), "neuron")
    if step.activation and scene.names.step(index) != step.activation.name:
        facts += f", as a {step.activation.name} of a difference"
    in_file = f". In the file: {', '.join(step.names)}" if step.names else ""
    return f"f{subscript(index)}, {scene.names.step(index)}: {facts}{in_file}"


def _weights(scene: Focus, index: int) -> str | None:
    """The numbers of a step that is one tiny dense layer."""
    first, *others = (
        scene.network.nodes[tensor - 1].operation for tensor in scene.network.steps[index].tensors
    )
    if others or not isinstance(first, Dense) or first.weight.numel() > 9:
        return None

    def listed(values: list[float]) -> str:
        return f"[{', '.join(map(brief, values))}]"

    bias = "" if first.bias is None else f", b = {listed(first.bias.tolist())}"
    return f"W = [{', '.join(map(listed, first.weight.tolist()))}]{bias}"


def graph(scene: Pictures, width: float, height: float) -> h.Node:
    layers = scene.network.depth + 1
    layout = Geometry.fit(layers, width, height)
    if layout.width > width + 1:
        layout = Geometry.fit(layers, width, height - 12)  # Room for the scroll bar.
    if layout.wordy and any(map(scene.network.bypassed, range(layers))):
        layout = replace(layout, skips=8)
    shown, left_out = lanes(scene, layout.lanes)
    if shown:
        layout = replace(layout, pitch=min(max((layout.path - 52) / len(shown), LANE), 36))
    elif scene.bounds and not scene.fixable:
        layout = replace(layout, lift=max(layout.path - 40, 0) / 2)
    splits = Counter([phase.neuron.layer for phase in scene.sub.splits] + [0] * len(scene.sub.cuts))
    return h.svg(
        class_=["graph", {"compact": not layout.roomy}],
        width=f"{layout.width:.0f}",
        height=f"{layout.height:.0f}",
        role="group",
        aria_label="Dependency graph",
    )[
        [_lane(scene, layout, lane, index) for index, lane in enumerate(shown)],
        _caption(scene, layout, shown, left_out),
        list(_skips(scene, layout)),
        _spine(layout),
        [_transformer(scene, layout, index) for index in range(layers - 1)],
        [_abstraction(scene, layout, layer, splits[layer]) for layer in range(layers)],
    ]


def _text(x: float, y: float, classes: str, text: str) -> h.Element:
    return h.text(x=f"{x:.1f}", y=f"{y:.1f}", class_=classes or None)[text]


def _spine(layout: Geometry) -> h.Node:
    y, start, end = layout.path, layout.left - 2, layout.x(layout.layers - 0.5) + 8
    tips = [end] + [
        layout.x(layer) - layout.radius - 1 for layer in range(layout.layers) if layout.roomy or not layer
    ]
    return [
        _text(start - 4, y, "end muted", "Pre"),
        h.path(".edge", d=f"M{start:.1f} {y:.1f}H{end:.1f}"),
        h.path(".tip", d="".join(f"M{x:.1f} {y:.1f}l-6 -3.5v7z" for x in tips)),
        _text(end + 4, y, "start unsafe", "¬Post"),
    ]


def _skips(scene: Focus, layout: Geometry) -> Iterator[h.Element]:
    """An arc from an abstraction to each later step that reads one of its tensors past the layers between."""
    network, y = scene.network, layout.path
    for layer, index in sorted((a, b - 1) for a, b in network.step_graph.edges if a < b - 1):
        start, end, low = layout.x(layer + 0.22), layout.x(index + 0.5), y + layout.radius + 19 + layout.skips
        arc = f"M{start} {y + 8:.1f}Q{start + 8} {low:.1f} {start + 20} {low:.1f}"
        arc += f"H{end - 8}q8 0 8 -8V{y + 12:.1f}"
        yield h.g(".skip")[
            h.title[f"Skip connection from {abstraction(layer)} into f{subscript(index)}"],
            h.path(d=arc),
            h.path(".tip", d=f"M{end} {y + 9:.1f}l-3.5 6h7z"),
        ]


def _transformer(scene: Pictures, layout: Geometry, index: int) -> h.Element:
    x, y, name = layout.x(index + 0.5), layout.path, scene.names.step(index)
    cause = scene.diagnosis is not None and scene.diagnosis.root_cause == index
    width = min(max(7 * len(name) + 8, 42), layout.column - 50) if layout.roomy else 13
    height = 22 if layout.roomy else 13
    return h.g(
        as_button("select_step", index),
        class_=["transformer", {"cause": cause, "selected": scene.step == index}],
        aria_label=f"f{index}, {name}",
    )[
        h.title[_describe(scene, index)],
        h.rect(
            x=f"{x - width / 2:.1f}", y=f"{y - height / 2:.1f}", width=f"{width:.1f}", height=height, rx=4
        ),
        _text(x, y if layout.roomy else y - 20, "name", name if layout.roomy else name.replace("Leaky", "L")),
        _text(x, y - 22, "tag", "root cause") if cause and layout.roomy else None,
        _text(layout.x(index) + 4, y - 32, "tag start", "root cause") if cause and not layout.roomy else None,
    ]


def _abstraction(scene: Pictures, layout: Geometry, layer: int, splits: int) -> h.Element:
    x, y, radius, diagnosis = layout.x(layer), layout.path, layout.radius, scene.diagnosis
    safety = Safety.UNSAFE if scene.refuting else diagnosis.safety(layer) if diagnosis else None
    critical = layer == (0 if scene.refuting else diagnosis.critical if diagnosis else None)
    sign, style = SAFETY_MARKS[safety] if safety else ("", "unknown")
    word = "critical" if critical else f"{sign} {safety.value}" if safety and layout.wordy else sign
    about = f"{abstraction(layer)}, {scene.names.place(layer)}: {count(scene.network.size(layer), 'neuron')}"
    about += (f", {safety.value}" if safety else "") + (
        f", divided {count(splits, 'time')}" if splits else ""
    )

    width, height = layout.picture_size
    left, top = x - width / 2, layout.pictures_top + layer % layout.rows * (height + 4)
    inset = 15 if layout.rows > 1 else 1.5
    picture = scene.picture if layer == scene.layer and scene.picture else None
    picture = picture or (scene.thumbnails[layer] if scene.thumbnails else None)
    absent = "no points" if scene.empty else "no outline" if picture else "…"
    picture = picture if picture and len(picture.polygon) else None
    return h.g(
        as_button("select_layer", layer),
        class_=["abstraction", style, {"critical": critical, "selected": layer == scene.layer}],
        aria_label=f"a{layer}",
    )[
        h.title[about],
        h.circle(".halo", cx=str(x), cy=f"{y:.1f}", r=str(radius + (5 if layout.roomy else 3)))
        if critical
        else None,
        h.circle(".node", cx=str(x), cy=f"{y:.1f}", r=str(radius)),
        _text(x, y, "name", abstraction(layer)),
        _text(x, y + radius + (14 if layout.roomy else 11), "mark", word),
        h.rect(".frame", x=f"{left:.1f}", y=f"{top:.1f}", width=f"{width:.1f}", height=f"{height:.1f}", rx=6),
        thumbnail(projection(scene, picture), left + inset, top + 1.5, width - inset - 1.5, height - 3)
        if picture
        else None,
        None if picture else _text(x, top + height / 2, "muted", absent),
        _text(left + 4, top + 8, "corner", abstraction(layer)) if layout.rows > 1 else None,
    ]


def _lane(scene: Focus, layout: Geometry, lane: Lane, index: int) -> h.Element:
    x, y, end = layout.x(lane.layer), layout.lane(index), layout.x(layout.layers - 1)
    end = max(end, x + 14)
    stops = (layout.x(layer) for layer in range(lane.layer + 1, layout.layers))
    later = "".join(
        f"M{stop} {y:.1f}h.1" for stop in stops if stop > x + 16 + 5.6 * len(lane.label) or stop == end
    )
    if lane.bound is None:
        result = "?" if scene.hidden else "…"
    else:
        result = "∅ empty" if lane.empty else f"{'✓' if lane.closed else '○'} ≥ {scene.margin(lane.bound)}"
    kind = "preview" if lane.node is None else "sibling" if lane.sibling else "child"
    about = {
        "preview": "What the fix would give",
        "sibling": "The other side of an earlier fix",
        "child": "A branch",
    }
    return h.g(
        as_button("select_node", lane.node) if lane.node is not None else {},
        class_=["lane", kind, {"closed": lane.closed}],
    )[
        h.title[f"{about[kind]}: {lane.label}"],
        h.rect(".target", x=str(x), y=f"{y - 16:.1f}", width=f"{layout.width - x:.0f}", height=LANE),
        h.path(".edge", d=f"M{x} {layout.path - layout.radius:.1f}V{y + 9:.1f}q0 -9 9 -9H{end}"),
        h.path(".stops", d=later),
        h.path(".stops.inner", d=later) if kind == "preview" else None,
        _text(x + 10, y - 10.5, "start label", lane.label),
        _text(end + 11, y, "start result", result),
    ]


def _caption(scene: Focus, layout: Geometry, shown: list[Lane], left_out: int) -> h.Node:
    """A few words on the lanes, to their left if there is room."""
    if not shown:
        return None
    lines = [f"dashed: {'branches' if scene.hidden else 'preview'} of the fix"] * any(
        lane.node is None for lane in shown
    )
    lines += ["grey: other sides of earlier fixes"] * any(lane.sibling for lane in shown)
    lines += [f"{count(left_out, 'more branch', 'more branches')} in the tree"] * bool(left_out)
    if layout.x(min(lane.layer for lane in shown)) > 200:
        return [
            _text(4, layout.lane(0) - 15 * (len(lines) - 1 - k), "start caption", line)
            for k, line in enumerate(lines)
        ]
    above = layout.lane(len(shown) - 1) - 28
    return _text(4, above, "start caption", " · ".join(lines)) if above > 6 else None
