"""Whether tightening, dividing or attacking looks promising, with the gains that were measured."""

import htpy as h

from ..engine.debugging.advice import Advice, Way
from ..engine.debugging.fixes import Split
from .markup import on_click, waiting
from .scene import Scene


def advice(scene: Scene) -> h.Node:
    if not scene.advising:
        return None
    if (found := scene.advice) is None:
        return waiting("Measuring what would help…")
    dividing = "splitting" if found.division is None or isinstance(found.division, Split) else "bisecting"
    names = {Way.TIGHTEN: "Tightening", Way.DIVIDE: dividing.capitalize(), Way.ATTACK: "Attacking"}
    verdict = f"{names[found.best]} looks most promising. " if found.best else "No single fix gains much. "
    if min(found.tightening or 0, found.dividing or 0) >= 1:
        verdict = f"Tightening and {dividing} both prove it. "
    return h.p(".remark.advice")[h.b[verdict], _gains(scene, found), _attack(found), _action(scene, found)]


def _share(gain: float) -> str:
    return (
        "all"
        if gain >= 1
        else "none"
        if gain <= 0
        else f"{min(gain, 0.99):.0%}"
        if gain >= 0.01
        else "under 1%"
    )


def _gains(scene: Scene, found: Advice) -> str | None:
    ways = [("tightening", found.tightening)]
    if fix := found.division:
        verb = "splitting" if isinstance(fix, Split) else "bisecting"
        ways.append((f"{verb} {scene.names.neuron(fix.neurons[0])}", found.dividing))
    measured = [(way, _share(gain)) for way, gain in ways if gain is not None]
    if not measured:
        return None
    (way, share), *others = measured
    return (
        f"Of the gap to 0, {way} closes {share}{''.join(f', and {way} {share}' for way, share in others)}. "
    )


def _attack(found: Advice) -> str | None:
    if found.attacking is None:
        return None
    return f"The attack takes away {_share(found.attacking)} of the margin at the centre. "


def _action(scene: Scene, found: Advice) -> h.Node:
    """Tighten has a button of its own."""
    if found.best is Way.ATTACK:
        return h.button(".link", on_click("attack"), title="Each attack has twice the starts of the last")[
            "Attack harder"
        ]
    if found.best is Way.DIVIDE and found.division and found.division != scene.fix:
        return h.button(".link", on_click("select_neuron", *found.division.neurons[0]))["Preview it"]
    return None
