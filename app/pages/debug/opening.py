"""Actions that turn to another problem: a sample, or another radius."""

from collections.abc import Callable
from dataclasses import replace

from ....engine.domains.domain import Domain
from ....engine.errors import InputError
from ....engine.proofs.tree import ProofTree
from ....engine.search.options import Tactic
from ....engine.specs.problem import Problem
from ....engine.traces import Saved
from ....sample_models.catalogue import Sample, find_sample
from ...session.actions import action
from ...session.choices import Choices
from ...session.fields import form_fields, real_number, whole_number
from ...session.history import Moment, SampleChoice
from ...session.pages import Page
from ...session.recovery import Kept
from ...session.store import SessionStore
from ...session.tile_origin import TileOrigin
from ...session.worker import Order
from .dialogs import Samples


def fresh_moment(store: SessionStore, problem: Problem, domain: Domain | None = None) -> Moment:
    """Unless it is given, the domain is the last that the person chose."""
    search = store.own_state.moment.trace.search
    return Moment.at_end(ProofTree(problem, search, domain or store.debug.domain))


def turn_to_problem(store: SessionStore, load: Callable[[], Moment]) -> None:
    """Any dialog closes only if the loading succeeds."""

    def run() -> Moment:
        moment = load()
        tile = moment.tile or TileOrigin.of(moment.trace.problem, store.own_scene)
        store.dialog = None
        return replace(moment, tile=tile)

    store.debug.open(run)


def turn_to_debug(
    store: SessionStore, load: Callable[[], Moment], arrived: Callable[[], None] = lambda: None
) -> None:
    """From another page, which turns only if the problem opens. Undo returns to the work that it replaces."""
    opened: list[Moment] = []

    def run() -> Moment:
        opened.append(load())
        return opened[0]

    def arrive(_: object) -> None:
        if opened and store.debug.state.moment.work == opened[0].work:
            arrived()
            store.turn_to(Page.DEBUG)

    turn_to_problem(store, run)
    store.debug.worker.order(Order(arrive))


def resumed_moment(store: SessionStore, saved: Saved, unchecked: bool) -> Moment:
    if options := saved.options:
        _choose_tactic(store, options.tactic)
    return Moment.of_saved(saved, unchecked)


def restored_work(store: SessionStore, kept: Kept) -> tuple[Moment, Tactic]:
    """A new copy of kept work, and the strategy that it had."""
    saved = store.recovery.read(kept)
    moment = replace(Moment.of_saved(saved, kept.unchecked), sample=kept.sample, changed=True)
    tactic = saved.options.tactic if saved.options else store.own_state.tactic
    store.recovery.write(moment, tactic, restored=kept.work)
    store.offers.end(kept)
    return moment, tactic


def restore_trace(store: SessionStore, kept: Kept) -> None:
    def load() -> Moment:
        moment, tactic = restored_work(store, kept)
        _choose_tactic(store, tactic)
        return moment

    turn_to_problem(store, load)


def _choose_tactic(store: SessionStore, tactic: Tactic) -> None:
    store.choose(Choices.of(store.own_state)._replace(tactic=tactic))


def sample_choice(sample: Sample, fields: dict[str, str]) -> SampleChoice:
    digit = whole_number(fields["digit"], "the digit", 0, 9) if "digit" in fields else sample.digit
    radius = real_number(fields["radius"], "the radius") if "radius" in fields else sample.radius
    return SampleChoice(sample.name, digit, radius)


def offered_domain(store: SessionStore, name: object) -> Domain:
    """A name only picks among those that are loaded, so no code is run for it."""
    domains = {domain.name: domain for domain in store.debug.state.domains}
    if str(name) not in domains:
        raise InputError(
            f"the domain {str(name)[:100]!r} is not loaded: choose one of {', '.join(domains)}, "
            "or start zonoscope with --domain"
        )
    return domains[str(name)]


@action
def set_domain(store: SessionStore, name: object) -> None:
    """Start the open problem again, in another domain."""
    if store.guided:
        raise InputError("lessons, challenges and the playground always use deepz")
    domain = store.debug.domain = offered_domain(store, name)

    def load() -> Moment:
        old = store.debug.state.moment
        return replace(fresh_moment(store, old.trace.problem, domain), sample=old.sample, tile=old.tile)

    if domain is not store.debug.state.cache.domain:
        turn_to_problem(store, load)


@action
def show_samples(store: SessionStore) -> None:
    store.dialog = Samples(store.debug.state.moment.sample)


@action
def open_sample(store: SessionStore, name: object, form: object) -> None:
    sample = find_sample(str(name))
    choice = sample_choice(sample, form_fields(form))
    turn_to_problem(store, lambda: replace(fresh_moment(store, sample.problem(*choice[1:])), sample=choice))


@action
def set_radius(store: SessionStore, radius: object) -> None:
    moment, form, value = (
        store.debug.state.moment,
        store.debug.state.names.form,
        real_number(radius, "the radius"),
    )
    if form is None or value == form.radius:
        return
    problem, sample = moment.trace.problem, moment.sample and moment.sample._replace(radius=value)

    def load() -> Moment:
        resized = fresh_moment(
            store, replace(form, radius=value).problem(problem.networks[0], problem.name), moment.trace.domain
        )
        return replace(resized, sample=sample, changed=sample is None)

    turn_to_problem(store, load)
