"""A layer's zonotope, projected onto two axes."""

from collections.abc import Container
from itertools import cycle

import htpy as h
import numpy as np

from ...engine.diagnosis.projection.axes import Axes, Kind, inequalities
from ...engine.diagnosis.projection.overlay import Overlay
from ...engine.diagnosis.projection.pictures import Boxed, Picture
from ...engine.domains.forms import Array
from ...engine.graph.network import Neuron
from ..claim import margin_of
from ..drawing import Area, Dots, Drawing, Ink, Line, Text
from ..markup import heading, number_field, on_change, on_click, spare
from ..names import abstraction
from .domains import add_outlines, compare_switch, own_meaning
from .models.pictures import Pictures

_CLASS_INKS = Ink.CLASS_A, Ink.CLASS_B, Ink.CLASS_C, Ink.CLASS_D
_MOST_MARGINS_OFFERED = 200


def projection(scene: Pictures, picture: Picture) -> Drawing:
    boxed = picture.boxed if scene.intervals else None
    overlay = scene.overlay if picture is scene.picture else None
    framed: list[Boxed | Overlay | Picture] = [each for each in (boxed, overlay) if each]
    widest = max(framed or [picture], key=lambda each: each.frame.area)
    unsafe = widest.unsafe
    drawing = Drawing(widest.frame, *_axis_names(scene, picture.axes))
    for territory, ink in zip(picture.territories, cycle(_CLASS_INKS)):
        drawing.add(Area(territory.patch.rings, ink, 0.22))
        for ring in territory.patch.rings:  # Under the abstraction's tint, a small one would vanish.
            drawing.add(Line(ring, ink, 1))
        x, y = territory.anchor
        drawing.add(Text(x, y, scene.names.label(territory.label), ink, "center"))
    if unsafe:
        meaning = "leads to a violation" if unsafe.certain else "violations lie in here"
        drawing.add(Area(unsafe.patch.rings, Ink.VIOLATION, 0.13), meaning)
    if len(picture.parent):
        drawing.add(Line.around(picture.parent, Ink.MUTED, 1.3, dashed=True), "parent")
    later = list(drawing.legend) if overlay else []  # The domains' bounds follow their caption at once.
    if len(polygon := picture.polygon):
        drawing.add(Area((polygon,), Ink.ABSTRACTION, 0.16), own_meaning(scene) if overlay else "abstraction")
    if overlay:
        add_outlines(scene, overlay, drawing)
    if not len(polygon):
        x, y = np.reshape(drawing.frame, (2, 2)).mean(axis=1)
        drawing.add(Text(x, y, "no outline: empty, or unbounded", Ink.MUTED, "center"))
    else:
        drawing.add(Line.around(polygon, Ink.ABSTRACTION))
        if (np.ptp(polygon, axis=0) < 0.01 * np.subtract(drawing.frame[1::2], drawing.frame[::2])).all():
            drawing.add(Dots(polygon.mean(axis=0, keepdims=True), Ink.ABSTRACTION, 9))
    if boxed:
        _add_box(boxed.outline, bool(len(picture.parent)), drawing)
    drawing.add(Dots(picture.harmless, Ink.ABSTRACTION, 4.5, "ring", 0.55), "harmless point")
    drawing.add(Dots(picture.violating, Ink.VIOLATION, 6.5, "cross", 0.85), "leads to a violation")
    drawing.add(
        Dots(picture.executions, Ink.REAL, 3.6, opacity=0.6),
        "inputs of the enclosure" if scene.names.subject else "real executions",
    )
    if len(polygon) and not len(picture.executions) and picture is scene.picture:
        corner = drawing.frame.right, drawing.frame.bottom
        drawing.add(Text(*corner, "no real input was found here", Ink.MUTED, "right", (-6, 10)))
    _add_cuts(scene, picture.axes, drawing)
    _add_witness(scene, picture, drawing)
    drawing.legend |= {meaning: drawing.legend.pop(meaning) for meaning in later}
    return drawing


def _add_box(outline: Array, named: bool, drawing: Drawing) -> None:
    """It is an abstraction too, so it has that colour. Beside a parent, which is also dashed, it is named."""
    if flat := len(outline) == 4 and not np.ptp(outline[:, 1]):  # It would hide under the zonotope.
        outline = outline + np.outer([-1, -1, 1, 1], [0, 0.04 * (drawing.frame.top - drawing.frame.bottom)])
    drawing.add(Line.around(outline, Ink.ABSTRACTION, 1.6, dashed=True), "intervals")
    if named:
        x, y = max(outline.tolist(), key=lambda corner: (corner[1], -corner[0]))
        drawing.add(Text(x, y, "intervals", Ink.ABSTRACTION, "left", (7, 10 if flat else -12)))


def _add_cuts(scene: Pictures, axes: Axes, drawing: Drawing) -> None:
    """The cut that the fix in focus makes, and those of the splits that led here."""
    if axes.kind is not Kind.NEURONS:
        return
    fix = scene.fix
    for axis, position in enumerate(axes.picks):
        neuron = Neuron(axes.layer, position)
        sides = [side for side in (*scene.sub.splits, *scene.sub.cuts[-1:]) if side.neuron == neuron]
        for side in {side.above: side for side in sides}.values():  # The last on either side is the tightest.
            _add_cut(drawing, axis, side.at, scene.names.term(side), side.above)
        if fix and neuron in fix.neurons:
            at = fix.splits[fix.neurons.index(neuron)].at
            text = (
                "bisect here" if fix.kind == "bisect" else f"split at {scene.names.split_point(neuron, at)}"
            )
            _add_cut(drawing, axis, at, text, None)


def _add_cut(drawing: Drawing, axis: int, at: float, text: str, above: bool | None) -> None:
    """An earlier cut is named at the start of its line, on the kept side, and the next cut at the end."""
    frame, coming = drawing.frame, above is None
    low, high = frame[2 * axis], frame[2 * axis + 1]
    if not low <= at <= high:
        return
    ends = np.array(
        [[at, frame.bottom], [at, frame.top]] if axis == 0 else [[frame.left, at], [frame.right, at]]
    )
    ink = Ink.CAUSE if coming else Ink.MUTED
    drawing.add(Line(ends, ink, 2 if coming else 1.2, dashed=coming))
    x, y = ends[int(coming)]
    if axis == 0:
        rightwards = at < (low + high) / 2 if coming or not 0.25 < (at - low) / (high - low) < 0.75 else above
        below = coming
    else:
        rightwards, below = not coming, above is False
    shift = 6 if rightwards else -6, -9 if below else 9
    drawing.add(Text(x, y, text, ink, "left" if rightwards else "right", shift))


def _add_witness(scene: Pictures, picture: Picture, drawing: Drawing) -> None:
    layer, diagnosis = picture.axes.layer, scene.diagnosis
    if scene.refuting:
        drawing.add(Dots(picture.plane(scene.refuting[layer][None]), Ink.VIOLATION, 10), "counterexample")
    elif diagnosis and diagnosis.witness and diagnosis.critical is not None:
        point = picture.plane(diagnosis.witness.values[layer][None])
        if layer >= diagnosis.critical:
            drawing.add(Dots(point, Ink.VIOLATION, 10), "witness")
        else:
            drawing.add(Dots(point, Ink.VIOLATION, 9, "ring"), "where the witness comes from")


def _margin_names(scene: Pictures, picks: Container[int]) -> dict[int, str]:
    conditions = scene.problem.property.regions[scene.sub.region].conditions
    return {
        pick: margin_of(scene.names, conditions[k], row)
        for pick, (k, row) in enumerate(inequalities(conditions))
        if pick in picks
    }


def _axis_names(scene: Pictures, axes: Axes) -> tuple[str, str]:
    if axes.kind is Kind.PRINCIPAL:
        return "first principal axis", "second principal axis"
    if axes.kind is Kind.MARGINS:
        margins = _margin_names(scene, axes.picks)
        first, second = (f"margin {margins[pick]}" for pick in axes.picks)
        return first, second
    names = [scene.names.neuron(Neuron(axes.layer, position)) for position in axes.picks]
    return names[0], names[1] if len(names) > 1 else "(the layer has one neuron)"


def projection_heading(scene: Pictures) -> h.Node:
    """The title, the choice of axes, and the switches for the intervals and the other domains."""
    title = [abstraction(scene.layer), spare(f", {scene.names.place(scene.layer).removeprefix('the ')}")]
    if (axes := scene.axes) is None:
        return heading(title)
    kinds = [kind for kind in Kind if (axes.layer, kind) in scene.suggestions]
    size = scene.network.size(axes.layer)
    renamed = {} if axes.layer else {Kind.NEURONS: "inputs"}
    fields: list[h.Node] = []
    if len(kinds) > 1:
        options = [
            h.option(value=kind.value, selected=kind is axes.kind)[renamed.get(kind, kind.value)]
            for kind in kinds
        ]
        fields.append(h.select(on_change("choose_axes"), aria_label="Kind of axes")[options])
    offered = {*range(_MOST_MARGINS_OFFERED), *axes.picks}
    margins = _margin_names(scene, offered) if axes.kind is Kind.MARGINS else {}
    for axis, pick in enumerate(axes.picks if size > 1 or margins else ()):
        name = f"{('Horizontal', 'Vertical')[axis]} axis"
        if margins:
            options = [h.option(value=k, selected=k == pick)[text] for k, text in margins.items()]
            fields.append(h.select(on_change("pick_axis", axis), aria_label=name, title=name)[options])
        else:
            limits = number_field(size - 1, pick) | {"style": f"--figures:{len(str(size - 1))}"}
            hint = (
                f"{name}: {scene.names.neuron(Neuron(axes.layer, pick))} is number {pick} of 0 to {size - 1}"
            )
            fields.append(h.input(on_change("pick_axis", axis), limits, aria_label=name, title=hint))
    caption = h.span(".caption")["axes"] if len(kinds) == 1 and fields else None
    return heading(title, h.span(".axes")[caption, fields, _switch(scene), compare_switch(scene)])


def _switch(scene: Pictures) -> h.Element:
    overflowed = scene.intervals and scene.picture and not scene.picture.boxed
    return h.button(
        ".overlay",
        on_click("toggle_intervals"),
        aria_pressed=str(scene.intervals).lower(),
        aria_label="Intervals",
        disabled=scene.by_intervals,
        title="The intervals give this proof, so their box is drawn"
        if scene.by_intervals
        else f"Draw the box of plain intervals over the {scene.set_name}",
    )[h.i, "overflowed" if overflowed else None]
