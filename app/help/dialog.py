"""The help that ? opens: what each page is for, its keys, and the glossary."""

import json
from collections.abc import Mapping, Sequence

import htpy as h

from ...views.markup import dialog_heading, note
from .glossary import GLOSSARY, Term
from .keys import Keys

_PURPOSES = {
    "debug": "zonoscope pushes the input box through the network as a zonotope. If the last one keeps the "
    "margin above 0, the property is proved. If not, the page shows where the precision was lost, "
    "and Step repairs it, one fix at a time.",
    "compare": "Compare runs several strategies on the Debug page's problem, or reads saved traces or the "
    "results of a batch. A click on a cell of a tree opens that sub-problem on the Debug page.",
    "evaluate": "Evaluate tries to verify, and to break, every input of a test set at several radii. The "
    "true robust accuracy lies between the two curves. A click on an input opens it on the Debug page.",
    "tiler": "Tiler covers the states of a scene with tiles, encloses what the sensor can see in each, "
    "and bounds the network's error there. A pixel of a map shows the worst tile that it touches.",
    "learn": "A lesson leads you through the live pages, a step at a time. A challenge is a problem to "
    "settle in few fixes. In the playground you change a tiny network, and every picture follows.",
}
_PLOTS = (
    "In a large plot, drag to pan, scroll to zoom, and double-click to see it whole. "
    "Or reach it with Tab, and use the arrows, + and −, and 0."
)
_POINTING = {
    "tiler": f"{_PLOTS} On a map, Enter selects the tile under the cross.",
    "learn": "Drag a handle, or reach it with Tab and move it with the arrows.",
}
_FIRST_TOPICS = {"compare": "Comparing runs", "evaluate": "Evaluating a data set", "tiler": "Tiler"}
_CAPS = {"ArrowLeft": "←", "ArrowRight": "→", "ArrowUp": "↑", "ArrowDown": "↓", "Escape": "Esc"}


def display_buttons() -> h.Node:
    """The end of the header, in the app and in a report."""
    buttons = (
        ("help", "?", "Help", "Help and glossary (?)"),
        ("projector", "Aa", "Projector mode", "Large type, for a projector (P)"),
        ("theme", "◐", "Light or dark", "Light or dark (T)"),
    )
    return h.span(".display")[
        [
            h.button(".quiet", data_local=action, aria_label=name, title=hint)[sign]
            for action, sign, name, hint in buttons
        ]
    ]


def help_dialog(keys: Mapping[str, Sequence[Keys]]) -> h.Node:
    """For the pages that have `keys`. The scripts read the keys and the terms from this very markup."""
    search = h.input(
        "#term-search", type="search", placeholder="Search", aria_label="Search the glossary", autofocus=True
    )
    return [
        h.dialog("#help", aria_label="Help")[
            dialog_heading("How to read the page"),
            h.div(".columns")[
                [_page(page, listed) for page, listed in keys.items()],
                h.div(".glossary")[
                    h.header[h.h3["Glossary"], search],
                    h.div("#terms.scroll", tabindex="0", role="group", aria_label="Terms")[
                        [_topic(topic, terms) for topic, terms in GLOSSARY.items()],
                        h.p(".note.no-term")["No term has those words."],
                    ],
                ],
            ],
        ],
        h.div("#term-tip", role="tooltip", aria_live="polite", popover="manual"),
    ]


def _page(page: str, keys: Sequence[Keys]) -> h.Element:
    def cap(name: str, meaning: object) -> h.Element:
        shown = "+".join(_CAPS.get(part, part) for part in name.split("+"))
        return h.kbd(data_key=name, data_meaning=json.dumps(meaning))[shown]

    rows = [h.tr[h.td[[cap(*key) for key in row.meanings.items()]], h.td[row.words]] for row in keys]
    return h.div(class_=["about-page", "scroll", f"{page}-only"])[
        h.p[_PURPOSES[page]], h.table(".keys")[rows], note(_POINTING.get(page, _PLOTS))
    ]


def _topic(topic: str, terms: Sequence[Term]) -> h.Element:
    entries = [
        h.div(data_words=json.dumps(term.words), data_pages=" ".join(term.pages))[
            h.dt[term.name], h.dd[term.meaning]
        ]
        for term in terms
    ]
    leads = next((page for page, first in _FIRST_TOPICS.items() if first == topic), None)
    return h.section(data_leads=leads)[h.h4[topic], h.dl[entries]]
