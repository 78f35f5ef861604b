"""The input box and the counterexample, as images where the input is one."""

import htpy as h
import numpy as np
import torch

from ...engine.domains.forms import Array
from ...engine.graph.network import Neuron
from ...engine.proofs.counterexample import Counterexample
from ..claim import requirement, without_premise
from ..images import ImageFormat, data_url, figure
from ..markup import as_button, note
from ..numbers import brief, count, number, precise, span
from .models.node import BoundedNode, SelectedNode

_MOST_INPUTS, _MOST_OUTPUTS = 64, 10


def _figure(pixels: Array, caption: str) -> h.Element:
    return figure(data_url(pixels), caption)


def _more(total: int, shown: int, noun: str) -> h.Node:
    return note(f"and {count(total - shown, f'more {noun}')}") if total > shown else None


def input_box(scene: BoundedNode) -> h.Node:
    lower, upper = (end.numpy() for end in scene.sub.box(scene.problem.property))
    whole = scene.problem.property.regions[scene.sub.region]
    premise = without_premise(scene.names, whole)[1]
    within = f" The property is only about the part of the box where {premise}." if premise else None
    if image := scene.names.image:
        ends = {
            "darkest": lower,
            "centre": scene.names.centre if scene.names.form else lower / 2 + upper / 2,
            "brightest": upper,
        }
        return [
            h.div(".images")[[_figure(image.pixels(inputs), caption) for caption, inputs in ends.items()]],
            note(
                "The box holds every image whose pixels each lie between the darkest and the brightest. ",
                f"{int((lower < upper).sum()):,} of its {len(lower):,} values can vary.",
                within,
                " The file gives no normalisation, so each channel is stretched to fit."
                if image.stretched
                else None,
            ),
        ]
    rows = []
    for k in range(min(len(lower), _MOST_INPUTS)):
        start, width = float(whole.lower[k]), float(whole.upper[k] - whole.lower[k])
        share = (
            f"left:{(lower[k] - start) / width:.1%};width:{(upper[k] - lower[k]) / width:.1%}"
            if width
            else None
        )
        rows.append(
            h.tr(as_button("select_neuron", 0, k), title="Preview a bisection of this input")[
                h.td[scene.names.neuron(Neuron(0, k))],
                h.td[span(lower[k], upper[k]) if width else brief(lower[k])],
                h.td(".wide")[h.span(".track.whole")[h.i(".inputs", style=share)] if width else "fixed"],
            ]
        )
    limited = int(scene.state.undetermined.sum()) if scene.state else 0
    head = h.tr[h.th["input"], h.th["range here"], h.th["part of the box"]]
    return [
        h.table(".values")[h.thead[head], h.tbody[rows]],
        _more(len(lower), _MOST_INPUTS, "input"),
        note(within) if within else None,
        note(f"{count(limited, 'input')} can take only certain values of these ranges.") if limited else None,
        note("A bisection halves one input's range. Click an input to preview that.")
        if scene.fixable
        else None,
    ]


def counterexample(scene: SelectedNode, found: Counterexample) -> h.Node:
    region = scene.problem.property.given.regions[found.region]
    lower, upper = region.lower.numpy(), region.upper.numpy()
    condition = region.conditions[found.condition]
    if image := scene.names.image:
        shown = _images(
            image, scene.names.centre if scene.names.form else lower / 2 + upper / 2, found.inputs
        )
    else:
        rows = [
            h.tr[
                h.td[scene.names.neuron(Neuron(0, k))],
                h.td(title=repr(float(found.inputs[k])))[
                    h.b[precise(found.inputs[k], (upper[k] - lower[k]) / 10)]
                ],
                h.td(".muted")[
                    " … ".join(precise(end[k], (upper[k] - lower[k]) / 10) for end in (lower, upper))
                ],
            ]
            for k in range(min(len(lower), _MOST_INPUTS))
        ]
        head = h.tr[h.th["input"], h.th["value"], h.th["allowed"]]
        shown = [h.table(".values")[h.thead[head], h.tbody[rows]], _more(len(lower), _MOST_INPUTS, "input")]
    favourite = without_premise(scene.names.given, region)[0].favourite
    return [
        shown,
        note(
            "Its outputs, from onnxruntime, break ",
            h.b[requirement(scene.names.given, condition)],
            _worse(scene, found),
        ),
        _outputs(scene, found.outputs, condition.rows.abs().sum(dim=0).numpy() > 0, favourite),
    ]


def _worse(scene: SelectedNode, found: Counterexample) -> str:
    """The first counterexample is kept, though the search goes on for smaller margins."""
    values = scene.network(torch.from_numpy(found.inputs)[None])
    margin = float(scene.problem.property.regions[found.region].conditions[found.condition].margin(values))
    own, least = scene.margin(margin), scene.margin(scene.snapshot.seen)
    if margin > 0:  # Only the file's rounding, or a final activation that is left out, breaks it.
        return "."
    worse = least != own and scene.snapshot.seen < 1.01 * margin
    return f", with a margin of {own}." + f" Another input reaches {least}." * worse


def _images(image: ImageFormat, centre: Array, inputs: Array) -> h.Node:
    before, after = image.pixels(centre), image.pixels(inputs)
    largest = float(np.abs(after - before).max()) or 0.5
    return h.div(".images")[
        _figure(before, "centre"),
        _figure(0.5 + (after - before) / (2 * largest), f"change, × {0.5 / largest:.0f}"),
        _figure(after, "counterexample"),
    ]


def _outputs(scene: SelectedNode, outputs: Array, involved: np.ndarray, favourite: int | None) -> h.Node:
    shown = sorted(np.lexsort((-outputs, ~involved))[:_MOST_OUTPUTS].tolist())
    least = min(outputs[shown].min(), 0)
    extent = max(outputs[shown].max(), 0) - least or 1.0
    closest = float(np.diff(np.sort(outputs[involved])).min(initial=np.inf))
    names, rows = scene.names.given, []
    for k in shown:
        style = "centre" if not involved[k] else "proved" if k == favourite else "failed"
        place = f"left:{(min(outputs[k], 0) - least) / extent:.1%};width:{abs(outputs[k]) / extent:.1%}"
        rows.append(
            h.li(class_={"involved": bool(involved[k])})[
                h.span(".label")[names.output(k) if favourite is None else names.label(k)],
                h.span(".value", title=repr(float(outputs[k])))[
                    precise(outputs[k], 10 * closest)
                    if involved[k] and closest < 0.02
                    else number(outputs[k])
                ],
                h.span(".track")[h.i(class_=style, style=place)],
            ]
        )
    return [
        h.ul(".waterfall.outputs", style=f"--zero:{-least / extent:.1%}")[rows],
        _more(len(outputs), len(shown), "output"),
    ]
