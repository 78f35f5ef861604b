"""One sub-problem of a report, worked out and drawn as the Debug page does it."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Any

import htpy as h

from ...engine.cancellation import CancelCheck, never_cancel
from ...views.activation import activation
from ...views.conditions import conditions, conditions_heading
from ...views.decision import decision
from ...views.drawing import Drawing
from ...views.geometry import GRAPH_SIZE
from ...views.graph import graph, graph_heading
from ...views.markup import on_click
from ...views.projection import projection, projection_heading
from ...views.scene import Scene
from ...views.tree import tree, tree_heading
from ...views.waterfall import waterfall
from ...views.why import why
from ..page.detail import detail, detail_heading, detail_shown
from ..page.parts import Parts, nothing_drawn, plot_legend, plot_part
from ..workbench.gather import gather
from ..workbench.jobs import Urgency
from ..workbench.view import Detail, View


def worked_out(view: View, extras: bool = False, check_cancelled: CancelCheck = never_cancel) -> Scene:
    """The scene once its jobs are done. The `extras` are advice, and previews of fixes that were not made."""
    tried: set[Hashable] = set()
    while True:
        check_cancelled()
        scene, jobs = gather(view)
        wanted = (
            job for job in jobs if job.key not in tried and (extras or job.urgency is not Urgency.EXTRA)
        )
        if (job := next(wanted, None)) is None:
            scene.advising = scene.advice is not None
            return scene
        tried.add(job.key)
        job.run(view.cache.watched(check_cancelled))


def sheet(scene: Scene) -> dict[str, Any]:
    """The parts of the page, and for each click that a report can answer, the parts that it changes."""
    html = {
        "conditions-heading": conditions_heading(scene),
        "conditions": conditions(scene),
        "tree-heading": tree_heading(scene),
        "tree": tree(scene),
        "graph-heading": graph_heading(scene),
        "graph": graph(scene, *GRAPH_SIZE),
        "why": why(scene),
        "decision": None if scene.hidden and scene.fixable and not scene.decision else decision(scene),
        "waterfall": waterfall(scene),
    }
    answers = {_request(*request): parts._asdict() for request, parts in _answers(scene)}
    first = [_request("select_layer", scene.layer), _request("show_detail", detail_shown(scene, None).value)]
    return Parts.of(html, {})._asdict() | {"answers": answers, "first": first}


def plotted(name: str, drawing: Drawing | str, html: dict[str, h.Node]) -> Parts:
    """A plot and its legend, or a few words in their place, with other parts."""
    return Parts.of(html | plot_legend(name, drawing), {name: plot_part(drawing)})


def _request(name: str, *arguments: object) -> str:
    return on_click(name, *arguments)["data-click"]


def _answers(scene: Scene) -> Iterator[tuple[tuple[str, object], Parts]]:
    """The other layers show their pictures from the graph, enlarged, which costs no more work."""
    absent = nothing_drawn(scene)
    for layer, picture in (dict(enumerate(scene.thumbnails)) | {scene.layer: scene.picture}).items():
        there = replace(scene, layer=layer, axes=None)
        drawing = projection(there, picture) if picture else absent
        html = {"projection-heading": projection_heading(there)}
        yield ("select_layer", layer), plotted("projection", drawing, html)

    for shown in (each for each in Detail if detail_shown(scene, each) is each):
        html = {"detail-heading": detail_heading(scene, shown), "detail": detail(scene, shown)}
        if shown is Detail.ACTIVATION:
            drawing = activation(scene, scene.neuron_picture) if scene.neuron_picture else absent
            parts = plotted("activation", drawing, html)
        else:
            parts = Parts.of(html, {"activation": {"hidden": True}})
        yield ("show_detail", shown.value), parts

    rows = [(layer,) for layer in (0, *scene.network.activations)]
    folded = str(h.fragment[waterfall(scene)])
    for row in rows:
        parts = Parts.of({"waterfall": waterfall(replace(scene, unfolded=frozenset({row})))}, {})
        if parts.html["waterfall"] != folded:
            yield ("unfold", *row), parts
