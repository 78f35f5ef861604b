"""The dialogs that lead to a sub-problem: the jumps, the fixes of one neuron, and a bookmark's note."""

from dataclasses import dataclass

import htpy as h

from ....engine.diagnosis.projection.profile import fixes_of, gains
from ....engine.graph.network import Neuron
from ....engine.proofs.tree import MAX_NOTE
from ....engine.traces.bookmarks import Detached
from ....engine.traces.routes import write_route
from ....views.debug.models.node import SelectedNode
from ....views.debug.overview.profile import GAIN
from ....views.debug.tree import node_name
from ....views.markup import as_button, dialog_heading, note, number_field, on_change, on_click, on_submit
from ....views.names import abstraction
from ....views.numbers import count
from .dialogs import PAGE, pager


@dataclass(frozen=True)
class Places:
    neuron: Neuron
    """The one whose fixes are offered."""
    detached: Detached

    def render(self, scene: SelectedNode) -> h.Node:
        snapshot, network, neuron = scene.snapshot, scene.network, self.neuron
        layers = [0, *(layer for layer, activation in network.activations.items() if activation.splittable)]
        options = [
            h.option(value=layer, selected=layer == neuron.layer)[
                abstraction(layer) if layer else "the inputs"
            ]
            for layer in layers
        ]
        marks = [
            h.tr(as_button("go_to", node))[
                h.td[f"★ {node}"], h.td[node_name(scene, node)], h.td(".noted")[text]
            ]
            for node, text in snapshot.trace.bookmarks.items()
            if node < snapshot.size
        ]
        later = len(snapshot.trace.bookmarks) - len(marks)
        return [
            dialog_heading("Go to a sub-problem"),
            # The fields have a revision, so that what is typed outlasts the redraws of a run.
            h.form(".buttons", on_submit("go_to_number"), data_revision="number")[
                h.label[
                    "number", h.input(type="number", min="0", name="node", required=True, autofocus=True)
                ],
                h.button["Go"],
                h.span(".muted")[f"0 to {snapshot.size - 1}"],
            ],
            h.div(".buttons")[
                h.button(on_click("jump", "worst"), disabled=not snapshot.open_nodes)["The worst open one"],
                h.button(on_click("jump", "deepest"))["The deepest"],
                h.button(on_click("jump", "counterexample"), disabled=not snapshot.refutation)[
                    "The counterexample"
                ],
            ],
            h.form(".buttons", on_submit("show_fixes_number"), data_revision="neuron")[
                h.label[
                    "splits in",
                    h.select(on_change("offer_layer"), name="layer", aria_label="Layer")[options],
                ],
                h.label[
                    "of number",
                    h.input(
                        number_field(max(map(network.size, layers)) - 1, neuron.position),
                        name="position",
                        required=True,
                    ),
                ],
                h.button["List"],
            ],
            h.h3["Bookmarks"],
            h.div(".scroll.picker")[h.table(".ranking.bookmarks")[h.tbody[marks]]] if marks else None,
            note(f"{count(later, 'bookmark')} further on in the trace.") if later else None,
            None
            if marks or later or self.detached
            else note("None yet. ☆ under the tree, or B, marks the selected sub-problem."),
            _detached(self.detached),
        ]


def _detached(detached: Detached) -> h.Node:
    rows = [
        h.li[
            h.span(".label", title=text)[
                h.b[text or "No note"], f", {count(len(route.turns), 'fix', 'fixes')} deep"
            ],
            h.button(on_click("remake_detached", write_route(route)), title="Make its fixes again")[
                "Bring back"
            ],
            h.button(on_click("remove_detached", write_route(route)))["Remove"],
        ]
        for route, text in detached.items()
    ]
    return (
        [note("These mark sub-problems whose fixes were undone or replaced:"), h.ul(".recent.scroll")[rows]]
        if rows
        else None
    )


@dataclass(frozen=True)
class FixesOf:
    neuron: Neuron
    page: int

    def render(self, scene: SelectedNode) -> h.Node:
        snapshot, name = scene.snapshot, scene.names.neuron(self.neuron)
        fixes, kind = snapshot.derive(fixes_of, self.neuron), "split" if self.neuron.layer else "bisection"
        title = dialog_heading(f"{count(len(fixes), kind)} of {name}")
        if not len(fixes):
            return [title, note(f"No fix so far names {name}.")]
        rows = []
        for fix in fixes[self.page * PAGE : (self.page + 1) * PAGE].tolist():
            node = snapshot.trace.divided[fix]
            rows.append(
                h.tr(as_button("go_to", node), class_={"selected": node == scene.node})[
                    h.td[f"{fix + 1:,}"],
                    h.td[node],
                    h.td[int(snapshot.tree_index.depth[node])],
                    h.td[scene.margin(snapshot.bounds[node])],
                    h.td[f"{snapshot.derive(gains)[fix]:.0%}"],
                    h.td[f"{snapshot.tree_index.size[node] - 1:,}"],
                ]
            )
        head = h.tr[
            h.th["fix"],
            h.th["sub-problem"],
            h.th["depth"],
            h.th["its bound"],
            h.th(title=GAIN)["gain"],
            h.th["sub-problems below"],
        ]
        return [
            title,
            h.div(".scroll.picker")[h.table(".ranking")[h.thead[head], h.tbody[rows]]],
            pager(self.page, len(fixes), "show_fixes", *self.neuron),
            note("Click one to select its sub-problem."),
        ]


@dataclass(frozen=True)
class Bookmarking:
    node: int

    def render(self, scene: SelectedNode) -> h.Node:
        text = scene.snapshot.trace.bookmarks.get(self.node)
        return [
            dialog_heading(f"Bookmark sub-problem {self.node}"),
            h.form(".buttons.noting", on_submit("bookmark", self.node), data_revision=f"note {self.node}")[
                h.input(
                    name="note",
                    value=text or "",
                    maxlength=MAX_NOTE,
                    placeholder="A note",
                    aria_label="Note",
                    autofocus=True,
                    autocomplete="off",
                ),
                h.button(".primary")["Keep"],
                None
                if text is None
                else h.button(on_click("remove_bookmark", self.node), type="button")["Remove"],
            ],
            note("Bookmarks are saved in the trace, and listed under “Go to…”."),
        ]
