"""The Evaluate page's cards. Each empty element with an id is filled by the part of that name."""

import htpy as h

from ....views.figure import plot_element
from ....views.markup import heading

ACCURACY, UNSTABLE, WIDTH = "accuracy", "unstable-by-depth", "width-by-depth"


def evaluate_frame() -> h.Element:
    return h.main("#evaluate-page")[
        h.div(".left")[
            h.section("#evaluate-setup.card.scroll"),
            h.section(".card.classes-card.evaluated")[h.div("#classes-heading"), h.div("#classes.scroll")],
        ],
        h.div("#evaluate-intro.scroll"),
        h.div(".middle.evaluated")[
            h.section(".card")[
                heading("Accuracy against the radius"),
                plot_element(ACCURACY),
                h.div(f"#{ACCURACY}-legend.legend"),
            ],
            h.section(".card")[h.div("#gallery-heading"), h.div("#gallery.scroll")],
        ],
        h.div(".side.evaluated")[
            h.section(".card.radii-card")[h.div("#radii-heading"), h.div("#radii.scroll")],
            h.section(".card")[
                h.div("#hardness-heading"),
                h.div("#hardness.scroll"),
                h.div("#depth-plots")[[plot_element(name, compact=True) for name in (UNSTABLE, WIDTH)]],
            ],
        ],
    ]
