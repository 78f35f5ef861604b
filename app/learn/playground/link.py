"""A design as text for a URL: version~widths~box~weights~claim, with _ between numbers.

The weights go neuron by neuron, each followed by its bias.
`1~1_1~-1_1~2_0.5~y0 < 3` claims that 2·x + 0.5 is below 3 on [-1, 1].
"""

from collections.abc import Iterable
from itertools import islice, pairwise

from ....engine.errors import InputError
from ....engine.forms.design import MOST_NEURONS, Design, Row
from ...session.fields import real_number, whole_number

_VERSION = "1"


def write_link(design: Design) -> str:
    weights = (row for rows in design.layers for row in rows)
    return "~".join([_VERSION, _joined([design.widths]), _joined(design.box), _joined(weights), design.claim])


def _joined(rows: Iterable[Row]) -> str:
    return "_".join(repr(value).removesuffix(".0") for row in rows for value in row)


def read_link(text: str) -> Design:
    try:
        return _read(text.split("~", 4))
    except InputError as error:
        raise InputError(f"the link to the playground cannot be opened: {error}") from None


def _read(parts: list[str]) -> Design:
    if parts[0].isdecimal() and parts[0] != _VERSION:
        raise InputError(f"it has version {parts[0][:9]}, and this zonoscope reads version {_VERSION}")
    if parts[0] != _VERSION or len(parts) != 5:
        raise InputError("it is damaged or cut short")
    widths = [whole_number(part, "a layer's width", 1, MOST_NEURONS) for part in parts[1].split("_")]
    numbers = [real_number(number, "a number in it") for part in parts[2:4] for number in part.split("_")]
    shapes = [(widths[0], 2), *((after, before + 1) for before, after in pairwise(widths))]
    if len(numbers) != (needed := sum(rows * terms for rows, terms in shapes)):
        raise InputError(f"it has {len(numbers):,} numbers, but its layers need {needed:,}")
    unread = iter(numbers)
    box, *layers = (tuple(tuple(islice(unread, terms)) for _ in range(rows)) for rows, terms in shapes)
    return Design(box, tuple(layers), parts[4])
