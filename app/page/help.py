"""The help that ? opens: the terms and the keys of each page."""

import htpy as h

from ...views.markup import dialog_heading

_KEYS = (
    ("→", "Step: make the strategy's fix, or replay the next one"),
    ("←", "Back: show the trace one fix earlier"),
    ("Home  End", "Go to the start or the end of the trace"),
    ("R", "Run, or stop a run"),
    ("F", "Finish: hand over to auto"),
    ("Esc", "Stop"),
    ("↑  ↓", "Select the previous or next sub-problem"),
    ("Shift+←  Shift+→", "Select the parent, or the worst branch"),
    ("Shift+↑  Shift+↓", "Select the previous or next sibling"),
    ("E", "Fold or unfold the sub-problem"),
    ("W  D  X", "Worst open, deepest, counterexample"),
    ("N  B", "Go to a sub-problem; bookmark this one"),
    ("V", "Graph, overview, profile or input space"),
    ("Z  Shift+Z", "Zoom the overview in or out"),
    ("[  ]", "Select the previous or next abstraction"),
    ("C", "Select the next condition"),
    ("J  K", "Preview the next or previous candidate"),
    ("A", "Apply the previewed fix"),
    ("G", "Tighten the selected sub-problem"),
    ("U  Ctrl+Z", "Undo"),
    ("Shift+U  Ctrl+Shift+Z", "Redo"),
    ("O", "Open files"),
    ("Ctrl+S", "Save the trace"),
    ("T", "Switch between light and dark"),
    ("?", "Show this help"),
)
_TERMS = (
    ("zonotope", "A box that has been stretched, turned and swept along further directions."),
    (
        "abstraction a₂",
        "A zonotope that holds every value layer 2 can take, and usually some that it cannot.",
    ),
    ("x₁,₀", "Neuron 0 of layer 1. x₀ is an input and y₀ an output."),
    ("Pre, ¬Post", "The input box, and the outputs that would violate the property."),
    ("transformer", "The step between two abstractions. Click one in the graph to see what it is."),
    ("margin", "How far the outputs are from a violation. The property holds where it is above 0."),
    ("bound", "A number that the margin is proved never to go below. Above 0, it is a proof."),
    ("witness", "A point of an abstraction that the rest of the network takes to a violation."),
    ("critical abstraction", "The first one with a witness. The step that made it is the root cause."),
    ("unsafe", "Said of an abstraction that has a witness. Only in a₀ is that a real counterexample."),
    ("likely safe", "A search found no witness. That is evidence, and not a proof."),
    ("undecided neuron", "One whose range spans 0, so that its ReLU becomes a parallelogram."),
    ("fix", "A split of a neuron at 0 or a bisection of an input, which make branches, or a tightening."),
    ("tighten", "Narrow the neurons' ranges, and give each condition the slopes that suit it best."),
    ("influence", "The largest effect that a neuron can have on the margin: its interval gradient."),
    ("blame, trial gain", "What a relaxation costs the bound; what a quick try of a split gains."),
    ("attack", "A search, by gradient descent, for a real input that violates the property."),
    ("surgeon", "Splits the k most influential neurons at the root cause, or β ReLU layers before it."),
    ("gradient, random", "Bisect the input with the largest width × influence, or any input."),
    ("auto", "Attacks, tightens, bisects and splits in batches, by what works. Finish hands over to it."),
)


_TILER_TERMS = (
    (
        "tile, cell",
        "A small box of states, and its width in each variable. Smaller tiles give tighter bounds.",
    ),
    ("bound", "Proved: no state of the tile has a greater error. The largest is the global bound."),
    ("sampled error", "The worst of a few real states. The true worst lies between it and the bound."),
    ("gap", "The bound less the sampled error. Smaller tiles or a tighter enclosure shrink it."),
    (
        "box, correlated",
        "A range for each input, or a zonotope in which they all move with the state.",
    ),
    ("trusted region", "The states whose bound is within the tolerance."),
    ("legal input", "One that lies in the box of some tile. Box bounds hold for it, and for no other input."),
    ("a rival's lead", "For a classifier: the best wrong score less the true one. Below 0, it is right."),
    ("keys", "W jumps to the worst tile, Home shows the whole map, Esc stops a run, T switches the theme."),
)


def help_dialog() -> h.Element:
    return h.dialog("#help", aria_label="Help")[
        dialog_heading("How to read the page"),
        h.div(".tiler-only")[
            h.p[
                "Tiler covers the states of a scene with tiles, encloses what the sensor can see in each, "
                "and bounds the network's error there. A pixel of a map shows the worst tile that it touches."
            ],
            h.dl[[(h.dt[term], h.dd[meaning]) for term, meaning in _TILER_TERMS]],
        ],
        h.p(".debug-only")[
            "zonoscope pushes the input box through the network as a zonotope. If the last one keeps the "
            "margin above 0, the property is proved. If not, the page shows where the precision was lost, "
            "and Step repairs it, one fix at a time."
        ],
        h.div(".columns.debug-only")[
            h.dl[[(h.dt[term], h.dd[meaning]) for term, meaning in _TERMS]],
            h.div[
                h.table(".keys")[
                    [h.tr[h.td[[h.kbd[key] for key in keys.split("  ")]], h.td[what]] for keys, what in _KEYS]
                ],
                h.p(".note")[
                    "In a large plot, drag to pan, scroll to zoom, and double-click to see it whole."
                ],
            ],
        ],
    ]
