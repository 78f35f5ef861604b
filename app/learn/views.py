"""The Learn page, and the guide's card on any page."""

import htpy as h
import param

from ..components.parts import Parts
from ..components.view import View
from ..session.pages import Page
from .home import home
from .store import LearnStore

LEARN_FRAME = h.main("#learn-page")[h.div("#learn-guide"), h.div("#learn")]


class LearnView(View[LearnStore]):
    page = Page.LEARN

    @param.depends("store.guide", "store.revision")
    def draw(self) -> Parts:
        guide = self.store.guide
        bars: dict[str, h.Node] = dict.fromkeys(("title", "verdict", "activity", "controls"))
        return Parts.of(bars | {"learn": guide.pad() if guide else home(self.store.learning)})


class GuideView(View[LearnStore]):
    @param.depends("store.guide", "store.revision")
    def draw(self) -> Parts:
        guide, shown = self.store.guide, self.store.shown_page
        guided = Page.DEBUG, Page.TILER, Page.LEARN
        return Parts.of(
            {f"{page}-guide": guide.card() if guide and page is shown else None for page in guided}
        )
