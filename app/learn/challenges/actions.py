"""Actions of a challenge's card."""

from functools import partial

from ....engine.traces import problem_digest
from ...pages.debug.opening import restored_work
from ...session.actions import action
from ...session.fields import real_number, whole_number
from ...session.pages import Page
from ...session.recovery import Kept
from ..attempt import MOST_SLIDERS
from ..store import LearnStore
from .card import MOST_NAME
from .guide import ChallengeGuide


def _guide(store: LearnStore) -> ChallengeGuide:
    return store.learning.guide_of(ChallengeGuide, "no challenge is open")


def challenge_of(store: LearnStore, kept: Kept) -> str | None:
    """The challenge whose problem a kept trace has. Its title only tells apart those with one problem."""
    digest, challenges = store.recovery.digest(kept), store.learning.course.challenges
    names = [name for name, it in challenges.items() if digest and problem_digest(it.problem) == digest]
    return min(names, key=lambda name: challenges[name].title != kept.name, default=None)


def resume_challenge(store: LearnStore, name: str, kept: Kept | None) -> None:
    ChallengeGuide(
        store.debug, store.learning, name, resume=partial(restored_work, store, kept) if kept else None
    )
    store.turn_to(Page.DEBUG)


@action
def start_challenge(store: LearnStore, name: object) -> None:
    """An earlier attempt goes on where it was left, also one that an earlier session has left unsaved."""
    challenge = store.learning.course.challenges.get(name := str(name))
    unsaved = store.recovery.kept() if challenge and name not in store.learning.attempts else ()
    resume_challenge(
        store, name, next((it for it in unsaved if it.offer and challenge_of(store, it) == name), None)
    )


@action
def restart_challenge(store: LearnStore) -> None:
    ChallengeGuide(store.debug, store.learning, _guide(store).name, afresh=True)


@action
def sign_hand_ins(store: LearnStore, name: object) -> None:
    store.learning.student = str(name).strip()[:MOST_NAME]


@action
def take_hint(store: LearnStore) -> None:
    _guide(store).hint()


@action
def slide_input(store: LearnStore, slider: object, share: object, _height: object = 0) -> None:
    place = whole_number(slider, "the slider", 0, MOST_SLIDERS - 1)
    _guide(store).try_input({place: real_number(share, "the slider's place")})


@action
def drag_input(store: LearnStore, across: object, up: object) -> None:
    """Both are shares of the input box."""
    _guide(store).try_input({0: real_number(across, "the place"), 1: real_number(up, "the place")})


@action
def point_at_input(store: LearnStore, across: object, down: object) -> None:
    """A click counts from the top."""
    drag_input(store, across, 1 - real_number(down, "the place"))
