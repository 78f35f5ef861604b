"""Requests of a challenge's card."""

from functools import partial

from ..fields import real_number, whole_number
from ..learn.attempt import MOST_SLIDERS
from ..learn.challenges.card import MOST_NAME
from ..learn.challenges.guide import ChallengeGuide
from ..page.pages import Page
from ..tab import Tab
from .registry import request
from .restoring import challenge_of, restored_moment


def _guide(tab: Tab) -> ChallengeGuide:
    return tab.learning.guide_of(ChallengeGuide, "no challenge is open")


@request
def start_challenge(tab: Tab, name: object) -> None:
    """An earlier attempt goes on where it was left, also one that an earlier tab has left unsaved."""
    challenge = tab.learning.course.challenges.get(name := str(name))
    unsaved = tab.recovery.kept() if challenge and name not in tab.learning.attempts else ()
    kept = next((it for it in unsaved if it.offer and challenge_of(tab, it) == name), None)
    ChallengeGuide(
        tab.bench, tab.learning, name, resume=partial(restored_moment, tab, kept) if kept else None
    )
    tab.turn_to(Page.DEBUG)


@request
def restart_challenge(tab: Tab) -> None:
    ChallengeGuide(tab.bench, tab.learning, _guide(tab).name, afresh=True)


@request
def sign_hand_ins(tab: Tab, name: object) -> None:
    tab.learning.student = str(name).strip()[:MOST_NAME]


@request
def take_hint(tab: Tab) -> None:
    _guide(tab).hint()


@request
def slide_input(tab: Tab, slider: object, share: object, _height: object = 0) -> None:
    place = whole_number(slider, "the slider", 0, MOST_SLIDERS - 1)
    _guide(tab).try_input({place: real_number(share, "the slider's place")})


@request
def drag_input(tab: Tab, across: object, up: object) -> None:
    """Both are shares of the input box."""
    _guide(tab).try_input({0: real_number(across, "the place"), 1: real_number(up, "the place")})


@request
def point_at_input(tab: Tab, across: object, down: object) -> None:
    """A click counts from the top."""
    drag_input(tab, across, 1 - real_number(down, "the place"))
