"""Requests of the playground."""

from ...engine.errors import InputError
from ...engine.forms.design import LARGEST_SIZE, Design, Slot
from ...views.playground.terms import STRIDE, slot_name
from ..fields import form_fields, real_number, whole_number
from ..learn.playground.guide import Playground, playground_of
from ..learn.playground.link import read_link
from ..learn.playground.presets import presets
from ..page.pages import Page
from ..tab import Tab
from .registry import request


def _column(design: Design, column: object, first: int = 0) -> int:
    return whole_number(column, "the layer", first, len(design.layers))


def _slot(design: Design, column: object, position: object, term: object) -> Slot:
    rows = design.columns[checked := _column(design, column)]
    return Slot(
        checked,
        whole_number(position, "the neuron's number", 0, len(rows) - 1),
        whole_number(term, "the term", 0, len(rows[0]) - 1),
    )


@request
def start_playground(tab: Tab, link: object = None) -> None:
    """Without a link, it goes on with this tab's last design."""
    linked, guide = read_link(str(link)) if link else None, tab.learning.guide
    playground = guide if isinstance(guide, Playground) else Playground(tab.bench)
    design = linked or playground.latest
    tab.learning.follow(playground)
    tab.turn_to(Page.DEBUG)
    playground.open(design)


@request
def open_preset(tab: Tab, name: object) -> None:
    if (design := presets().get(str(name))) is None:
        raise InputError(f"there is no preset {str(name)[:40]!r}; expected one of {', '.join(presets())}")
    playground_of(tab.learning).open(design)


@request
def choose_row(tab: Tab, row: object) -> None:
    """`row` is a column and a position, such as 2.0."""
    playground, (column, _, position) = playground_of(tab.learning), str(row).partition(".")
    playground.choose_row(_slot(playground.design, _column(playground.design, column, 1), position, 0)[:2])


@request
def type_number(tab: Tab, column: object, position: object, term: object, text: object) -> None:
    def change(design: Design) -> Design:
        slot = _slot(design, column, position, term)
        return design.with_number(slot, real_number(text, slot_name(design, slot)))

    playground_of(tab.learning).edit(change)


@request
def drag_number(tab: Tab, column: object, position: object, term: object, x: object, y: object) -> None:
    """The number goes to x + y, in whole strides, and stops at its limits."""
    playground = playground_of(tab.learning)
    design, value = (
        playground.design,
        real_number(x, "the handle's place") + real_number(y, "the handle's place"),
    )
    slot = _slot(design, column, position, term)
    low, high = -float(LARGEST_SIZE), float(LARGEST_SIZE)
    if slot.column:
        playground.choose_row(slot[:2])
    else:
        lower, upper = design.box[slot.position]
        low, high = (lower, high) if slot.term else (low, upper)
    if abs(value - design[slot]) >= STRIDE / 2:  # A click that wobbles leaves a typed number as it is.
        stopped = min(max(round(value, 1), low), high)
        playground.edit(lambda design: design.with_number(slot, stopped), slot)


@request
def type_claim(tab: Tab, form: object) -> None:
    playground_of(tab.learning).type_claim(form_fields(form).get("claim", ""))


@request
def widen_layer(tab: Tab, column: object) -> None:
    playground_of(tab.learning).edit(lambda design: design.widened(_column(design, column)))


@request
def narrow_layer(tab: Tab, column: object) -> None:
    playground_of(tab.learning).edit(lambda design: design.narrowed(_column(design, column)))


@request
def add_layer(tab: Tab) -> None:
    playground_of(tab.learning).edit(Design.deepened)


@request
def remove_layer(tab: Tab) -> None:
    playground_of(tab.learning).edit(Design.flattened)


@request
def show_challenge_maker(tab: Tab) -> None:
    tab.dialog = playground_of(tab.learning).maker


@request
def describe_challenge(tab: Tab, form: object) -> None:
    maker, fields = playground_of(tab.learning).maker, form_fields(form)
    maker.title, maker.summary = fields.get("title", ""), fields.get("summary", "").strip()
