"""Requests of the Open dialog."""

from collections.abc import Callable
from dataclasses import replace

from ...engine.errors import InputError
from ..fields import form_fields
from ..intake.dialog import OpenDialog
from ..intake.draft import Draft, Source, draft_of
from ..tab import Tab
from ..workbench.worker import Order
from .opening import fresh_moment, turn_to_problem
from .registry import request


def current_draft(tab: Tab) -> Draft:
    """The draft so far. Once another problem is open, a new one starts from that, with the same files."""
    old = tab.draft
    if old is None or old.base is not tab.bench.view.moment.trace.problem:
        old = tab.draft = replace(_fresh_draft(tab), files=old.files if old else {})
    return old


def reopened_draft(tab: Tab) -> Draft:
    """The draft to go on with. If its dialog has closed, in whatever way, that opening was cancelled."""
    draft = current_draft(tab)
    if not isinstance(tab.dialog, OpenDialog):
        draft = tab.draft = draft.closed(_fresh_draft(tab))
    return draft


def _fresh_draft(tab: Tab) -> Draft:
    view = tab.bench.view
    return draft_of(view.moment.trace.problem, view.names.form)


def show_draft(tab: Tab, draft: Draft) -> None:
    work = tab.bench.view.moment.work
    tab.draft = draft
    tab.dialog = OpenDialog(draft, [kept for kept in tab.recovery.kept() if kept.work != work])


def revise(tab: Tab, change: Callable[[], object]) -> None:
    """Work on the draft in the background. A fault is shown in the dialog, and nothing else is lost."""

    def run(_: object) -> None:
        tab.draft = replace(current_draft(tab), fault=None)
        try:
            change()
        except InputError as error:
            show_draft(tab, replace(current_draft(tab), fault=str(error)))

    tab.bench.worker.stop_run()
    tab.bench.worker.order(Order(run))


def turn_to_draft(tab: Tab) -> None:
    draft = current_draft(tab)
    moment = replace(fresh_moment(tab, draft.problem(tab.uploads)), changed=draft.source is not Source.FILE)
    turn_to_problem(tab, lambda: moment)


@request
def show_open(tab: Tab) -> None:
    show_draft(tab, replace(reopened_draft(tab), fault=None))


@request
def edit_property(tab: Tab) -> None:
    view = tab.bench.view
    draft = replace(_fresh_draft(tab), files=current_draft(tab).files)
    show_draft(tab, replace(draft, source=Source.ROBUSTNESS if view.names.form else Source.RANGES))


@request
def choose_source(tab: Tab, name: object) -> None:
    source = next((source for source in Source if source == name), Source.FILE)
    revise(tab, lambda: show_draft(tab, replace(current_draft(tab), source=source)))


@request
def edit_draft(tab: Tab, form: object) -> None:
    fields = form_fields(form)
    revise(tab, lambda: _edit(tab, fields))


@request
def open_draft(tab: Tab, form: object) -> None:
    fields = form_fields(form)

    def change() -> None:
        if _edit(tab, fields):
            turn_to_draft(tab)

    revise(tab, change)


def _edit(tab: Tab, fields: dict[str, str]) -> bool:
    """Whether the fields still apply. A file that cannot be loaded does not become the chosen one."""
    old = current_draft(tab)
    if fields.pop("revision", str(old.revision)) != str(old.revision):
        return False
    network = fields.pop("network", old.text("network"))
    examples = fields.pop("examples", old.text("examples"))
    tab.draft = draft = old.typed(**fields)
    rescaled = (draft.text("units") or "raw") != (old.text("units") or "raw")
    if network in old.files and network != old.text("network"):
        tab.draft = draft = draft.with_network(tab.uploads, network)
    elif network in old.files and rescaled:
        tab.draft = draft = draft.rescaled(tab.uploads)
    if examples in old.files and examples != draft.text("examples"):
        draft = draft.with_examples(tab.uploads, examples)
    tab.draft = draft
    if isinstance(tab.dialog, OpenDialog):
        show_draft(tab, draft)
    return True
