"""A map of one layer: which neurons are undecided, and how much of the margin each costs."""

import math

import htpy as h
import numpy as np

from ...engine.domains.bounds import blame
from ...engine.ops import Product, Rectifier
from ..images import data_url
from ..markup import key, note, on_click
from ..names import Names
from ..numbers import count
from .models.focus import Focus

_ASPECT = 1.35
_INACTIVE, _ACTIVE = (0.53, 0.57, 0.65, 0.13), (0.53, 0.57, 0.65, 0.5)
_UNDECIDED, _SPLIT = (0.91, 0.55, 0.05), (0.2, 0.45, 0.9, 1.0)


def arrange(names: Names, layer: int, size: int) -> tuple[np.ndarray, list[tuple[int, int, str]]]:
    """The position in each cell of the map, or -1, and the (row, column, text) of each channel's name."""
    channels = names.channels(layer)
    if channels is None:
        columns = min(math.ceil(math.sqrt(size * _ASPECT)), size)
        cells = np.arange(-(-size // columns) * columns).reshape(-1, columns)
        return np.where(cells < size, cells, -1), []
    number, height, width = channels.shape
    across = min(number, max(round(math.sqrt(number * _ASPECT * (height + 2) / (width + 1))), 1))
    gap, above = max(across * width // 60, 1), max(math.ceil(across * width / 22), 1)
    cells = np.full((-(-number // across) * (height + above), across * (width + gap) - gap), -1)
    labels = []
    for index, channel in enumerate(channels):
        row, column = index // across * (height + above) + above, index % across * (width + gap)
        cells[row : row + height, column : column + width] = channel
        labels.append((row, column, f"c{index}"))
    every = math.ceil(across / 12)  # Narrow channels have no room for a name each.
    return cells, [label for index, label in enumerate(labels) if index % across % every == 0]


def neuron_map(scene: Focus, layer: int) -> h.Node:
    """`layer` is one that an activation reads."""
    if scene.state is None or scene.bound is None:
        return None
    relaxation, size = scene.state.relaxations[layer], scene.network.size(layer)
    shares, unstable = (
        np.nan_to_num(blame(scene.state, scene.bound, layer)),
        scene.state.unstable(layer).numpy(),
    )
    function = scene.network.activations[layer]
    phased = isinstance(function, Rectifier)
    colours = np.zeros((size + 1, 4))
    colours[:size] = np.where((relaxation.upper > 0).numpy()[:, None] | (not phased), _ACTIVE, _INACTIVE)
    colours[unstable, :3] = _UNDECIDED
    colours[unstable, 3] = 0.4 + 0.6 * np.sqrt(shares[unstable] / (shares.max() or 1))
    colours[[phase.neuron.position for phase in relaxation.splits]] = _SPLIT

    cells, labels = arrange(scene.names, layer, size)
    rows, columns = cells.shape
    pixels = colours[cells]
    if columns <= 48:  # Large cells get a gap between them.
        zoom = min(24, 384 // columns)
        pixels = pixels.repeat(zoom, axis=0).repeat(zoom, axis=1)
        pixels[zoom - 1 :: zoom], pixels[:, zoom - 1 :: zoom] = 0, 0
    marked = (
        np.argwhere(cells == scene.neuron.position).tolist()
        if scene.neuron and scene.neuron.layer == layer
        else []
    )
    if size <= 120 and not labels:
        numbers = [(row, column, str(cells[row, column])) for row, column in np.argwhere(cells >= 0).tolist()]
        texts = [
            h.text(".number", x=str(column + 0.48), y=str(row + 0.5))[text] for row, column, text in numbers
        ]
    else:
        style = f"font-size:{columns / 29:.2f}px"
        texts = [
            h.text(x=column, y=f"{row - columns / 150:.2f}", style=style)[text]
            for row, column, text in labels
        ]

    order = f" The first {function.left:,} are left factors." if isinstance(function, Product) else ""
    return [
        note(f"{len(unstable):,} of {count(size, 'neuron')} undecided.{order} Click one to select it."),
        h.svg(
            ".map",
            viewBox=f"0 0 {columns} {rows}",
            style=f"max-width:{columns * 72}px",
            role="img",
            aria_label="Map of the layer's neurons",
        )[
            h.image(
                on_click("select_cell", layer),
                href=data_url(pixels),
                width=columns,
                height=rows,
                data_point=True,
            ),
            texts,
            [h.rect(".marked", x=column, y=row, width=1, height=1) for row, column in marked],
        ],
        h.div(".legend")[
            key(_UNDECIDED, "undecided (stronger: more blame)"),
            [key(_ACTIVE, "on"), key(_INACTIVE, "off")] if phased else key(_ACTIVE, "exact"),
            key(_SPLIT, "split") if relaxation.splits else None,
        ],
    ]
