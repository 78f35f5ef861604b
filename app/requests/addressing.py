"""Requests to go somewhere: to a page, or to what `address` wrote."""

from dataclasses import replace
from urllib.parse import parse_qsl

from ...engine.domains.deepz import DEEPZ
from ...engine.errors import InputError
from ...engine.specs.problem import Problem
from ...engine.traces import network_digest, problem_digest
from ...engine.traces.routes import read_route
from ...sample_models.catalogue import find_sample
from ...views.numbers import short_digest
from ..address import MOST_FIXES
from ..fields import real_number, whole_number
from ..page.pages import Page
from ..tab import Tab
from ..tiler.state import TilerState
from ..workbench.history import SampleChoice
from ..workbench.view import View
from .challenging import start_challenge
from .learning import start_lesson
from .opening import offered_domain, open_sample, sample_choice, set_domain
from .playing import start_playground
from .registry import request
from .selecting import layer_of, neuron_of


@request
def show_page(tab: Tab, name: object) -> None:
    tab.learning.follow(None)
    tab.turn_to(next((page for page in Page if page == name), Page.DEBUG))


@request
def follow_link(tab: Tab, link: object) -> None:
    fields = dict(parse_qsl(str(link)[:20_000]))
    if "lesson" in fields:
        start_lesson(tab, fields["lesson"], fields.get("step"))
    elif "challenge" in fields:
        start_challenge(tab, fields["challenge"])
    elif "playground" in fields:
        start_playground(tab, fields["playground"])
    else:
        show_page(tab, fields.get("page"))
        if tab.page is Page.TILER:
            _go_to_tile(tab, fields)
        elif tab.page is not Page.LEARN:
            _go_to_node(tab, fields)


def _go_to_node(tab: Tab, fields: dict[str, str]) -> None:
    route, moment = read_route(fields.get("node", "0"), "the link", MOST_FIXES), tab.bench.view.moment
    sample: SampleChoice | None = None
    domain = offered_domain(tab, fields.get("domain", DEEPZ.name))
    if "sample" in fields:
        sample = sample_choice(find_sample(fields["sample"]), fields)
        if sample != moment.sample or domain is not moment.trace.domain:
            tab.bench.domain = domain
            open_sample(tab, sample.name, fields)
        tab.offers.prefer_sample(sample)
    elif not _names(fields, problem := moment.trace.problem):
        if "digest" in fields and tab.offers.prefer_problem(fields["digest"]):
            return
        name = fields.get("problem", "")
        which = "another problem of the name" if name == problem.name else "the problem"
        raise InputError(f"the link is to {which} {name[:100]!r}: open its files first")
    elif "digest" in fields and domain is not moment.trace.domain:
        set_domain(tab, domain.name)

    def select(view: View) -> View:
        last = len(view.snapshot.trace.outcome(view.selection.node).bounds) - 1
        condition, layer, neuron = (fields.get(name) for name in ("condition", "layer", "neuron"))
        chosen = replace(
            view.selection,
            condition=whole_number(condition, "the condition", 0, last) if condition else None,
            layer=layer_of(view, layer) if layer else None,
            neuron=neuron_of(view, *neuron.partition(".")[::2]) if neuron else None,
        )
        return view.choosing(chosen)

    cursor = whole_number(fields["fix"], "the fix", 0, 2**31) if "fix" in fields else None
    tab.bench.follow(sample, cursor, route, select)


def _names(fields: dict[str, str], problem: Problem) -> bool:
    """Whether a link is to this problem. Its name counts only if the link does not give its contents."""
    if "digest" in fields:
        return fields["digest"] == short_digest(problem_digest(problem))
    return fields.get("problem", problem.name) == problem.name


def _go_to_tile(tab: Tab, fields: dict[str, str]) -> None:
    tiler = tab.tiler()
    label = fields.get("scene")
    if label is None:
        return
    if label not in (*tiler.scenes, *tiler.parked, tiler.opening, tiler.state and tiler.state.label):
        raise InputError(
            f"the link is to the scene {label[:100]!r}: "
            "restore or drop its map, or name it on the command line first"
        )
    output = whole_number(fields.get("output", 0), "the output", 0, 2**31)
    point = tuple(
        real_number(part, "the link's state") for part in fields.get("state", "").split("_") if part
    )

    def select(state: TilerState) -> TilerState:
        scene, digest = state.tiling.scene, short_digest(network_digest(state.tiling.network))
        if fields.get("digest", digest) != digest:
            tab.bench.tell("the link is to a map of another network: open that network first", error=True)
            return state
        selected = point if len(point) == len(scene.variables) else None
        return replace(state, output=min(output, len(scene.errors) - 1), selected=selected)

    tiler.turn_to(label, select)
