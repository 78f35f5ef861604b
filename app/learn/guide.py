"""A guide is the card that leads a page while a person follows a lesson, solves a challenge or plays."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

import htpy as h

from ...views.markup import on_click


class Guide(ABC):
    """It is drawn at every publication, on the display's own thread, so it reads only what is worked out."""

    own_session = False
    """Whether it opens its problems through the session's `LessonSession`."""

    @abstractmethod
    def card(self) -> h.Node:
        """Made with `guide_card`. It stands at the left of whichever page is shown."""

    @abstractmethod
    def link(self) -> dict[str, object]:
        """The fields of the URL that lead back here."""

    def pad(self) -> h.Node:
        """What fills the Learn page beside the card."""
        return None

    @property
    def busy(self) -> bool:
        """Whether it has work of its own under way."""
        return False


def guide_card(kind: str, title: str, body: h.Node, without: Iterable[str] = ()) -> h.Element:
    """`without` names the Debug page's cards that make room: conditions, tree, timeline, right, controls."""
    leave = h.button(".quiet", on_click("show_page", "learn"), title="Back to the course", aria_label="Leave")
    return h.section(class_=["card", "guide", kind], data_without=" ".join(without), aria_label=title)[
        h.header(".heading")[h.h2(title=title)[title], leave["✕"]], body
    ]
