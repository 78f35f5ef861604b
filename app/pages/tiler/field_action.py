"""Actions that carry what a person has entered on the Tiler page."""

from collections.abc import Callable
from functools import wraps

from ....engine.errors import InputError
from ...session.actions import action
from .store import TilerStore


def field_action(handler: Callable[..., None]) -> Callable[..., None]:
    """An action after whose refusal the page's fields go back to the settings of the map on screen."""

    @wraps(handler)
    def answer(store: TilerStore, *arguments: object) -> None:
        try:
            handler(store, *arguments)
        except InputError:
            store.tiler().reset_fields()
            raise

    return action(answer)
