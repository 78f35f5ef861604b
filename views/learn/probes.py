"""The hunt for the critical abstraction: one button for each, which says what a search finds there."""

from collections.abc import Collection

import htpy as h

from ...engine.diagnosis.critical import Diagnosis, Safety
from ..markup import on_click
from ..names import SAFETY_MARKS, abstraction


def probes(depth: int, diagnosis: Diagnosis | None, probed: Collection[int]) -> h.Element:
    def button(layer: int) -> h.Element:
        safety = diagnosis.safety(layer) if diagnosis and layer in probed else None
        sign, style = SAFETY_MARKS[safety] if safety else ("?", None)
        name = abstraction(layer)
        return h.button(
            on_click("move_in_lesson", "probe", layer),
            class_=style,
            disabled=diagnosis is None,
            aria_label=f"{name} is {safety.value}" if safety else f"Probe {name}",
        )[name, h.b[sign]]

    meanings = [f"{SAFETY_MARKS[safety][0]} {safety.value}" for safety in Safety]
    return h.div[
        h.div(".probe-row")[[button(layer) for layer in range(depth + 1)]],
        h.div(".legend")[[h.span[meaning] for meaning in meanings]],
    ]
