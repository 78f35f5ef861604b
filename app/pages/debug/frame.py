"""The cards of the Debug page. Each empty element with an id is filled by the part of that name."""

import htpy as h

from ....views.figure import plot_element

PLOTS = {"projection": False, "activation": False, "timeline": True}
"""Each plot, and whether it is a compact one."""

CONDITIONS = h.section(".card.conditions-card")[h.div("#conditions-heading"), h.div("#conditions.scroll")]
TREE = h.section(".card.tree-card")[h.div("#tree-heading"), h.div("#tree.scroll"), h.div("#tree-tools")]
TIMELINE = h.section(".card.timeline-card")[
    h.div("#timeline-heading"),
    plot_element("timeline", compact=True),
    h.div("#scrubber"),
    h.div("#timeline-legend.legend"),
]
GRAPH = h.section(".card.graph-card")[
    h.div(".tabbed")[h.div("#graph-heading"), h.div("#graph-tabs")], h.div("#graph")
]
PROJECTION = h.section(".card.plot-card")[
    h.div("#projection-heading"), plot_element("projection"), h.div("#projection-legend.legend")
]
DETAIL = h.section(".card.plot-card")[
    h.div("#detail-heading"),
    h.div("#detail.scroll"),
    plot_element("activation"),
    h.div("#activation-legend.legend"),
]
STATUS = h.div(".bar.status")[h.div("#verdict", role="status"), h.div("#activity"), h.div("#controls")]


def prose_card(*parts: str) -> h.Element:
    return h.div(".card.right.scroll")[[h.section(f"#{name}") for name in parts]]


def debug_frame() -> h.Element:
    return h.main("#debug-page")[
        h.div(".column.left")[h.div("#debug-guide"), CONDITIONS, TREE, TIMELINE],
        h.div(".column.centre")[GRAPH, PROJECTION, DETAIL],
        prose_card("why", "decision", "waterfall"),
    ]
