"""The abstraction dependency graph, from Pre to ¬Post, above a small projection of each abstraction."""

from collections import Counter
from dataclasses import replace

import htpy as h

from ...engine.diagnosis.critical import Safety
from ...engine.graph.blocks import Block
from ...engine.ops import Dense, Product
from ..markup import as_button, heading, spare
from ..names import SAFETY_MARKS, abstraction
from ..numbers import brief, count, subscript
from ..thumbnail import thumbnail
from .folding import block_node, columns, folded_width, representative
from .geometry import LANE, Geometry, text_at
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
    elif isinstance(step.activation, Product):
        facts = f"{count(network.size(index), 'factor')} → {count(network.size(index + 1), 'neuron')}"
    elif scene.state and index in scene.state.relaxations:
        unstable = len(scene.state.unstable(index))
        facts = f"{unstable:,} of {count(network.size(index), 'neuron')} undecided"
    else:
        facts = count(network.size(index), "neuron")
    if step.activation and scene.names.step(index) != step.activation.name:
        facts += f", as a {step.activation.name} of a difference"
    in_file = f". In the file: {', '.join(step.names)}" if step.names else ""
    return f"f{subscript(index)}, {scene.names.step_in_block(index)}: {facts}{in_file}"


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
    folded = [block for block in scene.names.blocks if block not in scene.opened]
    steps = [k for k in range(scene.network.depth) if scene.names.block_of(k) not in folded]
    longest = max((len(scene.names.step(index)) for index in steps), default=0)
    layout = Geometry.fit(spans := columns(scene.network.depth, folded), longest, width, height)
    if layout.width > width + 1:
        layout = Geometry.fit(spans, longest, width, height - 12)  # Room for the scroll bar.
    skips = _skips(scene, folded)
    layout = replace(layout, skips=8 * bool(skips))
    layout = replace(layout, brackets=16 * bool(scene.opened))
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
        h.g[  # One element, so that a block keeps its place among the rest, and the focus, as it opens.
            [_lane(scene, layout, lane, index) for index, lane in enumerate(shown)],
            _caption(scene, layout, shown, left_out),
            [_skip(scene, layout, *skip, _depth(skip, skips), folded) for skip in skips],
            _spine(layout, [(layout.x(k), _entry(scene, layout, k, folded)) for k in _unread(scene, folded)]),
        ],
        [block_node(scene, layout, block, splits) for block in scene.names.blocks],
        [_transformer(scene, layout, index) for index in steps],
        [_abstraction(scene, layout, place, splits) for place in range(len(spans))],
    ]


def _spine(layout: Geometry, gaps: list[tuple[float, float]]) -> h.Node:
    y, start, end = layout.path, layout.left - 2, layout.x(layout.columns[-1].start + 0.5) + 8
    layers = [each.start for each in layout.columns if len(each) == 1]
    tips = [end] + [layout.x(layer) - layout.radius - 1 for layer in layers if layout.roomy or not layer]
    breaks = "".join(f"H{left:.1f}M{right:.1f} {y:.1f}" for left, right in gaps)
    return [
        text_at(start - 4, y, "end muted", "Pre"),
        h.path(".edge", d=f"M{start:.1f} {y:.1f}{breaks}H{end:.1f}"),
        h.path(".tip", d="".join(f"M{x:.1f} {y:.1f}l-6 -3.5v7z" for x in tips)),
        text_at(end + 4, y, "start unsafe", "¬Post"),
    ]


def _skips(scene: Focus, folded: list[Block]) -> list[tuple[int, int]]:
    """Each layer, and a later step that reads one of its tensors past the layers between.

    A folded block counts as its first step, and as its first inner layer.
    """
    steps = {index: block.steps.start for block in folded for index in block.steps}
    layers = {layer: block.inside.start for block in folded for layer in block.inside}
    pairs = {(layers.get(a, a), steps.get(b - 1, b - 1)) for a, b in scene.network.step_graph.edges}
    return sorted((layer, index) for layer, index in pairs if layer < index)


def _unread(scene: Focus, folded: list[Block]) -> list[int]:
    """The layers on show that the next step does not read, as where a second network starts."""
    hidden = {layer for block in folded for layer in block.inside}
    edges = scene.network.step_graph.edges
    return [k for k in range(scene.network.depth) if k not in hidden and (k, k + 1) not in edges]


def _depth(skip: tuple[int, int], skips: list[tuple[int, int]]) -> float:
    """Arcs from different layers that run side by side take turns at two depths."""
    sources = sorted({layer for layer, index in skips if layer <= skip[1] and skip[0] <= index})
    return 0 if len(sources) == 1 else 4 * (sorted({layer for layer, _ in skips}).index(skip[0]) % 2) - 2


def _entry(scene: Focus, layout: Geometry, index: int, folded: list[Block]) -> float:
    """Where an arc enters a step, or the folded block that holds it."""
    block = next((each for each in folded if index in each.steps), None)
    return (
        layout.x(index + 1) - folded_width(scene, layout, block) / 2 + 4 if block else layout.x(index + 0.5)
    )


def _skip(
    scene: Focus, layout: Geometry, layer: int, index: int, depth: float, folded: list[Block]
) -> h.Element:
    """It swings out around the words under the node that it leaves."""
    block = next((each for each in folded if index in each.steps), None)
    source = next((each for each in folded if layer in each.inside), None)
    x, y, end = layout.x(layer), layout.path, round(_entry(scene, layout, index, folded), 1)
    start = x + (folded_width(scene, layout, source) / 2 - 2 if source else layout.radius - 2)
    wide = max(start + 8, x + 44 * layout.wordy)
    low = y + layout.radius + 19 + layout.skips + depth
    arc = f"M{start:.1f} {y + 9:.1f}C{wide + 6:.1f} {y + 20:.1f} {wide - 8:.1f} {low:.1f} "
    arc += f"{wide + 12:.1f} {low:.1f}H{end - 8:.1f}q8 0 8 -8V{y + 12:.1f}"
    into = scene.names.block(block) if block else f"f{subscript(index)}"
    return h.g(".skip")[
        h.title[f"Skip connection from {abstraction(layer)} into {into}"],
        h.path(d=arc),
        h.path(".tip", d=f"M{end} {y + 9:.1f}l-3.5 6h7z"),
    ]


def _transformer(scene: Pictures, layout: Geometry, index: int) -> h.Element:
    x, y, name = layout.x(index + 0.5), layout.path, scene.names.step(index)
    cause = scene.diagnosis is not None and scene.diagnosis.root_cause == index
    width = min(max(7 * len(name) + 8, 42), layout.column - 42) if layout.roomy else 13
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
        text_at(
            x, y if layout.roomy else y - 20, "name", name if layout.roomy else name.replace("Leaky", "L")
        ),
        text_at(x, y - 22, "tag", "root cause") if cause and layout.roomy else None,
        text_at(layout.x(index) + 4, y - 32, "tag start", "root cause")
        if cause and not layout.roomy
        else None,
    ]


def _abstraction(scene: Pictures, layout: Geometry, place: int, divided: Counter[int]) -> h.Element:
    """Under a folded block there is only the picture of one of its layers."""
    layer, folded = representative(scene, layout.columns[place]), len(layout.columns[place]) > 1
    x, y, radius, splits = layout.x(layer), layout.path, layout.radius, divided[layer]
    safety, critical = scene.safety(layer), layer == scene.critical
    sign, style = SAFETY_MARKS[safety] if safety else ("", "unknown")
    word = "critical" if critical else f"{sign} {safety.value}" if safety and layout.wordy else sign
    about = f"{abstraction(layer)}, {scene.names.place(layer)}: {count(scene.network.size(layer), 'neuron')}"
    about += (f", {safety.value}" if safety else "") + (
        f", divided {count(splits, 'time')}" if splits else ""
    )

    width, height = layout.picture_size
    left, top = x - width / 2, layout.pictures_top + place % layout.rows * (height + 4)
    inset = 15 if layout.rows > 1 else 1.5
    picture = scene.picture if layer == scene.layer and scene.picture else None
    picture = picture or (scene.thumbnails[layer] if scene.thumbnails else None)
    absent = "no points" if scene.empty else "no outline" if picture else "…"
    picture = picture if picture and len(picture.polygon) else None
    single = scene.network.size(layer) == 1 and width > 60
    halo = h.circle(".halo", cx=str(x), cy=f"{y:.1f}", r=str(radius + (5 if layout.roomy else 3)))
    node = [
        halo if critical else None,
        h.circle(".node", cx=str(x), cy=f"{y:.1f}", r=str(radius)),
        text_at(x, y, "name" + " long" * (layer > 99), abstraction(layer)),
        text_at(x, y + radius + (14 if layout.roomy else 11), "mark", word),
    ]
    return h.g(
        as_button("select_layer", layer),
        class_=["abstraction", style, {"critical": critical, "selected": layer == scene.layer}],
        aria_label=f"a{layer}",
    )[
        h.title[about],
        None if folded else node,
        h.rect(".frame", x=f"{left:.1f}", y=f"{top:.1f}", width=f"{width:.1f}", height=f"{height:.1f}", rx=6),
        thumbnail(projection(scene, picture), left + inset, top + 1.5, width - inset - 1.5, height - 3)
        if picture
        else None,
        text_at(x, top + height - 10, "caption", "one neuron") if picture and single else None,
        None if picture else text_at(x, top + height / 2, "muted", absent),
        text_at(left + 4, top + 8, "corner", abstraction(layer)) if layout.rows > 1 or folded else None,
    ]


def _lane(scene: Focus, layout: Geometry, lane: Lane, index: int) -> h.Element:
    if lane.bound is None:
        result = "?" if scene.hidden else "…"
    else:
        result = "∅ empty" if lane.empty else f"{'✓' if lane.closed else '○'} ≥ {scene.margin(lane.bound)}"
    x, y, last = layout.x(lane.layer), layout.lane(index), layout.x(layout.columns[-1].start)
    end = max(min(last, round(layout.width - 12 - 7.3 * len(result), 1)), x + 14)  # A cut bound misleads.
    stops = (layout.x(each.start) for each in layout.columns if each.start > lane.layer)
    clear = x + 16 + 6.4 * len(lane.label)
    later = "".join(f"M{stop} {y:.1f}h.1" for stop in stops if clear < stop < end or stop == end)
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
        h.title[
            f"{about[kind]}: {lane.label}", None if lane.node is None else ", with its worst leaf's bound"
        ],
        h.rect(".target", x=str(x), y=f"{y - 16:.1f}", width=f"{layout.width - x:.0f}", height=LANE),
        h.path(".edge", d=f"M{x} {layout.path - layout.radius:.1f}V{y + 9:.1f}q0 -9 9 -9H{end}"),
        h.path(".stops", d=later),
        h.path(".stops.inner", d=later) if kind == "preview" else None,
        text_at(x + 10, y - 10.5, "start label", lane.label)
        if x + 6.4 * len(lane.label) < end or x < 300
        else text_at(x - 6, y, "end label", lane.label),
        text_at(end + 11, y, "start result", result),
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
            text_at(4, layout.lane(0) - 15 * (len(lines) - 1 - k), "start caption", line)
            for k, line in enumerate(lines)
        ]
    above = layout.lane(len(shown) - 1) - 28
    return text_at(4, above, "start caption", " · ".join(lines)) if above > 6 else None
