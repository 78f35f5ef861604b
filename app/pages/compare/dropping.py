"""Dropped files that are meant for the Compare page."""

import re
import uuid
from dataclasses import replace

from ....engine.errors import InputError
from ....views.numbers import listed, numbered
from ...session.pages import Page
from ...session.uploads import Role
from .files import Table, open_runs, open_tables
from .store import CompareStore

_ROW_TRACE = re.compile(r"([1-9][0-9]{0,8})\.zono", re.IGNORECASE)


def take_for_compare(store: CompareStore, roles: dict[str, Role], remarks: list[str]) -> bool:
    """Use dropped files if they are tables of results, several traces, or on its own page any trace."""
    tables, traces = ([name for name in roles if roles[name] is role] for role in (Role.RESULTS, Role.TRACE))
    alone = len(tables) + len(traces) == len(roles)
    if not (tables or (alone and len(traces) > (store.page is not Page.COMPARE))):
        return False
    session, shown = store.compare, store.compare.table if store.page is Page.COMPARE else None
    try:
        if not alone or (len(tables) > 1 and traces):
            raise InputError("drop tables of results by themselves, or one with the traces of its rows")
        if tables:
            opened = open_tables([store.uploads.path(name) for name in tables], in_place=False)
            _attach(store, opened[0], traces)
            session.add_tables(
                [replace(it, name=_unlike(it.name, [t.name for t in session.tables])) for it in opened]
            )
        elif shown is not None and all(map(_ROW_TRACE.fullmatch, traces)):
            _attach(store, session.tables[shown], traces)
        else:
            _add_runs(store, traces, remarks)
    except InputError as error:
        store.debug.tell(str(error), error=True)
    else:
        store.debug.notice = None
        store.turn_to(Page.COMPARE)
    return True


def _add_runs(store: CompareStore, names: list[str], remarks: list[str]) -> None:
    """One trace joins the runs that are there, and several take their place."""
    comparison = store.compare.comparison if len(names) == 1 else None
    if comparison and comparison.runs and not comparison.ended:
        raise InputError(f"{names[0]} can join the runs once they have ended: wait, or press Stop")
    files = [store.uploads.path(name) for name in names]
    *runs, last = open_runs(files, comparison.runs if comparison else ())
    if comparison is None and (old := store.compare.comparison) and old.runs:
        remarks.append(
            f"These traces replace the runs that were here: {listed(run.label for run in old.runs)}."
        )
    store.compare.show_runs((*runs, replace(last, label=_unlike(last.label, [run.label for run in runs]))))


def _unlike(name: str, taken: list[str]) -> str:
    return next(each for each in numbered(name) if each not in taken)


def _attach(store: CompareStore, table: Table, names: list[str]) -> None:
    numbers = [int(match[1]) if (match := _ROW_TRACE.fullmatch(name)) else 0 for name in names]
    for name, number in zip(names, numbers, strict=True):
        if not 0 < number <= len(table.rows):
            raise InputError(
                f"{name} is the trace of no row of {table.name}: expected 1.zono to {len(table.rows)}.zono"
            )
    for name, number in zip(names, numbers, strict=True):  # Another table's trace may have the same name.
        table.dropped[number] = store.uploads.path(name).replace(store.uploads.path(uuid.uuid4().hex))
