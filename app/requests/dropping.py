"""Files that are dropped on the page. What is unambiguous opens at once, and the rest waits in the dialog.

No file is left out, or takes the place of another, without a remark.
"""

import time
from dataclasses import replace

from ...engine.errors import InputError
from ...engine.traces import load_trace
from ...views.numbers import listed
from ..intake.draft import Source
from ..intake.uploads import Role
from ..intake.vetting import vetted
from ..page.pages import Page
from ..tab import Tab
from ..workbench.worker import Order
from .compare_files import take_for_compare
from .drafting import current_draft, reopened_draft, revise, show_draft, turn_to_draft
from .opening import resumed_moment, turn_to_problem
from .registry import request
from .tiler_files import take_for_tiler

_CHOICES = {Role.NETWORK: "networks", Role.PROPERTY: "properties", Role.EXAMPLES: "files of inputs"}


@request
def take_files(tab: Tab, *names: object) -> None:
    arrived = [tab.uploads.path(str(name)).name for name in names]
    folded = [name.casefold() for name in arrived]  # Windows and macOS store them as one file.
    if twice := [name for name in arrived if folded.count(name.casefold()) > 1]:
        raise InputError(
            f"Two of these files have the name {twice[0]}, so none was opened. "
            "Rename one, or drop them one after the other."
        )

    def change() -> None:
        remarks, began = list[str](), time.monotonic()
        try:
            _take(tab, arrived, remarks)
        finally:
            if remarks:  # It comes after the opening of a problem, which clears the page's message.
                tab.bench.worker.order(Order(lambda _: tab.bench.remark(" ".join(remarks), began)))

    revise(tab, change)


def _take(tab: Tab, arrived: list[str], remarks: list[str]) -> None:
    earlier = reopened_draft(tab).files
    replacing = [name for name in tab.uploads.take(arrived) if earlier.get(name) in _CHOICES]
    remarks += [f"This {name} replaces another file of that name." for name in replacing]
    roles, faults = dict[str, Role](), list[str]()
    for name in arrived:
        try:
            roles[name] = tab.uploads.role(name)
        except InputError as error:
            faults.append(str(error))
    tab.draft = current_draft(tab).without(replacing)
    if not faults and (take_for_compare(tab, roles, remarks) or take_for_tiler(tab, roles, remarks)):
        return
    tab.page = Page.DEBUG
    if traces := _named(roles, Role.TRACE):
        if len(arrived) > 1:
            raise InputError(
                f"{traces[0]} is a whole trace, with its own network: open it alone, or with other traces"
            )
        saved = vetted(lambda: load_trace(tab.uploads.path(traces[0])))
        turn_to_problem(tab, lambda: resumed_moment(tab, saved, unchecked=True))
        return
    _note(tab, roles)
    if faults:
        if roles:
            remarks.append(f"Nothing is open yet: choose {listed(roles)} here, or drop again what you need.")
        raise InputError("; ".join(faults))
    unambiguous = _load(tab, roles, remarks)
    show_draft(tab, current_draft(tab))
    if unambiguous:
        turn_to_draft(tab)


def _named(roles: dict[str, Role], role: Role) -> list[str]:
    return [name for name, each in roles.items() if each is role]


def _note(tab: Tab, roles: dict[str, Role]) -> None:
    """Add the files to the draft, so that they are still there if one of them turns out to be bad."""
    draft = current_draft(tab)
    draft = replace(draft, files={**draft.files, **roles})
    if networks := _named(roles, Role.NETWORK):
        draft = replace(draft, awaited=networks[0])
    if properties := _named(roles, Role.PROPERTY):
        draft = replace(draft.typed(property=properties[0]), source=Source.FILE, unused=True)
    elif _named(roles, Role.EXAMPLES):
        draft = replace(draft, source=Source.ROBUSTNESS)
    tab.draft = draft


def _load(tab: Tab, roles: dict[str, Role], remarks: list[str]) -> bool:
    """Read the network and the centre. Says whether one network and one property file now go together."""
    draft, uploads = current_draft(tab), tab.uploads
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
        tab.draft = draft = draft.with_network(uploads, networks[0])
        if draft.source is Source.ROBUSTNESS and not draft.examples:
            centres = centres or draft.named(Role.EXAMPLES)[-1:]
    if centres:
        tab.draft = draft.with_examples(uploads, centres[0])

    # The open problem's network is only assumed if it is the person's own, and no other is being tried.
    known = not draft.borrowed or not (tab.bench.view.moment.sample or tab.dialog)
    failed = draft.awaited not in (None, draft.text("network"))
    several = len(networks) > 1 or len(properties) > 1
    needs_units = ".nnet" in draft.text("network").lower()
    return known and draft.unused and draft.source is Source.FILE and not (failed or several or needs_units)
