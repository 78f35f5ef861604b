"""Dropped files that are meant for Tiler."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ...engine.errors import InputError
from ...engine.formats.files import read_bytes
from ...engine.formats.load import load_network
from ...engine.forms.centres import read_examples
from ...engine.tiler.scene import single
from ...engine.tiler.storage import load_tiling
from ...views.numbers import listed
from ..intake.uploads import Role
from ..intake.vetting import vetted
from ..page.pages import Page
from ..quotas.turns import reading
from ..tab import Tab


def take_for_tiler(tab: Tab, roles: dict[str, Role], remarks: list[str]) -> bool:
    """Use dropped files if they are meant for Tiler: a result, or on its page a network or an input alone."""
    named = {role: name for name, role in reversed(roles.items())}

    def only(name: str, *sides: str) -> Path:
        if others := [other for other in roles if other not in (name, *sides)]:
            remarks.append(
                f"Tiler takes one file at a time, so only {name} was used, and not {listed(others)}."
            )
        return tab.uploads.path(name)

    if Role.TILING in named:
        file = only(named[Role.TILING])
        tab.turn_to(Page.TILER)
        tab.tiler().show(file.name, lambda: tab.tiler().with_scene(vetted(lambda: load_tiling(file))))
        return True
    state = tab.tiler().state if tab.page is Page.TILER else None
    if (
        state is None
        or state.scene is None
        or set(named) - {Role.OTHER} not in ({Role.NETWORK}, {Role.EXAMPLES})
    ):
        return False
    if name := named.get(Role.NETWORK):
        others = (other for other, role in roles.items() if role is Role.OTHER)
        file = only(name, *(other for other in others if tab.uploads.is_side_file(other, name)))
        label = f"{state.scene.name} · {name}"
        tab.tiler().begin(label, state.scene, name, lambda: vetted(lambda: load_network(file)))
        return True
    file = only(name := named[Role.EXAMPLES])
    try:
        with reading():
            examples = read_examples(read_bytes(file), name, state.tiling.network)
    except InputError as error:
        tab.bench.tell(f"{name}: {error}", error=True)
        return True
    inputs = single(examples.values[0] / (255 if examples.photo or examples.values.dtype == np.uint8 else 1))
    tab.tiler().update(lambda now: replace(now, probe=replace(now.probe, upload=inputs, upload_name=name)))
    if len(examples.values) > 1:
        remarks.append(f"{name} holds {len(examples.values):,} inputs, of which the first is checked.")
    if examples.remarks:
        remarks.append(f"{name}: {' '.join(examples.remarks)}")
    return True
