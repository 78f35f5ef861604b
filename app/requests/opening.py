"""Requests that turn to another problem: a sample, or another radius."""

from collections.abc import Callable
from dataclasses import replace

from ...engine.domains.domain import Domain
from ...engine.errors import InputError
from ...engine.proofs.tree import ProofTree
from ...engine.specs.problem import Problem
from ...engine.traces import Saved
from ...sample_models.catalogue import Sample, find_sample
from ..fields import form_fields, real_number, whole_number
from ..learn.choices import Choices
from ..page.dialogs import Samples
from ..tab import Tab
from ..workbench.history import Moment, SampleChoice
from ..workbench.tile_origin import TileOrigin
from .registry import request


def fresh_moment(tab: Tab, problem: Problem, domain: Domain | None = None) -> Moment:
    """Unless it is given, the domain is the last that the person chose."""
    search = tab.learning.session.own_view.moment.trace.search
    return Moment.at_end(ProofTree(problem, search, domain or tab.bench.domain))


def turn_to_problem(tab: Tab, load: Callable[[], Moment]) -> None:
    """Any dialog closes only if the loading succeeds."""

    def run() -> Moment:
        moment = load()
        tile = moment.tile or TileOrigin.of(moment.trace.problem, tab.own_scene)
        tab.dialog = None
        return replace(moment, tile=tile)

    tab.bench.open(run)


def resumed_moment(tab: Tab, saved: Saved, unchecked: bool) -> Moment:
    if options := saved.options:
        session = tab.learning.session
        session.choose(Choices.of(session.own_view)._replace(tactic=options.tactic))
    return Moment.of_saved(saved, unchecked)


def sample_choice(sample: Sample, fields: dict[str, str]) -> SampleChoice:
    digit = whole_number(fields["digit"], "the digit", 0, 9) if "digit" in fields else sample.digit
    radius = real_number(fields["radius"], "the radius") if "radius" in fields else sample.radius
    return SampleChoice(sample.name, digit, radius)


def offered_domain(tab: Tab, name: object) -> Domain:
    """A name only picks among those that are loaded, so no code is run for it."""
    domains = {domain.name: domain for domain in tab.bench.view.domains}
    if str(name) not in domains:
        raise InputError(
            f"the domain {str(name)[:100]!r} is not loaded: choose one of {', '.join(domains)}, "
            "or start zonoscope with --domain"
        )
    return domains[str(name)]


@request
def set_domain(tab: Tab, name: object) -> None:
    """Start the open problem again, in another domain."""
    if tab.learning.guide:
        raise InputError("lessons, challenges and the playground always use deepz")
    domain = tab.bench.domain = offered_domain(tab, name)

    def load() -> Moment:
        old = tab.bench.view.moment
        return replace(fresh_moment(tab, old.trace.problem, domain), sample=old.sample, tile=old.tile)

    if domain is not tab.bench.view.cache.domain:
        turn_to_problem(tab, load)


@request
def show_samples(tab: Tab) -> None:
    tab.dialog = Samples(tab.bench.view.moment.sample)


@request
def open_sample(tab: Tab, name: object, form: object) -> None:
    sample = find_sample(str(name))
    choice = sample_choice(sample, form_fields(form))
    turn_to_problem(tab, lambda: replace(fresh_moment(tab, sample.problem(*choice[1:])), sample=choice))


@request
def set_radius(tab: Tab, radius: object) -> None:
    moment, form, value = tab.bench.view.moment, tab.bench.view.names.form, real_number(radius, "the radius")
    if form is None or value == form.radius:
        return
    problem, sample = moment.trace.problem, moment.sample and moment.sample._replace(radius=value)

    def load() -> Moment:
        resized = fresh_moment(
            tab, replace(form, radius=value).problem(problem.network, problem.name), moment.trace.domain
        )
        return replace(resized, sample=sample, changed=sample is None)

    turn_to_problem(tab, load)
