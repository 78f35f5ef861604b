"""Actions of the Open dialog."""

from collections.abc import Callable
from dataclasses import replace

from ....engine.errors import InputError
from ...session.actions import action
from ...session.fields import form_fields
from ...session.uploads import Role
from ...session.worker import Order
from ..debug.opening import fresh_moment, turn_to_problem
from .controls import network_field
from .dialog import OpenDialog
from .draft import Draft, draft_of, own_networks
from .forms import Source
from .store import OpenStore


def current_draft(store: OpenStore) -> Draft:
    """The draft so far. Once another problem is open, a new one starts from that, with the same files."""
    old = store.draft
    if old is None or old.base is not store.debug.state.moment.trace.problem:
        old = store.draft = replace(_fresh_draft(store), files=old.files if old else {})
    return old


def reopened_draft(store: OpenStore) -> Draft:
    """The draft to go on with. If its dialog has closed, in whatever way, that opening was cancelled."""
    draft = current_draft(store)
    if not isinstance(store.dialog, OpenDialog):
        draft = store.draft = draft.closed(_fresh_draft(store))
    return draft


def _fresh_draft(store: OpenStore) -> Draft:
    return replace(_open_problem(store), source=Source.FILE)


def _open_problem(store: OpenStore) -> Draft:
    state = store.debug.state
    return draft_of(state.moment.trace.problem, state.names.form)


def show_draft(store: OpenStore, draft: Draft) -> None:
    work = store.debug.state.moment.work
    store.draft = draft
    store.dialog = OpenDialog(draft, [kept for kept in store.recovery.kept() if kept.work != work])


def revise(store: OpenStore, change: Callable[[], object]) -> None:
    """Work on the draft in the background. A fault is shown in the dialog, and nothing else is lost."""

    def run(_: object) -> None:
        store.draft = replace(current_draft(store), fault=None)
        try:
            change()
        except InputError as error:
            show_draft(store, replace(current_draft(store), fault=str(error)))

    store.debug.worker.stop_run()
    store.debug.worker.order(Order(run))


def turn_to_draft(store: OpenStore) -> None:
    draft = current_draft(store)
    moment = replace(
        fresh_moment(store, draft.problem(store.uploads)), changed=draft.source is not Source.FILE
    )
    turn_to_problem(store, lambda: moment)


@action
def show_open(store: OpenStore) -> None:
    show_draft(store, replace(reopened_draft(store), fault=None))


@action
def edit_property(store: OpenStore) -> None:
    show_draft(store, replace(_open_problem(store), files=current_draft(store).files))


@action
def choose_source(store: OpenStore, name: object) -> None:
    source = next((source for source in Source if source == name), Source.FILE)
    revise(store, lambda: show_draft(store, replace(current_draft(store), source=source)))


@action
def swap_networks(store: OpenStore) -> None:
    def change() -> None:
        draft = current_draft(store)
        if len(draft.used) == 2:
            show_draft(store, draft.with_networks(dict(enumerate(reversed(draft.used)))))

    revise(store, change)


@action
def edit_draft(store: OpenStore, form: object) -> None:
    fields = form_fields(form)
    revise(store, lambda: _edit(store, fields))


@action
def open_draft(store: OpenStore, form: object) -> None:
    fields = form_fields(form)

    def change() -> None:
        if _edit(store, fields):
            turn_to_draft(store)

    revise(store, change)


def _edit(store: OpenStore, fields: dict[str, str]) -> bool:
    """Whether the fields still apply. A file that cannot be loaded does not become the chosen one."""
    old = current_draft(store)
    if fields.pop("revision", str(old.revision)) != str(old.revision):
        return False
    keys = {place: fields.pop(network_field(place), None) for place in range(len(old.places))}
    property, examples = (fields.pop(name, old.text(name)) for name in ("property", "examples"))
    store.draft = draft = old.typed(**fields)
    if (draft.text("units") or "raw") != (old.text("units") or "raw"):
        store.draft = draft = draft.rescaled(store.uploads)
    offered = [*old.named(Role.NETWORK), *(each.key for each in own_networks(old.base))]
    for place, key in keys.items():
        chosen = old.chosen.get(place)
        if key and key in offered and (chosen is None or chosen.stale or chosen.key != key):
            store.draft = draft = draft.with_networks({**draft.chosen, place: draft.read(store.uploads, key)})
    if property in old.files and property != old.text("property"):
        store.draft = draft = draft.with_property(store.uploads, property)
    if examples in old.files and examples != draft.text("examples"):
        draft = draft.with_examples(store.uploads, examples)
    store.draft = draft
    if isinstance(store.dialog, OpenDialog):
        show_draft(store, draft)
    return True
