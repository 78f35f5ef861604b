"""The profile of a run, as two tables: by layer, and by neuron or input."""

import htpy as h

from ....engine.diagnosis.projection.profile import TIGHTENINGS, Tally, profile
from ....engine.graph.network import Neuron
from ...markup import as_button, note
from ...names import abstraction
from ...numbers import count, number
from ..models.node import SelectedNode

_LISTED = 30
GAIN = "The share of the gap from the bound to 0 that a fix closed, in its worse branch"


def profile_view(scene: SelectedNode) -> h.Node:
    if not scene.snapshot.fixes:
        return h.div(".overview.vacant")["No fixes yet. Step, Run or Finish makes some."]
    found = scene.snapshot.derive(profile, _LISTED)
    more = found.distinct - len(found.neurons)
    return h.div(".overview")[
        h.div(".profile")[
            h.div(".scroll")[_table(scene, "layer or kind", found.layers)],
            h.div(".scroll")[
                _table(scene, "neuron, input", found.neurons) if found.neurons else None,
                note(f"and {count(more, 'other')}, used no more often") if more else None,
            ],
        ],
        note(
            "Gain is the mean share of the gap to 0 that a fix closed, and closed counts branches. "
            "Click a neuron or input for its fixes."
        ),
    ]


def _table(scene: SelectedNode, subject: str, tallies: list[Tally]) -> h.Element:
    head = h.tr[
        h.th[subject],
        h.th["fixes"],
        h.th(title=GAIN)["gain"],
        h.th(title="The branches that these fixes closed at once")["closed"],
        h.th["seconds"],
    ]
    return h.table(".ranking")[
        h.thead[head], h.tbody[[_row(scene, each, tallies[0].fixes) for each in tallies]]
    ]


def _row(scene: SelectedNode, tally: Tally, most: int) -> h.Element:
    if tally.position is not None:
        name = scene.names.neuron(Neuron(tally.layer, tally.position))
    elif tally.layer == TIGHTENINGS:
        name = "tighten"
    else:
        name = f"split in {abstraction(tally.layer)}" if tally.layer else "bisect"
    return h.tr({} if tally.position is None else as_button("show_fixes", tally.layer, tally.position, 0))[
        h.td[name],
        h.td(".gauge", style=f"--share:{tally.fixes / most:.0%}")[f"{tally.fixes:,}"],
        h.td(".gauge.gain", style=f"--share:{tally.gain:.0%}")[f"{tally.gain:.0%}"],
        h.td[f"{tally.closed:,}"],
        h.td[number(tally.seconds)],
    ]
