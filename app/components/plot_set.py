"""The plots of one display. They are made when their page is first shown."""

from collections.abc import Callable, Mapping
from typing import Any

from ...views.drawing import Drawing
from .parts import Plotted, framing
from .plots import Plot


class PlotSet:
    """Making one takes a while, so the page's text goes ahead, and other sessions get a turn between two."""

    def __init__(
        self, later: Callable[[Callable[[], None]], None], attach: Callable[[list[Plot]], None]
    ) -> None:
        """`later` calls back after whatever else is waiting. `attach` gets all plots once they are made."""
        self._later, self._attach = later, attach
        self._makers: dict[str, Callable[[str], Plot]] = {}
        self._made: dict[str, Plot] = {}
        self._attached: dict[str, Plot] = {}
        self._drawn: dict[str, Plotted] = {}

    @property
    def incomplete(self) -> bool:
        return len(self._attached) < len(self._makers)

    def draw(self, drawings: Mapping[str, Plotted], makers: Mapping[str, Callable[[str], Plot]]) -> None:
        idle = not self.incomplete
        self._drawn |= drawings
        self._makers |= makers
        if idle and self.incomplete:
            self._later(self._make_next)
        for name, plot in self._attached.items():
            if isinstance(drawing := self._drawn.get(name), Drawing):
                plot.draw(drawing)

    def framings(self) -> dict[str, Any]:
        """In the order in which the plots were attached."""
        return {name: framing(self._drawn.get(name, "…")) for name in self._attached}

    def _make_next(self) -> None:
        if name := next((name for name in self._makers if name not in self._made), None):
            self._made[name] = self._makers[name](name)
            self._later(self._make_next)
        else:
            self._attached = dict(self._made)
            self._attach(list(self._attached.values()))
