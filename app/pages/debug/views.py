"""The views of the Debug page. One scene drives them all."""

from functools import partial

import param

from ....views.debug.conditions import conditions, conditions_heading
from ....views.debug.decision import decision
from ....views.debug.projection import projection, projection_heading
from ....views.debug.timeline import timeline
from ....views.debug.tree import tree, tree_heading
from ....views.debug.waterfall import waterfall
from ....views.debug.why import why
from ....views.markup import heading
from ...components.parts import Parts, Plotted, plotted
from ...components.plots import SteppedPlot
from ...components.view import View
from ...session.jobs import Urgency
from ...session.pages import Page
from ...session.state import Detail
from ...session.store import SessionStore
from . import frame as cards
from . import toolbar
from .detail import activation_plot, detail, detail_heading, detail_shown, nothing_drawn
from .graph_card import graph_card, tree_tools


class DebugView(View[SessionStore]):
    page = Page.DEBUG

    @property
    def _drawing(self) -> bool:
        """Whether a missing picture is still to come."""
        return self.store.debug.worker.occupied or any(
            job.urgency is Urgency.PICTURE for job in self.store.jobs
        )

    def _absent(self) -> str:
        return "Drawing…" if self._drawing and not self.store.scene.empty else nothing_drawn(self.store.scene)


class TitleView(DebugView):
    @param.depends("store.state")
    def draw(self) -> Parts:
        return Parts.of({"title": toolbar.title(self.store.state)})


class ControlsView(DebugView):
    frame, size = cards.STATUS, (1100, 46)

    @param.depends("store.scene")
    def draw(self) -> Parts:
        store = self.store
        return Parts.of(
            {
                "verdict": toolbar.verdict(store.scene, toolbar.certifying(store.debug, store.state)),
                "activity": toolbar.activity(store.debug, store.state, store.jobs),
                "controls": toolbar.controls(store.debug, store.state),
            }
        )


class ConditionsView(DebugView):
    frame, size = cards.CONDITIONS, (280, 280)

    @param.depends("store.scene")
    def draw(self) -> Parts:
        scene = self.store.scene
        return Parts.of({"conditions-heading": conditions_heading(scene), "conditions": conditions(scene)})


class TreeView(DebugView):
    frame, size = cards.TREE, (280, 380)

    @param.depends("store.scene")
    def draw(self) -> Parts:
        scene, folds = self.store.scene, self.store.state.selection.folds
        return Parts.of(
            {"tree-heading": tree_heading(scene), "tree": tree(scene, folds), "tree-tools": tree_tools(scene)}
        )


class TimelineView(DebugView):
    frame, size = cards.TIMELINE, (280, 220)
    plots = (("timeline", partial(SteppedPlot, compact=True)),)

    @param.depends("store.scene")
    def draw(self) -> Parts:
        state = self.store.state
        cursor, length = state.moment.cursor, state.moment.length
        title = heading("Timeline", f"fix {cursor:,}" + f" of {length:,}" * (cursor < length))
        html = {"timeline-heading": title, "scrubber": toolbar.scrubber(state.moment)}
        return plotted("timeline", timeline(self.store.scene, state.whole), html)


class GraphView(DebugView):
    frame, size = cards.GRAPH, (860, 350)

    @param.depends("store.scene")
    def draw(self) -> Parts:
        store = self.store
        return Parts.of(graph_card(store.scene, store.state.selection.overview, store.room_for("graph")))


class ProjectionView(DebugView):
    frame, size = cards.PROJECTION, (430, 420)
    plots = (("projection", SteppedPlot),)

    @param.depends("store.scene")
    def draw(self) -> Parts:
        scene = self.store.scene
        drawing = projection(scene, scene.picture) if scene.picture else self._absent()
        return plotted("projection", drawing, {"projection-heading": projection_heading(scene)})


class DetailView(DebugView):
    frame, size = cards.DETAIL, (430, 420)
    plots = (("activation", SteppedPlot),)

    @param.depends("store.scene")
    def draw(self) -> Parts:
        scene = self.store.scene
        shown = detail_shown(scene, self.store.state.selection.detail)
        drawing: Plotted = None
        if shown is Detail.ACTIVATION:
            why_not = self._absent() if self._drawing or scene.empty else "There is no finite range to draw."
            drawing = activation_plot(scene) or why_not
        html = {"detail-heading": detail_heading(scene, shown), "detail": detail(scene, shown)}
        return plotted("activation", drawing, html)


class WhyView(DebugView):
    frame, size = cards.prose_card("why"), (380, 220)

    @param.depends("store.scene")
    def draw(self) -> Parts:
        return Parts.of({"why": why(self.store.scene)})


class DecisionView(DebugView):
    frame, size = cards.prose_card("decision"), (380, 420)

    @param.depends("store.scene")
    def draw(self) -> Parts:
        return Parts.of({"decision": decision(self.store.scene)})


class WaterfallView(DebugView):
    frame, size = cards.prose_card("waterfall"), (380, 280)

    @param.depends("store.scene")
    def draw(self) -> Parts:
        return Parts.of({"waterfall": waterfall(self.store.scene)})


DEBUG_VIEWS: dict[str, type[DebugView]] = {
    "controls": ControlsView,
    "conditions": ConditionsView,
    "tree": TreeView,
    "timeline": TimelineView,
    "graph": GraphView,
    "projection": ProjectionView,
    "detail": DetailView,
    "why": WhyView,
    "decision": DecisionView,
    "waterfall": WaterfallView,
}
"""Those that can stand alone, by the names that a notebook asks for."""
