"""Requests that carry what a person has entered on the Tiler page."""

from collections.abc import Callable
from functools import wraps

from ...engine.errors import InputError
from ..tab import Tab
from .registry import request


def field_request(handler: Callable[..., None]) -> Callable[..., None]:
    """A request after whose refusal the page's fields go back to the settings of the map on screen."""

    @wraps(handler)
    def answer(tab: Tab, *arguments: object) -> None:
        try:
            handler(tab, *arguments)
        except InputError:
            tab.tiler().reset_fields()
            raise

    return request(answer)
