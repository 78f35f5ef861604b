"""Whether tightening, dividing or attacking looks promising, with the gains that were measured."""

import htpy as h

from ...engine.search.advice import Advice, Way
from ..markup import on_click, waiting
from .models.fix_choice import FixChoice


def advice(scene: FixChoice) -> h.Node:
    if not scene.advising:
        return None
    if (found := scene.advice) is None:
        return waiting("Measuring what would help…")
    dividing = "splitting" if found.division is None or found.division.kind == "split" else "bisecting"
    names = {Way.TIGHTEN: "Tightening", Way.DIVIDE: dividing.capitalize(), Way.ATTACK: "Attacking"}
    verdict = f"{names[found.best]} looks most promising. " if found.best else "No single fix gains much. "
    if min(found.tightening or 0, found.dividing or 0) >= 1:
        verdict = f"Tightening and {dividing} both prove it. "
    return h.p(".remark.advice")[h.b[verdict], _gains(scene, found), _action(scene, found)]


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


def _gains(scene: FixChoice, found: Advice) -> str:
    ways = [("the last tightening" if found.in_hindsight else "tightening", found.tightening)]
    if fix := found.division:
        verb = "splitting" if fix.kind == "split" else "bisecting"
        ways.append((f"{verb} {scene.names.neuron(fix.neurons[0])}", found.dividing))
    raised = "; ".join(f"{way} {_share(gain)}" for way, gain in ways if gain is not None)
    words = f"Share of the bound's gap to 0 that each closes: {raised}. " if raised else ""
    if found.attacking is not None:
        words += f"Share of the smallest margin seen that further attacks remove: {_share(found.attacking)}. "
    return words


def _action(scene: FixChoice, found: Advice) -> h.Node:
    """Tighten has a button of its own."""
    if found.best is Way.ATTACK:
        return h.button(".link", on_click("attack"), title="Each attack has twice the starts of the last")[
            "Attack harder"
        ]
    if found.best is Way.DIVIDE and found.division and found.division != scene.fix:
        return h.button(".link", on_click("select_neuron", *found.division.neurons[0]))["Preview it"]
    if max(found.tightening or 0, found.dividing or 0) < 1:
        return [h.button(".link", on_click("finish"))["Finish"], " keeps choosing for you."]
    return None
