"""Actions of the playground."""

from ....engine.errors import InputError
from ....engine.forms.design import LARGEST_SIZE, Design, Slot
from ....views.playground.terms import STRIDE, slot_name
from ...session.actions import action
from ...session.fields import form_fields, real_number, whole_number
from ...session.pages import Page
from ..store import LearnStore
from .guide import Playground, playground_of
from .link import read_link
from .presets import presets


def _column(design: Design, column: object, first: int = 0) -> int:
    return whole_number(column, "the layer", first, len(design.layers))


def _slot(design: Design, column: object, position: object, term: object) -> Slot:
    rows = design.columns[checked := _column(design, column)]
    return Slot(
        checked,
        whole_number(position, "the neuron's number", 0, len(rows) - 1),
        whole_number(term, "the term", 0, len(rows[0]) - 1),
    )


@action
def start_playground(store: LearnStore, link: object = None) -> None:
    """Without a link, it goes on with this session's last design."""
    linked, guide = read_link(str(link)) if link else None, store.learning.guide
    playground = guide if isinstance(guide, Playground) else Playground(store.debug)
    design = linked or playground.latest
    store.learning.follow(playground)
    store.turn_to(Page.DEBUG)
    playground.open(design)


@action
def open_preset(store: LearnStore, name: object) -> None:
    if (design := presets().get(str(name))) is None:
        raise InputError(f"there is no preset {str(name)[:40]!r}; expected one of {', '.join(presets())}")
    playground_of(store.learning).open(design)


@action
def choose_row(store: LearnStore, row: object) -> None:
    """`row` is a column and a position, such as 2.0."""
    playground, (column, _, position) = playground_of(store.learning), str(row).partition(".")
    playground.choose_row(_slot(playground.design, _column(playground.design, column, 1), position, 0)[:2])


@action
def type_number(store: LearnStore, column: object, position: object, term: object, text: object) -> None:
    def change(design: Design) -> Design:
        slot = _slot(design, column, position, term)
        return design.with_number(slot, real_number(text, slot_name(design, slot)))

    playground_of(store.learning).edit(change)


@action
def drag_number(
    store: LearnStore, column: object, position: object, term: object, x: object, y: object
) -> None:
    """The number goes to x + y, in whole strides, and stops at its limits."""
    playground = playground_of(store.learning)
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


@action
def type_claim(store: LearnStore, form: object) -> None:
    playground_of(store.learning).type_claim(form_fields(form).get("claim", ""))


@action
def widen_layer(store: LearnStore, column: object) -> None:
    playground_of(store.learning).edit(lambda design: design.widened(_column(design, column)))


@action
def narrow_layer(store: LearnStore, column: object) -> None:
    playground_of(store.learning).edit(lambda design: design.narrowed(_column(design, column)))


@action
def add_layer(store: LearnStore) -> None:
    playground_of(store.learning).edit(Design.deepened)


@action
def remove_layer(store: LearnStore) -> None:
    playground_of(store.learning).edit(Design.flattened)


@action
def show_challenge_maker(store: LearnStore) -> None:
    store.dialog = playground_of(store.learning).maker


@action
def describe_challenge(store: LearnStore, form: object) -> None:
    maker, fields = playground_of(store.learning).maker, form_fields(form)
    maker.title, maker.summary = fields.get("title", ""), fields.get("summary", "").strip()
