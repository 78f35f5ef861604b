"""Requests about the work that was kept for recovery."""

from dataclasses import replace
from functools import partial

from ...engine.errors import InputError
from ...engine.traces import problem_digest
from ..learn.challenges.guide import ChallengeGuide
from ..page.pages import Page
from ..recovery import Kept, Kind
from ..tab import Tab
from ..workbench.history import Moment
from .opening import resumed_moment, turn_to_problem
from .registry import request


def restored_moment(tab: Tab, kept: Kept) -> Moment:
    moment = resumed_moment(tab, tab.recovery.read(kept), kept.unchecked)
    moment = replace(moment, sample=kept.sample, changed=True)
    tab.recovery.write(moment, tab.bench.view.tactic, restored=kept.work)
    tab.offers.end(kept)
    return moment


def challenge_of(tab: Tab, kept: Kept) -> str | None:
    """The challenge whose problem a kept trace has. Its title only tells apart those with one problem."""
    digest, challenges = tab.recovery.digest(kept), tab.learning.course.challenges
    names = [name for name, it in challenges.items() if digest and problem_digest(it.problem) == digest]
    return min(names, key=lambda name: challenges[name].title != kept.name, default=None)


@request
def restore(tab: Tab, work: object) -> None:
    """An attempt at a challenge goes on inside it, where nothing is given away."""
    kept = next((kept for kept in tab.recovery.kept() if kept.work == work), None)
    if kept is None:
        raise InputError("that work is no longer kept")
    if kept.kind is Kind.MAP:
        tab.learning.follow(None)
        tab.turn_to(Page.TILER)
        tab.tiler().restore(kept)
        tab.offers.end(kept)
    elif name := challenge_of(tab, kept):
        ChallengeGuide(tab.bench, tab.learning, name, resume=partial(restored_moment, tab, kept))
        tab.turn_to(Page.DEBUG)
    else:
        turn_to_problem(tab, partial(restored_moment, tab, kept))


@request
def decline_offer(tab: Tab) -> None:
    if offered := tab.offer:
        tab.offers.decline(offered)
