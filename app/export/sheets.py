"""One sub-problem of a report, worked out and drawn as the Debug page does it."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Any

from ...engine.cancellation import CancelCheck, never_cancel
from ...views.debug.conditions import conditions, conditions_heading
from ...views.debug.decision import decision
from ...views.debug.geometry import GRAPH_SIZE
from ...views.debug.graph import graph, graph_heading
from ...views.debug.projection import projection, projection_heading
from ...views.debug.scene import Scene
from ...views.debug.tree import tree, tree_heading
from ...views.debug.waterfall import Key, bars, waterfall
from ...views.debug.why import why
from ...views.markup import on_click
from ..components.parts import Parts, plotted
from ..pages.debug.detail import activation_plot, detail, detail_heading, detail_shown, nothing_drawn
from ..session.gather import gather
from ..session.jobs import Urgency
from ..session.state import Detail, SessionState


def worked_out(
    state: SessionState, extras: bool = False, check_cancelled: CancelCheck = never_cancel
) -> Scene:
    """The scene once its jobs are done. The `extras` are advice, and previews of fixes that were not made."""
    tried: set[Hashable] = set()
    while True:
        check_cancelled()
        scene, jobs = gather(state)
        wanted = (
            job for job in jobs if job.key not in tried and (extras or job.urgency is not Urgency.EXTRA)
        )
        if (job := next(wanted, None)) is None:
            scene.advising = scene.advice is not None
            return scene
        tried.add(job.key)
        job.run(state.cache.watched(check_cancelled))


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
    answers = {_action(*action): parts.packed() for action, parts in _answers(scene)}
    first = [_action("select_layer", scene.layer), _action("show_detail", detail_shown(scene, None).value)]
    return Parts.of(html).packed() | {"answers": answers, "first": first}


def _action(name: str, *arguments: object) -> str:
    return on_click(name, *arguments)["data-click"]


def _answers(scene: Scene) -> Iterator[tuple[tuple[str, *tuple[object, ...]], Parts]]:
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
            parts = plotted("activation", activation_plot(scene) or absent, html)
        else:
            parts = Parts.of(html, {"activation": None})
        yield ("show_detail", shown.value), parts

    if blocks := scene.names.blocks:  # A graph for each block would grow with the square of their number.
        opened = graph(replace(scene, opened=frozenset(blocks)), *GRAPH_SIZE)
        yield ("toggle_block",), Parts.of({"graph": opened})
    for row, unfolded in _unfoldings(scene, frozenset()):
        yield ("unfold", *row), Parts.of({"waterfall": waterfall(replace(scene, unfolded=unfolded))})


def _unfoldings(scene: Scene, above: frozenset[Key]) -> Iterator[tuple[Key, frozenset[Key]]]:
    """Each row of the waterfall that unfolds, but for channels, with it and the rows that it lies in."""
    if scene.state is None or scene.bound is None or not math.isfinite(scene.bound.value):
        return
    for bar in bars(replace(scene, unfolded=above), scene.state, scene.bound):
        if bar.key and bar.depth == len(above):
            yield bar.key, above | {bar.key}
            if bar.key[0] < 0:
                yield from _unfoldings(scene, above | {bar.key})
