"""The files that a page can save."""

import re
import tomllib
from collections.abc import Callable
from typing import NamedTuple

from ..engine.challenges.reading import SUFFIX as CHALLENGE_SUFFIX
from ..engine.errors import InputError
from ..engine.formats.vnnlib import write_vnnlib
from ..engine.search.options import Options
from ..engine.specs.problem import Problem
from ..engine.tiler import storage
from ..engine.traces import SUFFIX, trace_bytes
from ..views.numbers import count
from ..views.tiler.network import map_stem
from .learn.playground.guide import playground_of
from .tab import Tab
from .tiler.store import map_work


class Download(NamedTuple):
    name: str
    data: bytes


def _file_name(title: str, suffix: str) -> str:
    return (re.sub(r"[^\w.]+", "-", title).strip("-.")[:100] or "zonoscope") + suffix


def _trace(tab: Tab) -> Download:
    """The whole trace, wherever the cursor is."""
    view = tab.bench.view
    trace = view.moment.trace.prefix(view.moment.length)
    data = trace_bytes(trace, Options(view.tactic, trace.search), view.moment.detached)
    tab.recovery.withdraw(view.moment.work)
    return Download(_file_name(trace.problem.name, SUFFIX), data)


def _hand_in(tab: Tab) -> Download:
    title, student = tab.bench.view.moment.trace.problem.name, tab.learning.student
    name, data = _file_name(f"{student} {title}", SUFFIX), _trace(tab).data
    tab.bench.tell(f"Your solution is saved as {name}, among your downloads. Send that file to your teacher.")
    return Download(name, data)


def _vnnlib(problem: Problem) -> Download:
    statement = problem.property.statement
    text = statement.text if statement else write_vnnlib(problem.property)
    return Download(_file_name(problem.name, ".vnnlib"), text.encode("utf-8", "replace"))


def _draft(tab: Tab) -> Download:
    if tab.draft is None:
        raise InputError("no property is being made")
    return _vnnlib(tab.draft.problem(tab.uploads))


def _tiling(tab: Tab) -> Download:
    if (state := tab.tiler().state) is None:
        raise InputError("there is no map to save yet")
    tiling, work = state.tiling, map_work(state.tiling, state.tiling.plan, state.recorded)
    data = storage.tiling_bytes(tiling)
    if not state.live:
        tab.recovery.withdraw(work)
    return Download(_file_name(map_stem(tiling), storage.SUFFIX), data)


def _report(tab: Tab) -> Download:
    title, data = tab.exporter.collect()
    return Download(_file_name(title, ".html"), data)


def _design_network(tab: Tab) -> Download:
    problem = playground_of(tab.learning).problem()
    if (original := problem.network.original) is None:
        raise InputError("this network was not read from a file")
    return Download(_file_name(problem.name, ".onnx"), original.onnx)


def _design_challenge(tab: Tab) -> Download:
    playground = playground_of(tab.learning)
    maker = playground.maker

    def wanted() -> bool:
        return tab.dialog is maker and tab.learning.guide is playground

    data = maker.make(playground.problem(), wanted, lambda: tab.changed())
    made = tomllib.loads(data.decode("utf-8"))
    if wanted():
        tab.dialog = None
    par = count(made["par"], "fix", "fixes")
    tab.bench.tell(f"The challenge is to {made['goal']} the property, and par is {par}.")
    return Download(_file_name(made["title"], CHALLENGE_SUFFIX), data)


DOWNLOADS: dict[str, Callable[[Tab], Download]] = {
    "trace": _trace,
    "hand_in": _hand_in,
    "property": lambda tab: _vnnlib(tab.bench.view.moment.trace.problem),
    "draft": _draft,
    "tiling": _tiling,
    "report": _report,
    "design_network": _design_network,
    "design_property": lambda tab: _vnnlib(playground_of(tab.learning).problem()),
    "design_challenge": _design_challenge,
}
