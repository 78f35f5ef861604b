"""The blocks of the dependency graph: one node while folded, and a bracket under its steps while open."""

from collections import Counter
from collections.abc import Sequence

import htpy as h

from ...engine.graph.blocks import Block
from ..markup import as_button
from ..names import SAFETY_MARKS, abstraction
from ..numbers import count
from .geometry import Geometry, text_at
from .models.focus import Focus
from .models.pictures import Pictures


def columns(depth: int, folded: Sequence[Block]) -> list[range]:
    """The layers in each column of the graph."""
    hidden = {layer: block.inside for block in folded for layer in block.inside}
    return list(dict.fromkeys(hidden.get(layer, range(layer, layer + 1)) for layer in range(depth + 1)))


def representative(scene: Pictures, layers: range) -> int:
    """The layer whose picture a column shows: the selected, the critical, or the last of two neurons up."""
    wide = (layer for layer in reversed(layers) if scene.network.size(layer) > 1)
    marked = next((layer for layer in (scene.layer, scene.critical) if layer in layers), None)
    return marked or next(wide, layers[-1])


def folded_width(scene: Focus, layout: Geometry, block: Block) -> float:
    return min(max(6.8 * len(scene.names.block(block)) + 24, 72), 2 * (layout.column - layout.radius) + 24)


def block_node(scene: Pictures, layout: Geometry, block: Block, splits: Counter[int]) -> h.Element:
    opened, steps, name = block in scene.opened, block.steps, scene.names.block(block)
    cause = scene.diagnosis is not None and scene.diagnosis.root_cause in steps
    about = (
        f"{name}: {count(len(steps), 'step')} from {abstraction(steps.start)} to {abstraction(steps.stop)}"
    )
    states = {"cause": cause, "selected": scene.layer in block.inside}
    return h.g(
        as_button("toggle_block", steps.start),
        class_=["block", "open"] if opened else ["block", "transformer", states],
        data_stop=steps.stop,
        aria_label=name,
        aria_expanded=str(opened).lower(),
    )[
        h.title[f"{about}. Click to {'fold' if opened else 'open'} it (Shift+E)."],
        _bracket(layout, block, name) if opened else _folded(scene, layout, block, splits, cause),
    ]


def _bracket(layout: Geometry, block: Block, name: str) -> h.Node:
    start, end = layout.x(block.steps.start + 0.25), layout.x(block.steps.stop - 0.25)
    y = layout.pictures_top - 11
    return [
        h.rect(x=f"{start:.1f}", y=f"{y - 8:.1f}", width=f"{end - start:.1f}", height=16, rx=4),
        text_at(start + 5, y, "start name", f"▾ {name}"),
    ]


def _folded(scene: Pictures, layout: Geometry, block: Block, splits: Counter[int], cause: bool) -> h.Node:
    """It bears the marks of all that lies inside."""
    x, y, label = layout.x(block.inside.start), layout.path, f"▸ {scene.names.block(block)}"
    width = folded_width(scene, layout, block)
    safeties = list(dict.fromkeys(filter(None, map(scene.safety, block.inside))))
    words = [SAFETY_MARKS[each] for each in safeties]
    if scene.critical in block.inside:
        words.append(("critical", "critical"))
    elif layout.wordy and len(safeties) == 1:
        words.append((safeties[0].value, words[0][1]))
    widths, below = (
        [5.8 * len(word) + 8 for word, _ in words],
        y + layout.radius + (14 if layout.roomy else 11),
    )
    marks = [
        text_at(x - sum(widths) / 2 + sum(widths[:k]) + widths[k] / 2, below, f"mark {style}", word)
        for k, (word, style) in enumerate(words)
    ]
    divided = sum(splits[layer] for layer in block.inside)
    return [
        h.rect(x=f"{x - width / 2:.1f}", y=f"{y - 11:.1f}", width=f"{width:.1f}", height=22, rx=4),
        text_at(x, y, "name", label),
        marks,
        text_at(x + 5, y - (22 if layout.roomy else 32), "tag start", "root cause") if cause else None,
        text_at(x - 5, y - 20, "end muted", count(divided, "split")) if divided else None,
    ]
