"""Shared pieces of markup. htpy escapes every string, so text from a file always stays text."""

import json
import math
from collections.abc import Callable

import htpy as h

Attributes = dict[str, str]


def _request(name: str, arguments: tuple[object, ...]) -> str:
    return json.dumps([name, *arguments], separators=(",", ":"))


def on_click(name: str, *arguments: object) -> Attributes:
    """Attributes that make a click on an element send an action to the app."""
    return {"data-click": _request(name, arguments)}


def as_button(name: str, *arguments: object) -> Attributes:
    """The same for an element that is no button, so that the keyboard reaches it too."""
    return on_click(name, *arguments) | {"role": "button", "tabindex": "0"}


def on_change(name: str, *arguments: object) -> Attributes:
    """The field's value is sent after the arguments."""
    return {"data-change": _request(name, arguments)}


def on_submit(name: str, *arguments: object) -> Attributes:
    """The form's fields are sent, as one mapping, after the arguments."""
    return {"data-submit": _request(name, arguments)}


def on_drag(name: str, *arguments: object, at: tuple[float, float], stride: float) -> Attributes:
    """For a handle in an SVG. Its new place is sent after the arguments. An arrow key moves it a `stride`."""
    return {
        "data-drag": _request(name, arguments),
        "data-at": json.dumps([round(float(coordinate), 9) for coordinate in at]),
        "data-stride": repr(stride),
        "tabindex": "0",
    }


def number_field(most: int, value: int | None = None) -> Attributes:
    """Attributes of an input for a whole number from 0 to `most`."""
    return {"type": "number", "min": "0", "max": str(most), "value": "" if value is None else str(value)}


def heading(title: h.Node, aside: h.Node = None) -> h.Element:
    return h.header(".heading")[h.h2[title], h.div(".aside")[aside]]


def spare(text: h.Node) -> h.Element:
    """The end of a heading's title, which is left out whole where there is no room for it."""
    return h.span(".spare")[h.span[text]]


def signed_bound(bound: float, written: Callable[[float], str], style: str | None = None) -> h.Element:
    """Green if it proves its sub-problem, and else red."""
    return h.span(class_=[style, "good" if bound > 0 else "bad"])[
        "empty" if bound == math.inf else written(bound)
    ]


def own_name(text: str) -> h.Element:
    """Words from a user's file or scene, in which the glossary looks for no term."""
    return h.span(translate="no")[text]


def waiting(text: str) -> h.Element:
    return h.p(".note.waiting")[h.span(".spinner"), text]


def note(*text: h.Node) -> h.Element:
    return h.p(".note")[text]


def key(colour: tuple[float, ...], meaning: str, striped: bool = False) -> h.Element:
    """An entry of a legend, for a colour in an image: red, green, blue and perhaps opacity, from 0 to 1."""
    red, green, blue, alpha = (*colour, 1.0)[:4]
    style = f"background-color:rgb({red:.0%} {green:.0%} {blue:.0%}/{alpha})"
    return h.span(".key")[h.i(class_=["cell", {"striped": striped}], style=style), meaning]


def dialog_heading(title: str) -> h.Element:
    return h.header(".heading")[
        h.h2[title], h.button(".quiet", type="button", data_local="close", aria_label="Close")["✕"]
    ]
