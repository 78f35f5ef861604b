"""The Compare page's cards. Each empty element with an id is filled by the part of that name."""

import htpy as h
from bokeh.models import BasicTicker, FixedTicker, LogScale, Plot, PrintfTickFormatter

from ....views.compare.series import MOST_SERIES
from ....views.figure import plot_element
from ....views.markup import heading

BY_FIXES, BY_TIME, CACTUS = "by-fixes", "by-time", "cactus"
TREES = tuple(f"compare-tree{index}" for index in range(MOST_SERIES))


def count_across(plot: Plot) -> None:
    plot.xaxis[0].ticker = BasicTicker(desired_num_ticks=5, num_minor_ticks=0, min_interval=1)


def cactus_axes(plot: Plot) -> None:
    count_across(plot)
    plot.y_range.update(start=1, end=10)
    plot.y_scale = LogScale()
    ticks = FixedTicker(ticks=[step * 10.0**power for power in range(-4, 13) for step in (1, 3)])
    plot.yaxis[0].update(ticker=ticks, formatter=PrintfTickFormatter(format="%.3g"))


def _plot(name: str, title: str) -> h.Element:
    return h.section(".card")[heading(title), plot_element(name), h.div(f"#{name}-legend.legend")]


def compare_frame() -> h.Element:
    runs = h.div("#compare-runs")[
        h.section(".card.wide")[h.div("#compare-summary"), h.div("#compare-results.scroll")],
        _plot(BY_FIXES, "Bound against fixes"),
        _plot(BY_TIME, "Bound against time"),
        h.section(".card.wide.trees-card")[
            h.div("#compare-trees-heading"), h.div(".forest")[[h.div(f"#{name}") for name in TREES]]
        ],
        h.div(".card.right.scroll")[h.section("#compare-difference"), h.section("#compare-radii")],
    ]
    batch = h.div("#compare-batch")[
        h.section(".card.rows-card")[h.div("#batch-heading"), h.div("#batch-rows.scroll")],
        h.section("#batch-tallies.card"),
        _plot(CACTUS, "Cactus plot"),
    ]
    return h.main("#compare-page")[h.div("#compare-intro"), runs, batch]
