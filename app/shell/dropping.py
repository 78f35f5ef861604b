"""Files that are dropped on the page. What is unambiguous opens at once, and the rest waits in the dialog.

No file is left out, or takes the place of another, without a remark.
"""

import time
from contextlib import suppress
from dataclasses import replace

from ...engine.errors import InputError
from ...engine.traces import load_trace
from ...views.numbers import listed
from ..pages.compare.dropping import take_for_compare
from ..pages.debug.opening import resumed_moment, turn_to_problem
from ..pages.evaluate.dropping import take_for_evaluate
from ..pages.open.actions import current_draft, reopened_draft, revise, show_draft, turn_to_draft
from ..pages.open.dialog import OpenDialog
from ..pages.open.draft import Draft
from ..pages.open.forms import Source
from ..pages.tiler.dropping import take_for_tiler
from ..session.actions import action
from ..session.pages import Page
from ..session.uploads import Role, Uploads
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
    if take_for_evaluate(store, arrived, remarks):
        store.draft = current_draft(store).without(replacing)
        return
    roles, faults = dict[str, Role](), list[str]()
    for name in arrived:
        try:
            roles[name] = store.uploads.role(name)
        except InputError as error:
            faults.append(str(error))
    store.draft = current_draft(store).without(replacing)
    evidence: dict[str, Role] = {
        name: role for name, role in roles.items() if role in (Role.CERTIFICATE, Role.FOREIGN_RUN)
    }
    others = {name: role for name, role in roles.items() if name not in evidence}
    if (others or faults) and not _open(store, others, faults, remarks):
        remarks += [f"Drop {listed(evidence)} again once the problem is open."] if evidence else []
        return
    store.page = Page.DEBUG
    if runs := _named(evidence, Role.FOREIGN_RUN):
        store.debug.import_run(list(map(store.uploads.path, runs)))
    for name in _named(evidence, Role.CERTIFICATE):
        store.debug.check_certificate(store.uploads.path(name))


def _open(store: AppStore, roles: dict[str, Role], faults: list[str], remarks: list[str]) -> bool:
    """Says whether the Debug page is turning to a problem."""
    if not faults and (take_for_compare(store, roles, remarks) or take_for_tiler(store, roles, remarks)):
        return False
    store.page = Page.DEBUG
    if traces := _named(roles, Role.TRACE):
        if len(roles) + len(faults) > 1:
            raise InputError(
                f"{traces[0]} is a whole trace, with its own network: open it alone, or with other traces"
            )
        saved = vetted(lambda: load_trace(store.uploads.path(traces[0])))
        turn_to_problem(store, lambda: resumed_moment(store, saved, unchecked=True))
        return True
    _note(store, roles)
    if faults:
        if roles:
            remarks.append(f"Nothing is open yet: choose {listed(roles)} here, or drop again what you need.")
        raise InputError("; ".join(faults))
    unambiguous = _load(store, roles, remarks)
    show_draft(store, current_draft(store))
    if unambiguous:
        turn_to_draft(store)
        if len(places := (draft := current_draft(store)).places) > 1:
            pairs = listed(f"{place} is {it.name}" for place, it in zip(places, draft.used, strict=True))
            remarks.append(f"In this property, {pairs}. To change that, click “Open…”.")
    return unambiguous


def _named(roles: dict[str, Role], role: Role) -> list[str]:
    return [name for name, each in roles.items() if each is role]


def _note(store: AppStore, roles: dict[str, Role]) -> None:
    """Add the files to the draft, so that they are still there if one of them turns out to be bad."""
    draft = current_draft(store)
    draft = replace(draft, files={**draft.files, **roles})
    if networks := _named(roles, Role.NETWORK):
        draft = replace(draft, awaited=tuple(networks))
    if properties := _named(roles, Role.PROPERTY):
        draft = replace(draft.with_property(store.uploads, properties[0]), source=Source.FILE, unused=True)
    elif _named(roles, Role.EXAMPLES):
        draft = replace(draft, source=Source.ROBUSTNESS)
    store.draft = draft


def _load(store: AppStore, roles: dict[str, Role], remarks: list[str]) -> bool:
    """Read the networks and the centre. Says whether a property file now has its networks, beyond doubt."""
    draft, uploads = current_draft(store), store.uploads
    networks, properties, centres = (_named(roles, role) for role in _CHOICES)
    others = _named(roles, Role.OTHER)
    models = networks or list(draft.awaited)
    sides = {
        name: model for name in others for model in reversed(models) if uploads.is_side_file(name, model)
    }
    if strangers := [name for name in others if name not in sides]:
        what = (
            "not a network, a property, an input, a trace, or the side file of a network that is being opened"
        )
        if len(strangers) == len(roles):
            raise InputError(f"{listed(strangers)}: this is {what}")
        remarks += [f"{name} was not used: it is {what}." for name in strangers]
    if sides and not networks:  # They are what the last networks were missing.
        networks = models
        for name, model in sides.items():
            uploads.put_beside(name, model)
    if properties and centres:
        remarks.append(f"{listed(centres)} was not used, as {properties[0]} gives the property.")
        centres = []

    waiting = isinstance(store.dialog, OpenDialog)
    if networks:
        if draft.source is Source.AGREEMENT and not waiting:
            draft = replace(draft, source=Source.FILE)
        store.draft = draft = draft.with_dropped(uploads, networks, waiting)
        if len(networks) == 2 and len(draft.places) == 1 and not (draft.unused or centres):
            store.draft = draft = _paired(draft, uploads, networks[1])
        if draft.source is Source.ROBUSTNESS and not draft.examples:
            centres = centres or draft.named(Role.EXAMPLES)[-1:]
    taken = [each.key for each in draft.used if not each.stale]
    for role, kind in _CHOICES.items():
        names = _named(roles, role)
        chosen = taken if role is Role.NETWORK else names[:1]
        if rest := [name for name in names if name not in chosen]:
            verb = "is" if len(chosen) == 1 else "are"
            remarks.append(
                f"Of {len(names)} {kind}, {listed(chosen)} {verb} chosen. The list also has {listed(rest)}."
            )
    if centres:
        store.draft = draft.with_examples(uploads, centres[0])

    # The open problem's networks are only assumed if they are the person's own, and no other is being tried.
    own = len(draft.base.networks) == len(draft.places) and not (
        store.debug.state.moment.sample or store.dialog
    )
    known = len(taken) == len(draft.places) and (own or not any(each.borrowed for each in draft.used))
    failed = any(name not in taken for name in draft.awaited[: len(draft.places)])
    several = len(networks) > len(draft.places) or len(properties) > 1
    return (
        known
        and draft.unused
        and draft.source is Source.FILE
        and not (failed or several or draft.needs_units)
    )


def _paired(draft: Draft, uploads: Uploads, second: str) -> Draft:
    """Two networks with no property yet are kept as f and g. If they are alike, they are to be compared."""
    with suppress(InputError):  # Its fault is named if it is ever chosen.
        draft = draft.with_networks({**draft.chosen, 1: draft.read(uploads, second)})
        f, g = ((it.network.size(0), it.network.size(it.network.depth)) for it in draft.chosen.values())
        return replace(draft, source=Source.AGREEMENT) if f == g else draft
    return draft
