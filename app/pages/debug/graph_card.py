"""The parts of the page that lead around a large trace: the graph card's tabs, and the tree's tools."""

import htpy as h

from ....views.debug.graph import graph, graph_heading
from ....views.debug.models.node import SelectedNode
from ....views.debug.models.pictures import Pictures
from ....views.debug.overview.choices import Overview, Panel
from ....views.debug.overview.icicle import icicle_view
from ....views.debug.overview.input_space import input_space, mappable
from ....views.debug.overview.profile import profile_view
from ....views.markup import heading, on_click


def panels(scene: SelectedNode) -> list[Panel]:
    return [
        panel for panel in Panel if panel is not Panel.INPUTS or mappable(scene.problem, scene.sub.region)
    ]


def graph_card(scene: Pictures, chosen: Overview, size: tuple[int, int]) -> dict[str, h.Node]:
    """Only the panel on show is worked out."""
    title: h.Node
    if chosen.panel is Panel.ICICLE:
        top = chosen.top(scene.snapshot, scene.node)
        title = heading("The whole tree" if top is None else f"The subtree of sub-problem {top}")
        body = icicle_view(scene, chosen, size)
    elif chosen.panel is Panel.PROFILE:
        title, body = heading("What the fixes gained"), profile_view(scene)
    elif chosen.panel is Panel.INPUTS:
        title, body = heading("How the input box is divided"), input_space(scene, chosen, size)
    else:
        title, body = graph_heading(scene), graph(scene, *size)
    tabs = [
        h.button(on_click("show_panel", panel.value), aria_pressed=str(panel is chosen.panel).lower())[
            panel.value
        ]
        for panel in panels(scene)
    ]
    return {"graph-heading": title, "graph-tabs": h.span(".tabs")[tabs], "graph": body}


def tree_tools(scene: SelectedNode) -> h.Node:
    note = scene.snapshot.trace.bookmarks.get(scene.node)
    return [
        h.p(".remark", title=note)["★ ", note] if note else None,
        h.div(".tools")[
            h.span(".muted", title="The selected sub-problem's number")[f"no. {scene.node}"],
            h.button(on_click("show_places"), title="Jump to a sub-problem or a bookmark (N)")["Go to…"],
            h.button(on_click("show_bookmark"), title="Bookmark this sub-problem (B)", aria_label="Bookmark")[
                "☆" if note is None else "★"
            ],
        ],
    ]
