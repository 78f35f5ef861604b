"""Files that are dropped on the page. What is unambiguous opens at once, and the rest waits in the dialog.

No file is left out, or takes the place of another, without a remark.
"""

import time
from dataclasses import replace

from ...engine.errors import InputError
from ...engine.traces import load_trace
from ...views.numbers import listed
from ..pages.compare.dropping import take_for_compare
from ..pages.debug.opening import resumed_moment, turn_to_problem
from ..pages.open.actions import current_draft, reopened_draft, revise, show_draft, turn_to_draft
from ..pages.open.draft import Source
from ..pages.tiler.dropping import take_for_tiler
from ..session.actions import action
from ..session.pages import Page
from ..session.uploads import Role
from ..session.vetting import vetted
from ..session.worker import Order
from .store import AppStore

_CHOICES = {Role.NETWORK: "networks", Role.PROPERTY: "properties", Role.EXAMPLES: "files of inputs"}


@action
def take_files(store: AppStore, *names: object) -> None:
    arrived = [store.uploads.path(str(name)).name for name in names]
    folded = [name.casefold() for name in arrived]  # Windows and macOS store them as one file.
    if twice := [name for name in arrived if folded.count(name.casefold()) > 1]:
        raise InputError(
            f"Two of these files have the name {twice[0]}, so none was opened. "
            "Rename one, or drop them one after the other."
        )

    def change() -> None:
        remarks, began = list[str](), time.monotonic()
        try:
            _take(store, arrived, remarks)
        finally:
            if remarks:  # It comes after the opening of a problem, which clears the page's message.
                store.debug.worker.order(Order(lambda _: store.debug.remark(" ".join(remarks), began)))

    revise(store, change)


def _take(store: AppStore, arrived: list[str], remarks: list[str]) -> None:
    earlier = reopened_draft(store).files
    replacing = [name for name in store.uploads.take(arrived) if earlier.get(name) in _CHOICES]
    remarks += [f"This {name} replaces another file of that name." for name in replacing]
    roles, faults = dict[str, Role](), list[str]()
    for name in arrived:
        try:
            roles[name] = store.uploads.role(name)
        except InputError as error:
            faults.append(str(error))
    store.draft = current_draft(store).without(replacing)
    if not faults and (take_for_compare(store, roles, remarks) or take_for_tiler(store, roles, remarks)):
        return
    store.page = Page.DEBUG
    if traces := _named(roles, Role.TRACE):
        if len(arrived) > 1:
            raise InputError(
                f"{traces[0]} is a whole trace, with its own network: open it alone, or with other traces"
            )
        saved = vetted(lambda: load_trace(store.uploads.path(traces[0])))
        turn_to_problem(store, lambda: resumed_moment(store, saved, unchecked=True))
        return
    _note(store, roles)
    if faults:
        if roles:
            remarks.append(f"Nothing is open yet: choose {listed(roles)} here, or drop again what you need.")
        raise InputError("; ".join(faults))
    unambiguous = _load(store, roles, remarks)
    show_draft(store, current_draft(store))
    if unambiguous:
        turn_to_draft(store)


def _named(roles: dict[str, Role], role: Role) -> list[str]:
    return [name for name, each in roles.items() if each is role]


def _note(store: AppStore, roles: dict[str, Role]) -> None:
    """Add the files to the draft, so that they are still there if one of them turns out to be bad."""
    draft = current_draft(store)
    draft = replace(draft, files={**draft.files, **roles})
    if networks := _named(roles, Role.NETWORK):
        draft = replace(draft, awaited=networks[0])
    if properties := _named(roles, Role.PROPERTY):
        draft = replace(draft.typed(property=properties[0]), source=Source.FILE, unused=True)
    elif _named(roles, Role.EXAMPLES):
        draft = replace(draft, source=Source.ROBUSTNESS)
    store.draft = draft


def _load(store: AppStore, roles: dict[str, Role], remarks: list[str]) -> bool:
    """Read the network and the centre. Says whether one network and one property file now go together."""
    draft, uploads = current_draft(store), store.uploads
    networks, properties, centres = (_named(roles, role) for role in _CHOICES)
    others = _named(roles, Role.OTHER)
    models = networks or ([draft.awaited] if draft.awaited else [])
    sides = [name for name in others if any(uploads.is_side_file(name, model) for model in models)]
    if strangers := [name for name in others if name not in sides]:
        what = (
            "not a network, a property, an input, a trace, or the side file of a network that is being opened"
        )
        if len(strangers) == len(roles):
            raise InputError(f"{listed(strangers)}: this is {what}")
        remarks += [f"{name} was not used: it is {what}." for name in strangers]
    if sides and not networks:  # They are what the last network was missing.
        networks = models
        for name in sides:
            uploads.put_beside(name, models[0])
    for role, kind in _CHOICES.items():
        if len(names := _named(roles, role)) > 1:
            remarks.append(
                f"Of {len(names)} {kind}, {names[0]} is chosen. The list also has {listed(names[1:])}."
            )
    if properties and centres:
        remarks.append(f"{listed(centres)} was not used, as {properties[0]} gives the property.")
        centres = []

    if networks:
        store.draft = draft = draft.with_network(uploads, networks[0])
        if draft.source is Source.ROBUSTNESS and not draft.examples:
            centres = centres or draft.named(Role.EXAMPLES)[-1:]
    if centres:
        store.draft = draft.with_examples(uploads, centres[0])

    # The open problem's network is only assumed if it is the person's own, and no other is being tried.
    known = not draft.borrowed or not (store.debug.state.moment.sample or store.dialog)
    failed = draft.awaited not in (None, draft.text("network"))
    several = len(networks) > 1 or len(properties) > 1
    needs_units = ".nnet" in draft.text("network").lower()
    return known and draft.unused and draft.source is Source.FILE and not (failed or several or needs_units)
