"""The whole app: its frame, its views, and every action that they name."""

from typing import Any

import htpy as h
import param

from ...views.markup import on_click
from ..components.assets import icon
from ..components.parts import Parts
from ..components.view import DialogView, View
from ..export.exporter import export_bar
from ..help.dialog import display_buttons
from ..learn.views import LEARN_FRAME, GuideView, LearnView
from ..pages.compare import actions as comparing  # noqa: F401
from ..pages.compare.frame import compare_frame
from ..pages.compare.views import CompareView
from ..pages.debug import exploring, moving, picking  # noqa: F401
from ..pages.debug.frame import STATUS, debug_frame
from ..pages.debug.kept_work import offer
from ..pages.debug.views import DEBUG_VIEWS, TitleView
from ..pages.evaluate.frame import evaluate_frame
from ..pages.evaluate.views import EvaluateView
from ..pages.tiler import map_actions, run_actions  # noqa: F401
from ..pages.tiler.frame import tiler_frame
from ..pages.tiler.views import TILER_VIEWS
from ..session.pages import Page
from . import downloads, dropping, exporting, links, restoring  # noqa: F401
from .store import AppStore


class BarsView(View[AppStore]):
    """The offer of unsaved work, and the progress of a report."""

    @param.depends("store.revision")
    def draw(self) -> Parts:
        return Parts.of(
            {"offer": offer(self.store.offer), "export": export_bar(self.store.exporter.under_way)}
        )


def app_views(store: AppStore) -> list[View[Any]]:
    kinds: list[type[View[Any]]] = [TitleView, *DEBUG_VIEWS.values(), CompareView, EvaluateView, *TILER_VIEWS]
    kinds += [LearnView, GuideView, BarsView, DialogView]
    return [kind(store) for kind in kinds]


def app_frame() -> h.Node:
    own_files = "Open your own files, or drop them on the page (O)"
    header = h.header(".bar")[
        h.span(".brand")[h.img(src=icon(), alt=""), h.span["zonoscope"]],
        h.nav[[h.button(on_click("show_page", page), data_for=str(page))[page.title()] for page in Page]],
        h.div("#title"),
        h.button(".debug-only", on_click("show_samples"))["Samples…"],
        h.button(".debug-only", on_click("show_open"), title=own_files)["Open…"],
        h.button(".compare-only", data_local="browse", title="Open traces, or the results of a batch")[
            "Open…"
        ],
        h.button(
            ".evaluate-only", data_local="browse", title="Open networks, inputs, labels or an evaluation"
        )["Open…"],
        h.button(".tiler-only", data_local="browse", title="Open a result, or a network for this scene")[
            "Open…"
        ],
        h.button(data_local="download", title="Save this page's work as a file (Ctrl+S)")["Save"],
        h.button(data_local="export", title="One HTML file that needs no server")["Export"],
        display_buttons(),
    ]
    bars = header, STATUS, h.div("#offer.bar"), h.div("#export.bar")
    return [*bars, debug_frame(), compare_frame(), evaluate_frame(), tiler_frame(), LEARN_FRAME]
