"""The cards of the Tiler page. Each empty element with an id is filled by the part of that name."""

import htpy as h

from ....views.figure import plot_element

MAPS = ("map0", "map1", "map2")
TRUSTED = "trusted"


def _map(name: str) -> h.Node:
    return [h.div(f"#{name}-heading"), plot_element(name), h.div(f"#{name}-legend.legend")]


MAPS_CARD = h.section(".card.maps-card")[
    h.div("#maps-controls"),
    h.div("#comparison"),
    h.div("#advice"),
    h.div(".maps")[[h.div(".map-column")[_map(name)] for name in MAPS]],
]
TILE_CARD = h.div(".card.right.scroll")[h.section("#tile"), h.section("#regions"), h.section("#detector")]


def tiler_frame() -> h.Element:
    return h.main("#tiler-page")[
        h.div("#tiler-guide"),
        MAPS_CARD,
        h.section(".card")[h.div("#distribution-heading"), plot_element("distribution"), h.div("#tolerance")],
        h.section(".card")[_map(TRUSTED)],
        h.section(".card")[h.div("#sweep-heading"), h.div("#sweep.scroll")],
        TILE_CARD,
    ]
