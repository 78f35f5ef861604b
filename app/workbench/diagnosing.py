"""The attacks and the diagnosis of a scene. Whatever real inputs their searches meet go into the trace."""

from contextlib import suppress

import torch

from ...engine.debugging.analyst import Analyst
from ...engine.debugging.cache import Missing
from ...engine.debugging.diagnosis import Diagnosis
from ...engine.debugging.settling import settle
from ...engine.domain.subproblem import SubProblem
from ...views.scene import Scene, Veil
from .jobs import Fetcher, Urgency, tiny
from .view import Selection

_BOXES_ATTACKED = 30
_SPLITS_UNASKED = 16
SPLITS_ON_REQUEST = 2000


def settled(analyst: Analyst, sub: SubProblem, condition: int, splits: int) -> Diagnosis:
    return analyst.cache.remember(
        ("settled", sub, condition, splits), lambda: settle(analyst, sub, condition, splits)
    )


def add_diagnosis(scene: Scene, selection: Selection, fetch: Fetcher) -> None:
    trace, sub, searching = scene.stage.trace, scene.sub, scene.veil < Veil.DIAGNOSIS
    if searching and (
        sighting := fetch(("attack",), Urgency.DIAGNOSIS, "Attacking", lambda a: a.attack(sub))
    ):
        scene.sighting = sighting
        trace.observe(scene.node, float(sighting.margins.min()), sighting.counterexample)
        if scene.counterexample and selection.condition is None:
            scene.condition = scene.counterexample.condition
    elif not searching:  # Every sub-problem has had this look as it was made.
        scene.sighting = fetch(("glance",), Urgency.PICTURE, "Bounding", lambda a: a.glance(sub))
    condition = scene.condition
    if (found := scene.counterexample) and found.condition == condition:
        values = scene.network.run([torch.from_numpy(found.inputs)[None]])
        layers = tuple(values[tensor][0] for tensor in scene.network.tensors)
        if all(_meets(layers[n.layer], n.position, active) for n, active in sub.phases):
            scene.refuting = layers
    elif searching and (not scene.proved or scene.bounds[condition].value > 0):
        key = "diagnosis", condition
        scene.diagnosis = fetch(key, Urgency.DIAGNOSIS, "Diagnosing", lambda a: a.diagnosis(sub, condition))
        if scene.diagnosis and scene.diagnosis.doubtful:
            scene.diagnosis = _settled(scene, fetch) or scene.diagnosis
        if scene.diagnosis and scene.diagnosis.probes:
            trace.observe(scene.node, scene.diagnosis.seen, scene.diagnosis.counterexample)


def _settled(scene: Scene, fetch: Fetcher) -> Diagnosis | None:
    """The diagnosis as far as it was settled on request, or else unasked where that is instant."""
    sub, condition = scene.sub, scene.condition
    with suppress(Missing):
        return settled(fetch.recall, sub, condition, SPLITS_ON_REQUEST)
    if not tiny(scene.network):
        return None
    key = "settled", condition
    return fetch(key, Urgency.DIAGNOSIS, "Proving", lambda a: settled(a, sub, condition, _SPLITS_UNASKED))


def attack_other_boxes(scene: Scene, fetch: Fetcher) -> None:
    def attack(root: SubProblem) -> None:
        if sighting := fetch(("box", root.region), Urgency.EXTRA, "Attacking", lambda a: a.attack(root)):
            scene.seen_elsewhere[root.region] = sighting.margins
            scene.stage.trace.observe(root.region, float(sighting.margins.min()), sighting.counterexample)

    for region in range(min(scene.stage.trace.examined, _BOXES_ATTACKED)):
        if region != scene.sub.region and scene.veil < Veil.DIAGNOSIS:
            attack(SubProblem(region))


def _meets(layer: torch.Tensor, position: int, active: bool) -> bool:
    """A counterexample often lies on a split's very edge, and its cast to float32 moves it a little."""
    return float(layer[position]) * (1 if active else -1) >= -1e-6 * (1 + float(layer.abs().max()))
