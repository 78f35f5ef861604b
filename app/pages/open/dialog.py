"""The Open dialog: the dropped files, the ways to give a property, and the recent work."""

from collections.abc import Sequence

import htpy as h

from ....views.debug.scene import Scene
from ....views.markup import dialog_heading, on_change, on_click, on_submit
from ...session.recovery import Kept
from ..debug.kept_work import restorable
from .controls import SOURCES, network_rows
from .draft import Draft
from .forms import Source
from .summary import summary


class OpenDialog:
    def __init__(self, draft: Draft, kept: Sequence[Kept]) -> None:
        """The forms are read here, and not with every redraw on the server's own thread."""
        self.draft, self.kept = draft, kept
        self._summary, self._ready = summary(draft)

    def render(self, scene: Scene) -> h.Node:
        draft, ready = self.draft, self._ready
        tabs = [
            h.button(
                on_click("choose_source", source.value),
                type="button",
                aria_pressed=str(source is draft.source).lower(),
            )[title]
            for source, (title, _) in SOURCES.items()
        ]
        _, fields = SOURCES[draft.source]
        return [
            dialog_heading("Open"),
            h.button(".drop", data_local="browse", type="button")[
                h.b["Drop files here, or click to choose them"],
                h.span[
                    "A network (.onnx and its side file, or .nnet) with a .vnnlib, or a saved trace (.zono)"
                ],
            ],
            h.form(
                ".intake.scroll",
                on_submit("open_draft"),
                on_change("edit_draft"),
                novalidate=True,
                data_revision=draft.revision,
            )[
                h.input(type="hidden", name="revision", value=draft.revision),
                h.div(".row")[h.b["Property"], h.span(".tabs")[tabs]],
                network_rows(draft),
                h.div(".fields", data_source=draft.source.value)[fields(draft)],
                h.div(".summary")[h.p(".fault", role="alert")[draft.fault] if draft.fault else self._summary],
                h.div(".buttons")[
                    h.button(".primary", disabled=not ready)["Open"],
                    h.button(type="button", data_local="download", data_what="draft", disabled=not ready)[
                        "Save as VNN-LIB"
                    ]
                    if draft.source is not Source.FILE
                    else None,
                ],
            ],
            restorable(self.kept) if draft.source is Source.FILE else None,
        ]
