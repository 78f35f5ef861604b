"""Dropped files that are meant for the Evaluate page."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ....engine.errors import InputError
from ....engine.evaluation.data_files import holds_labels
from ....engine.evaluation.data_set import DataSet
from ....engine.evaluation.record import check_alike
from ....engine.evaluation.storage import load_evaluation
from ....engine.formats.files import stem
from ....engine.formats.load import load_network
from ....engine.forms.centres import IMAGE_SUFFIXES
from ....views.numbers import listed, numbered
from ...session.pages import Page
from ...session.uploads import Role, Uploads
from ...session.vetting import refuse_in_classroom
from .setup import Setup
from .store import EvaluateStore


def take_for_evaluate(store: EvaluateStore, names: Sequence[str], remarks: list[str]) -> bool:
    """Use dropped files if one is an evaluation, or on its own page any networks, inputs and labels."""
    try:
        roles = {name: _role(store.uploads, name) for name in names}
    except InputError:
        return False
    saved = [name for name in names if roles[name] is Role.EVALUATION]
    if not saved and (
        store.page is not Page.EVALUATE or set(roles.values()) - {Role.NETWORK, Role.EXAMPLES, Role.OTHER}
    ):
        return False
    try:
        refuse_in_classroom("evaluate your own files")
        if saved and len(names) > 1:
            raise InputError(f"{saved[0]} is a whole evaluation, with its networks and inputs: open it alone")
        if saved:
            store.evaluate.show(load_evaluation(store.uploads.path(saved[0])))
        else:
            store.evaluate.setup = _with_files(store.evaluate.setup, store.uploads, roles, remarks)
    except InputError as error:
        store.complain(str(error))
    else:
        store.debug.notice = None
        store.turn_to(Page.EVALUATE)
    return True


def _role(uploads: Uploads, name: str) -> Role:
    """No other page has a use for an archive."""
    return Role.EXAMPLES if name.lower().endswith((".npz", ".zip")) else uploads.role(name)


def _with_files(setup: Setup, uploads: Uploads, roles: dict[str, Role], remarks: list[str]) -> Setup:
    models, tables, others = (
        [n for n in roles if roles[n] is it] for it in (Role.NETWORK, Role.EXAMPLES, Role.OTHER)
    )
    if strangers := [name for name in others if not any(uploads.is_side_file(name, it) for it in models)]:
        raise InputError(f"{listed(strangers)}: this is not a network, its side file, inputs or labels")
    if any(name.lower().endswith(IMAGE_SUFFIXES) for name in tables):
        raise InputError("put the images in a folder for each class, and drop a .zip of those folders")
    dropped = {}
    for name in models:
        dropped[next(it for it in numbered(stem(name)) if it not in dropped)] = load_network(
            uploads.path(name)
        )
    # Networks that came with an evaluation stay only as long as its inputs do.
    anew = dropped and tables and isinstance(setup.inputs, DataSet)
    networks = {**({} if anew else setup.networks), **dropped}
    if dropped:
        try:
            check_alike(networks)
        except InputError as error:
            check_alike(networks := dropped)
            remarks.append(f"The earlier networks are left out, as {error}.")
    return _with_inputs(replace(setup, networks=networks), [uploads.path(name) for name in tables])


def _with_inputs(setup: Setup, files: list[Path]) -> Setup:
    labels = [file for file in files if file.suffix.lower() not in (".npz", ".zip") and holds_labels(file)]
    inputs = [file for file in files if file not in labels]
    if len(labels) == 2 and not inputs:  # A table of two columns reads as either.
        labels, inputs = ([file] for file in sorted(labels, key=lambda file: file.stat().st_size))
    if len(inputs) > 1 or len(labels) > 1:
        names = listed(file.name for file in files)
        raise InputError(f"expected one file of inputs and at most one of labels, but found {names}")
    if inputs:
        waiting = setup.labels if not isinstance(setup.inputs, Path) else None
        return replace(setup, inputs=inputs[0], labels=labels[0] if labels else waiting)
    if labels:
        return replace(
            setup, inputs=setup.inputs if isinstance(setup.inputs, Path) else None, labels=labels[0]
        )
    return setup
