"""Requests of the Open dialog, and files that are dropped on the page."""

from collections.abc import Callable
from dataclasses import replace

from ...engine.errors import InputError
from ...engine.traces import load_trace
from ..fields import form_fields
from ..intake.dialog import OpenDialog
from ..intake.draft import Draft, Source, draft_of
from ..intake.uploads import Role
from ..tab import Page, Tab
from ..workbench.worker import Order
from .opening import fresh_moment, resumed_moment, turn_to_problem
from .registry import request
from .tiler_files import take_for_tiler


def _draft(tab: Tab) -> Draft:
    """The draft so far. Once another problem is open, a new one starts from that, with the same files."""
    view, old = tab.bench.view, tab.draft
    if old is None or old.base is not view.moment.trace.problem:
        old = tab.draft = replace(
            draft_of(view.moment.trace.problem, view.names.form), files=old.files if old else {}
        )
    return old


def _show(tab: Tab, draft: Draft) -> None:
    work = tab.bench.view.moment.work
    tab.draft, tab.dialog = (
        draft,
        OpenDialog(draft, [kept for kept in tab.recovery.kept() if kept.work != work]),
    )


def _revise(tab: Tab, change: Callable[[], object]) -> None:
    """Work on the draft in the background. A fault is shown in the dialog, and nothing else is lost."""

    def run(_: object) -> None:
        tab.draft = replace(_draft(tab), fault=None)
        try:
            change()
        except InputError as error:
            _show(tab, replace(_draft(tab), fault=str(error)))

    tab.bench.worker.stop_run()
    tab.bench.worker.order(Order(run))


def _open_draft(tab: Tab) -> None:
    draft = _draft(tab)
    moment = replace(fresh_moment(tab, draft.problem(tab.uploads)), changed=draft.source is not Source.FILE)
    turn_to_problem(tab, lambda: moment)


@request
def show_open(tab: Tab) -> None:
    _show(tab, replace(_draft(tab), fault=None))


@request
def edit_property(tab: Tab) -> None:
    view = tab.bench.view
    draft = replace(draft_of(view.moment.trace.problem, view.names.form), files=_draft(tab).files)
    _show(tab, replace(draft, source=Source.ROBUSTNESS if view.names.form else Source.RANGES))


@request
def choose_source(tab: Tab, name: object) -> None:
    source = next((source for source in Source if source == name), Source.FILE)
    _revise(tab, lambda: _show(tab, replace(_draft(tab), source=source)))


@request
def edit_draft(tab: Tab, form: object) -> None:
    fields = form_fields(form)
    _revise(tab, lambda: _edit(tab, fields))


@request
def open_draft(tab: Tab, form: object) -> None:
    fields = form_fields(form)

    def change() -> None:
        if _edit(tab, fields):
            _open_draft(tab)

    _revise(tab, change)


def _edit(tab: Tab, fields: dict[str, str]) -> bool:
    """Whether the fields still apply. A file that cannot be loaded does not become the chosen one."""
    old = _draft(tab)
    if fields.pop("revision", str(old.revision)) != str(old.revision):
        return False
    network, examples = (
        fields.pop("network", old.text("network")),
        fields.pop("examples", old.text("examples")),
    )
    tab.draft = draft = old.typed(**fields)
    rescaled = (draft.text("units") or "raw") != (old.text("units") or "raw")
    if network in old.files and (network != old.text("network") or rescaled):
        tab.draft = draft = draft.with_network(tab.uploads, network)
    if examples in old.files and examples != draft.text("examples"):
        draft = draft.with_examples(tab.uploads, examples)
    tab.draft = draft
    if isinstance(tab.dialog, OpenDialog):
        _show(tab, draft)
    return True


@request
def take_files(tab: Tab, *names: object) -> None:
    """Files have arrived. A trace opens at once, and so does one network with one property that fits it."""
    arrived = [tab.uploads.path(str(name)).name for name in names]
    _revise(tab, lambda: _take(tab, arrived))


def _take(tab: Tab, arrived: list[str]) -> None:
    roles, faults = dict[str, Role](), list[str]()
    for name in arrived:
        try:
            roles[name] = tab.uploads.role(name)
        except InputError as error:
            faults.append(str(error))
    if not faults and take_for_tiler(tab, roles):
        return
    tab.page = Page.DEBUG
    traces, networks, properties, examples, others, _ = (
        [name for name in roles if roles[name] is role] for role in Role
    )
    if traces:
        if len(arrived) > 1:
            raise InputError(
                f"{traces[0]} is a whole trace, with its own network and property: open it alone"
            )
        saved = load_trace(tab.uploads.path(traces[0]))
        turn_to_problem(tab, lambda: resumed_moment(tab, saved, unchecked=True))
        return

    draft = _draft(tab)
    draft = replace(draft, files={**draft.files, **roles})
    if properties or examples:
        draft = replace(draft, source=Source.FILE if properties else Source.ROBUSTNESS)
    tab.draft = draft = replace(draft.typed(property=properties[0]), unused=True) if properties else draft
    if faults:
        raise InputError(faults[0])
    if others and not draft.named(Role.NETWORK) and len(others) == len(arrived):
        raise InputError(f"{others[0]}: this is not a network, a property, an input or a trace")
    # A side file may be what the last network was missing.
    if wanted := networks[:1] or (draft.named(Role.NETWORK)[-1:] if others else []):
        tab.draft = draft = draft.with_network(tab.uploads, wanted[0])
    if centre := examples[:1] or (
        draft.named(Role.EXAMPLES)[-1:] if wanted and draft.source is Source.ROBUSTNESS else []
    ):
        draft = draft.with_examples(tab.uploads, centre[0])
    _show(tab, draft)
    settled = len(networks) <= 1 and len(properties) <= 1 and ".nnet" not in draft.text("network").lower()
    if (
        settled
        and (properties or wanted)
        and draft.source is Source.FILE
        and not (draft.borrowed and tab.bench.view.moment.sample)
        and draft.unused
    ):
        _open_draft(tab)
