"""The branches of the dependency graph: where the path of the selected sub-problem divides."""

import math
from dataclasses import dataclass

from .models.focus import Focus


@dataclass(frozen=True)
class Lane:
    """A branch that leaves the selected sub-problem's path at `layer`."""

    layer: int
    label: str
    bound: float | None
    node: int | None
    """None for a preview."""
    sibling: bool
    """Whether it is the other side of a split that led here, and not a branch of this sub-problem."""

    @property
    def closed(self) -> bool:
        return self.bound is not None and self.bound > 0

    @property
    def empty(self) -> bool:
        return self.bound == math.inf


def _made(scene: Focus, layer: int, label: str, node: int, sibling: bool) -> Lane:
    return Lane(layer, label, scene.shown_bound(node, scene.snapshot.subtree_bounds[node]), node, sibling)


def branches(scene: Focus) -> list[Lane]:
    """The sub-problem's own branches under the fix in focus: real if it was made, and otherwise a preview."""
    fix, snapshot = scene.fix, scene.snapshot
    if fix is None:
        return []
    layer, made = min((neuron.layer for neuron in fix.neurons), default=0), snapshot.decision_at(scene.node)
    labels = [scene.names.branch(fix, branch) for branch in range(fix.branches)]
    if made and made.fix == fix:
        return [
            _made(scene, layer, label, child, False)
            for label, child in zip(labels, made.children, strict=True)
        ]
    outcomes = scene.previews.get(fix)
    return [
        Lane(layer, label, min(outcomes[branch].bounds) if outcomes else None, None, False)
        for branch, label in enumerate(labels)
    ]


def lanes(scene: Focus, room: int) -> tuple[list[Lane], int]:
    """As many lanes as there is room for, nearest first, and the number left out.

    Its own branches come first, then the other sides of the latest splits. A lane that leaves later lies
    nearer, so that no two cross.
    """
    shown, snapshot = branches(scene)[::-1], scene.snapshot
    total = len(shown)
    for decision, taken in reversed(snapshot.trace.path(scene.node)):
        total += decision.fix.branches - 1
        for branch, child in enumerate(decision.children):
            if branch != taken and len(shown) < room:
                layer = min(n.layer for n in decision.fix.neurons)
                label = scene.names.branch(decision.fix, branch)
                shown.append(_made(scene, layer, label, child, True))
    shown = shown[:room]
    return sorted(shown, key=lambda lane: -lane.layer), total - len(shown)
