"""The attacks and the diagnosis of a scene. Whatever real inputs their searches meet go into the trace."""

from contextlib import suppress

import torch

from ...engine.diagnosis.critical import Diagnosis, diagnose
from ...engine.domains.pgd import is_large
from ...engine.domains.subproblem import Side, SubProblem
from ...engine.proofs.bound_cache import BoundCache
from ...engine.search.attacks import attack
from ...engine.search.settling import settle
from ...engine.store import Missing
from ...views.debug.models.node import HiddenHints
from ...views.debug.scene import Scene
from .jobs import Fetcher, Urgency, tiny
from .state import Selection

_BOXES_ATTACKED = 30
_SPLITS_UNASKED = 16
SPLITS_ON_REQUEST = 2000


def settled(cache: BoundCache, sub: SubProblem, condition: int, splits: int) -> Diagnosis:
    return cache.store.remember(
        ("settled", sub, condition, splits), lambda: settle(cache, sub, condition, splits)
    )


def add_diagnosis(scene: Scene, selection: Selection, fetch: Fetcher) -> None:
    trace, sub, searching = scene.snapshot.trace, scene.sub, scene.hidden < HiddenHints.DIAGNOSIS
    if searching and (
        attack_result := fetch(("attack",), Urgency.DIAGNOSIS, "Attacking", lambda a: attack(a, sub))
    ):
        scene.attack_result = attack_result
        trace.observe(scene.node, float(attack_result.margins.min()), attack_result.counterexample)
        if scene.counterexample and selection.condition is None:
            scene.condition = scene.counterexample.condition
    elif not searching:  # Every sub-problem has had this look as it was made.
        scene.attack_result = fetch(
            ("minimisers",), Urgency.PICTURE, "Bounding", lambda a: a.try_minimisers(sub)
        )
    condition = scene.condition
    if (found := scene.counterexample) and found.condition == condition:
        values = scene.network.run([torch.from_numpy(found.inputs)[None]])
        layers = tuple(values[tensor][0] for tensor in scene.network.tensors)
        if all(_meets(layers[side.neuron.layer], side) for side in sub.splits):
            scene.refuting = layers
    elif searching and (not scene.proved or scene.bounds[condition].value > 0):
        key = "diagnosis", condition
        scene.diagnosis = fetch(key, Urgency.DIAGNOSIS, "Diagnosing", lambda a: diagnose(a, sub, condition))
        if scene.node >= trace.roots and is_large(scene.network):
            fetch.postpone(("attack",))  # The diagnosis is what a person waits for, and probes a_0 too.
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
    def attack_box(root: SubProblem) -> None:
        if attack_result := fetch(
            ("box", root.region), Urgency.EXTRA, "Attacking", lambda a: attack(a, root)
        ):
            scene.seen_elsewhere[root.region] = attack_result.margins
            scene.snapshot.trace.observe(
                root.region, float(attack_result.margins.min()), attack_result.counterexample
            )

    for region in range(min(scene.snapshot.trace.examined, _BOXES_ATTACKED)):
        if region != scene.sub.region and scene.hidden < HiddenHints.DIAGNOSIS:
            attack_box(SubProblem(region))


def _meets(layer: torch.Tensor, side: Side) -> bool:
    """A counterexample often lies on a split's very edge, and its cast to float32 moves it a little."""
    return (float(layer[side.neuron.position]) - side.at) * side.sign >= -1e-6 * (
        1 + float(layer.abs().max())
    )
