"""Actions to go somewhere: to a page, or to what `address` wrote."""

from dataclasses import replace
from urllib.parse import parse_qsl

from ...engine.domains.deepz import DEEPZ
from ...engine.errors import InputError
from ...engine.specs.problem import Problem
from ...engine.traces import network_digest, problem_digest
from ...engine.traces.routes import read_route
from ...sample_models.catalogue import find_sample
from ...views.numbers import short_digest
from ..learn.challenges.actions import start_challenge
from ..learn.playground.actions import start_playground
from ..learn.walks.actions import start_lesson
from ..pages.debug.opening import offered_domain, open_sample, sample_choice, set_domain
from ..pages.debug.selecting import layer_of, neuron_of
from ..pages.tiler.state import TilerState
from ..session.actions import action
from ..session.fields import real_number, whole_number
from ..session.history import SampleChoice
from ..session.pages import Page
from ..session.state import SessionState
from .address import MOST_FIXES
from .store import AppStore


@action
def show_page(store: AppStore, name: object) -> None:
    store.leave_guide()
    store.turn_to(next((page for page in Page if page == name), Page.DEBUG))


@action
def follow_link(store: AppStore, link: object) -> None:
    fields = dict(parse_qsl(str(link)[:20_000]))
    if "lesson" in fields:
        start_lesson(store, fields["lesson"], fields.get("step"))
    elif "challenge" in fields:
        start_challenge(store, fields["challenge"])
    elif "playground" in fields:
        start_playground(store, fields["playground"])
    else:
        show_page(store, fields.get("page"))
        if store.page is Page.TILER:
            _go_to_tile(store, fields)
        elif store.page is not Page.LEARN:
            _go_to_node(store, fields)


def _go_to_node(store: AppStore, fields: dict[str, str]) -> None:
    route, moment = read_route(fields.get("node", "0"), "the link", MOST_FIXES), store.debug.state.moment
    sample: SampleChoice | None = None
    domain = offered_domain(store, fields.get("domain", DEEPZ.name))
    if "sample" in fields:
        sample = sample_choice(find_sample(fields["sample"]), fields)
        if sample != moment.sample or domain is not moment.trace.domain:
            store.debug.domain = domain
            open_sample(store, sample.name, fields)
        store.offers.prefer_sample(sample)
    elif not _names(fields, problem := moment.trace.problem):
        if "digest" in fields and store.offers.prefer_problem(fields["digest"]):
            return
        name = fields.get("problem", "")
        which = "another problem of the name" if name == problem.name else "the problem"
        raise InputError(f"the link is to {which} {name[:100]!r}: open its files first")
    elif "digest" in fields and domain is not moment.trace.domain:
        set_domain(store, domain.name)

    def select(state: SessionState) -> SessionState:
        last = len(state.snapshot.trace.outcome(state.selection.node).bounds) - 1
        condition, layer, neuron = (fields.get(name) for name in ("condition", "layer", "neuron"))
        chosen = replace(
            state.selection,
            condition=whole_number(condition, "the condition", 0, last) if condition else None,
            layer=layer_of(state, layer) if layer else None,
            neuron=neuron_of(state, *neuron.partition(".")[::2]) if neuron else None,
        )
        return state.choosing(chosen)

    cursor = whole_number(fields["fix"], "the fix", 0, 2**31) if "fix" in fields else None
    store.debug.follow(sample, cursor, route, select)


def _names(fields: dict[str, str], problem: Problem) -> bool:
    """Whether a link is to this problem. Its name counts only if the link does not give its contents."""
    if "digest" in fields:
        return fields["digest"] == short_digest(problem_digest(problem))
    return fields.get("problem", problem.name) == problem.name


def _go_to_tile(store: AppStore, fields: dict[str, str]) -> None:
    tiler = store.tiler()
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
            store.debug.tell("the link is to a map of another network: open that network first", error=True)
            return state
        selected = point if len(point) == len(scene.variables) else None
        return replace(state, output=min(output, len(scene.errors) - 1), selected=selected)

    tiler.turn_to(label, select)
