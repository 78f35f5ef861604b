"""Actions about the work that was kept for recovery."""

from ...engine.errors import InputError
from ..learn.challenges.actions import challenge_of, resume_challenge
from ..pages.debug.opening import restore_trace
from ..session.actions import action
from ..session.recovery import Kind
from .store import AppStore


@action
def restore(store: AppStore, work: object) -> None:
    """An attempt at a challenge goes on inside it, where nothing is given away."""
    kept = next((kept for kept in store.recovery.kept() if kept.work == work), None)
    if kept is None:
        raise InputError("that work is no longer kept")
    if kept.kind is Kind.MAP:
        store.restore_map(kept)
    elif name := challenge_of(store, kept):
        resume_challenge(store, name, kept)
    else:
        restore_trace(store, kept)


@action
def decline_offer(store: AppStore) -> None:
    if offered := store.offer:
        store.offers.decline(offered)
