"""Dropped files that are meant for Tiler."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ....engine.errors import InputError
from ....engine.formats.files import read_bytes
from ....engine.formats.load import load_network
from ....engine.forms.centres import read_examples
from ....engine.tiler.scene import single
from ....engine.tiler.storage import load_tiling
from ....engine.tiler.tiling import Tiling
from ....views.numbers import listed
from ...quotas.turns import reading
from ...session.pages import Page
from ...session.uploads import Role
from ...session.vetting import vetted
from .store import TilerStore


def take_for_tiler(store: TilerStore, roles: dict[str, Role], remarks: list[str]) -> bool:
    """Use dropped files if they are meant for Tiler: results, or on its page a network or an input alone."""
    named = {role: name for name, role in reversed(roles.items())}

    def only(name: str, *sides: str) -> Path:
        if others := [other for other in roles if other not in (name, *sides)]:
            used = f"{listed([name, *sides])} were" if sides else f"{name} was"
            remarks.append(
                f"Tiler takes one file at a time, or two maps: only {used} used, and not {listed(others)}."
            )
        return store.uploads.path(name)

    def loaded(name: str) -> Tiling:
        return vetted(lambda: load_tiling(store.uploads.path(name)))

    if results := [name for name, role in roles.items() if role is Role.TILING][:2]:
        only(*results)
        beside = (results[0], lambda: loaded(results[0])) if len(results) > 1 else None
        store.turn_to(Page.TILER)
        store.tiler().show(results[-1], lambda: store.tiler().with_scene(loaded(results[-1])), beside=beside)
        return True
    state = store.tiler().state if store.page is Page.TILER else None
    if (
        state is None
        or state.scene is None
        or set(named) - {Role.OTHER} not in ({Role.NETWORK}, {Role.EXAMPLES})
    ):
        return False
    if name := named.get(Role.NETWORK):
        others = (other for other, role in roles.items() if role is Role.OTHER)
        file = only(name, *(other for other in others if store.uploads.is_side_file(other, name)))
        label = f"{state.scene.name} · {name}"
        store.tiler().begin(label, state.scene, name, lambda: vetted(lambda: load_network(file)))
        return True
    file = only(name := named[Role.EXAMPLES])
    try:
        with reading():
            examples = read_examples(read_bytes(file), name, state.tiling.network)
    except InputError as error:
        store.debug.tell(f"{name}: {error}", error=True)
        return True
    inputs = single(examples.values[0] / (255 if examples.photo or examples.values.dtype == np.uint8 else 1))
    store.tiler().update(lambda now: replace(now, probe=replace(now.probe, upload=inputs, upload_name=name)))
    if len(examples.values) > 1:
        remarks.append(f"{name} holds {len(examples.values):,} inputs, of which the first is checked.")
    if examples.remarks:
        remarks.append(f"{name}: {' '.join(examples.remarks)}")
    return True
