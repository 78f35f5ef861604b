"""The inputs themselves, each marked with its outcome. A click opens one in Debug."""

from collections.abc import Sequence

import htpy as h
import numpy as np
from numpy.typing import NDArray

from ...engine.domains.forms import Array
from ...engine.evaluation.record import Evaluation, Outcome
from ..images import data_url
from ..markup import on_click, own_name
from .tables import WORDS, tally

PAGE_INPUTS = 96
_SIDE, _BARS = 64, 16
_SIGNS = {Outcome.VERIFIED: "✓", Outcome.UNKNOWN: "?", Outcome.FALSIFIED: "✕", Outcome.MISCLASSIFIED: "≠"}


def filters(outcomes: NDArray[np.str_], chosen: Outcome | None) -> h.Element:
    def tab(outcome: Outcome | None, words: h.Node) -> h.Element:
        return h.button(on_click("choose_outcome", outcome), aria_pressed=str(outcome is chosen).lower())[
            words
        ]

    return h.span(".tabs")[
        tab(None, f"all {len(outcomes):,}"),
        [
            tab(outcome, [h.b(class_=str(outcome))[_SIGNS[outcome]], f" {WORDS[outcome]} {count:,}"])
            for outcome, count in zip(Outcome, tally(outcomes), strict=True)
        ],
    ]


def gallery(evaluation: Evaluation, network: int, outcomes: NDArray[np.str_], shown: Sequence[int]) -> h.Node:
    data, found = evaluation.data, evaluation.of(network)
    positions = data.preparation.positions(found.network)
    tiles = []
    for index in shown:
        outcome, label = Outcome(outcomes[index]), data.class_name(data.labels[index])
        hint = f"Input {index}" + (f" ({data.files[index]})" if data.files else "")
        hint += f", class {label}: {WORDS[outcome]}"
        if outcome is Outcome.MISCLASSIFIED:
            hint += f" as {data.class_name(found.predicted[index])}"
        picture = _bars(evaluation, index) if positions is None else _image(evaluation, index, positions)
        tiles.append(
            h.button(
                on_click("debug_input", index), class_=["input", str(outcome)], title=hint, aria_label=hint
            )[picture, h.span[h.b(class_=str(outcome))[_SIGNS[outcome]], own_name(label)]]
        )
    return tiles


def _image(evaluation: Evaluation, index: int, positions: np.ndarray) -> h.Node:
    stride, values = -(-max(positions.shape[1:]) // _SIDE), evaluation.data.values[index]
    black, white = evaluation.data.preparation.pixel_range or (values.min(), values.max())
    shades = (values[positions[:, ::stride, ::stride]] - black) / (white - black or 1)
    return h.img(src=data_url(np.moveaxis(shades, 0, -1).clip(0, 1)), alt="")


def _bars(evaluation: Evaluation, index: int) -> h.Element:
    """The first few features, each between the least and the greatest in the data set."""
    values: Array = evaluation.data.values[:, :_BARS]
    least, spread = values.min(axis=0), np.ptp(values, axis=0)
    heights = (values[index] - least) / np.where(spread > 0, spread, 1)
    return h.span(".features")[[h.i(style=f"height:{8 + 92 * each:.0f}%") for each in heights]]
