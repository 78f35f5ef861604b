"""One tile: what the sensor sees in it, its box, and the true range against the network's."""

from dataclasses import dataclass

import htpy as h
import numpy as np

from ...engine.domains.forms import Array
from ...engine.tiler.description import Description
from ...engine.tiler.tiles import Status, Tiles
from ..images import data_url, figure
from ..markup import note, own_name
from ..numbers import number, precise, rounded_up, span

_MOST_CLASSES = 6


@dataclass(frozen=True, eq=False)
class Appearance:
    """Flat observations: the one at the tile's witness, and the ends of its box if it has one."""

    observed: Array
    box: tuple[Array, Array] | None


def observation_pixels(shape: tuple[int, ...], values: Array, ends: tuple[float, float] = (0, 1)) -> Array:
    """[height, width, channels]. What is no image is shown as a strip, and `ends` widen [0, 1]."""
    least, most = min(ends[0], 0), max(ends[1], 1)
    image = np.atleast_2d(((values - least) / (most - least)).reshape(shape).squeeze()).clip(0, 1)
    if image.ndim == 3 and 3 in (image.shape[0], image.shape[2]):
        return np.moveaxis(image, 0, -1) if image.shape[0] == 3 else image
    return image.reshape(-1, image.shape[-1], 1)


def tile_place(scene: Description, lows: Array, highs: Array) -> str:
    parts = (
        v.describe(low) if v.discrete else f"{v.name} {span(low, high)} {v.unit}".rstrip()
        for v, low, high in zip(scene.variables, lows.tolist(), highs.tolist(), strict=True)
    )
    return ", ".join(parts)


def state_text(scene: Description, state: Array) -> str:
    return ", ".join(
        v.describe(value) if v.discrete else f"{v.name} = {precise(value, (v.high - v.low) / 100)}"
        for v, value in zip(scene.variables, state.tolist(), strict=True)
    )


def tile_card(scene: Description, tile: Tiles, output: int, appearance: Appearance | None) -> h.Node:
    """`tile` is one row of `Tiles`."""
    return [
        h.p[own_name(tile_place(scene, tile.low, tile.high))],
        _images(scene, appearance)
        if appearance
        else note(
            "Its images need the scene's code, which a file never brings: open it with --scene module:Name."
        ),
        _classes(scene, tile) if scene.classes else [_output(scene, tile, k) for k in _listed(scene, output)],
    ]


def _listed(scene: Description, output: int) -> range:
    return range(len(scene.outputs)) if len(scene.outputs) <= 2 else range(output, output + 1)


def _images(scene: Description, appearance: Appearance) -> h.Node:
    shown = {"observed": appearance.observed} | dict(
        zip(("lower ends", "upper ends"), appearance.box or (), strict=False)
    )
    return observations(scene, shown)


def observations(scene: Description, shown: dict[str, Array]) -> h.Element:
    """Side by side on one scale of shades, each under its caption."""
    ends = min(values.min() for values in shown.values()), max(values.max() for values in shown.values())
    return h.div(".images")[
        [
            figure(data_url(observation_pixels(scene.shape, values, ends)), caption)
            for caption, values in shown.items()
        ]
    ]


def _ranges(rows: list[tuple[str, float, float, str]]) -> h.Node:
    rows = [row for row in rows if np.isfinite(row[1:3]).all()]
    if not rows:
        return None
    least, most = min(row[1] for row in rows), max(row[2] for row in rows)
    extent = most - least or 1.0
    return h.ul(".waterfall.outputs")[
        [
            h.li[
                h.span(".label")[name],
                h.span(".value")[span(low, high)],
                h.span(".track.plain")[
                    h.i(
                        class_=style,
                        style=f"left:{(low - least) / extent:.1%};width:{(high - low) / extent:.1%}",
                    )
                ],
            ]
            for name, low, high, style in rows
        ]
    ]


def _output(scene: Description, tile: Tiles, k: int) -> h.Node:
    quantity, seen = scene.outputs[k], number(tile.sampled[k])
    facts = (
        f"error ≤ {rounded_up(tile.bound[k])}, seen {seen}"
        if scene.certified
        else f"error seen {seen}, not certified"
    )
    truth, answer = (tile.truth_low[k], tile.truth_high[k]), (tile.output_low[k], tile.output_high[k])
    return h.div[
        h.p[
            h.b[own_name(quantity.name)],
            f": {facts} ",
            h.span(".muted")[quantity.unit if scene.certified else None],
        ],
        _ranges([("true", *truth, "real"), ("output", *answer, "inputs")]),
    ]


def _classes(scene: Description, tile: Tiles) -> h.Node:
    status, lead = Status(int(tile.status)), number(tile.bound[0])
    known = tile.truth_low[0] == tile.truth_high[0] and 0 <= tile.truth_low[0] < len(scene.classes)
    true = int(tile.truth_low[0]) if known else None
    phrases: dict[Status, list[h.Node]] = {
        Status.VERIFIED: [
            h.b(".good")["✓ Verified. "],
            f"The true class wins by {number(-tile.bound[0])} or more."
            if tile.bound[0] < -np.finfo(np.float64).tiny
            else "The true class wins.",
        ],
        Status.FAILED: [
            h.b(".bad")["✕ Failed. "],
            f"A wrong class wins at {state_text(scene, tile.witness[0])}.",
        ],
        Status.UNDECIDED: [
            h.b["○ Undecided. "],
            f"No sampled state fails, but the bound {lead} is not below 0.",
        ],
    }
    words = phrases.get(status, [h.b["Not certified. "], "No sampled state gets a wrong class."])
    shown = sorted(np.argsort(-np.nan_to_num(tile.output_high))[:_MOST_CLASSES].tolist())
    rows = [
        (
            scene.classes[k] + " (true)" * (k == true),
            tile.output_low[k],
            tile.output_high[k],
            "proved" if k == true else "inputs",
        )
        for k in shown
    ]
    return [h.p[words], _ranges(rows)]
