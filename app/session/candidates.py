"""The fixes that a scene offers: their ranking, the one in focus, their previews, and advice."""

from dataclasses import replace
from itertools import islice

import numpy as np

from ...engine.challenges.moves import Move, on_offer
from ...engine.diagnosis.influence import influences
from ...engine.domains.abstractions import Abstractions
from ...engine.errors import InputError
from ...engine.graph.network import Neuron
from ...engine.proofs.fixes import Fix, Split, Tighten
from ...engine.proofs.steps import preview
from ...engine.search.advice import advise
from ...engine.search.options import AUTO
from ...engine.search.ranking import Candidate, Case, Obstacle, split_scores
from ...engine.search.scoring import own_score
from ...engine.search.strategies import rank
from ...views.debug.scene import Scene
from .jobs import Fetcher, Urgency, tiny
from .state import Selection

_LISTED, _LISTED_ELSEWHERE = 4, 2
_LISTED_PLAINLY = {Move.SPLIT: 16, Move.BISECT: 6}
_STUCK_AFTER = 12
"""Fixes."""


def add_candidates(scene: Scene, state: Abstractions, selection: Selection, fetch: Fetcher) -> None:
    if not (scene.decision or scene.fixable):
        return
    if not (scene.proved or scene.hidden):
        case, tactic = Case.of(scene.snapshot.trace, scene.node, scene.condition), scene.tactic
        if (made := scene.decision) and made.author == AUTO.author():
            case = replace(case, recorded=made.fix)
        scene.ranking = fetch((case, tactic), Urgency.DIAGNOSIS, "Ranking", lambda a: rank(a, case, tactic))
    picked = _fix_of(state, selection.neuron) if selection.neuron else None
    default = None if isinstance(chosen := scene.chosen, Obstacle) else chosen
    scene.fix = picked or default
    if scene.hidden and scene.fixable:
        _list_plainly(scene, state)
    if scene.ranking is None or scene.ranking.choice in (Obstacle.NOT_LOADED, Obstacle.FAILED):
        return
    listed = list(scene.ranking.candidates[: max(_LISTED, scene.tactic.k)])
    elsewhere = list(scene.ranking.elsewhere[: _LISTED_ELSEWHERE if listed else _LISTED])
    # A person's pick is listed too, even if the strategy would not have listed it.
    for extra in (*(default.neurons if default else ()), *(picked.neurons if picked else ())):
        if all(extra not in candidate.fix.neurons for candidate in listed + elsewhere):
            same_layer = scene.tactic.own or (listed and listed[0].fix.neurons[0].layer == extra.layer)
            (listed if same_layer else elsewhere).extend(_scored(scene, state, extra, fetch))
    scene.listed, scene.listed_elsewhere = tuple(listed), tuple(elsewhere)


def _list_plainly(scene: Scene, state: Abstractions) -> None:
    """The first few neurons and inputs, in the network's own order and with no scores."""
    fixes = [
        fix
        for move, most in _LISTED_PLAINLY.items()
        if scene.moves is None or move in scene.moves
        for fix in islice(on_offer(frozenset({move}), scene.sub, state), most)
    ]
    scene.listed = tuple(_unscored(state, fix) for fix in fixes)


def _unscored(state: Abstractions, fix: Fix) -> Candidate:
    layer, position = fix.neurons[0]
    ranges = state.relaxations[layer] if layer else state
    return Candidate(fix, float(ranges.lower[position]), float(ranges.upper[position]), np.nan)


def _scored(scene: Scene, state: Abstractions, neuron: Neuron, fetch: Fetcher) -> list[Candidate]:
    sub, condition, ranking, fix = scene.sub, scene.condition, scene.ranking, _fix_of(state, neuron)
    case, layer = Case(sub, condition), neuron.layer
    scores = fetch(
        ("influence", condition, layer),
        Urgency.DIAGNOSIS,
        "Ranking",
        lambda a: split_scores(a, case, layer)[1] if layer else influences(a, sub, condition)[0],
    )
    if fix is None or scores is None or ranking is None:
        return []
    plain = _unscored(state, fix)
    if scene.tactic.own:
        own = fetch((neuron,), Urgency.DIAGNOSIS, "Ranking", lambda a: own_score(a, case, ranking, neuron))
        return [] if own is None else [Candidate(fix, plain.lower, plain.upper, own)]
    if ranking.measure in ("random draw", "blame", "trial gain"):
        return [plain]
    by_width = fix.kind == "bisect" and scene.tactic.strategy == "gradient"
    score = float(scores[neuron.position]) * (plain.upper - plain.lower if by_width else 1)
    return [Candidate(fix, plain.lower, plain.upper, score)]


def _fix_of(state: Abstractions, neuron: Neuron) -> Fix | None:
    """The split of a relaxed neuron or the bisection of an input, if there is one."""
    layer, position = neuron
    fix = Split.at_best(state, layer, [position])[0] if layer else Split.bisecting(state, position)
    try:
        fix.check(state)
    except InputError:
        return None
    return fix


def add_previews(scene: Scene, fetch: Fetcher) -> None:
    """What a fix that has been made gave is on record, so it is never hidden."""
    sub, outcome = scene.sub, scene.outcome

    def add(fix: Fix) -> None:
        urgency = Urgency.DIAGNOSIS if fix == scene.fix else Urgency.EXTRA
        if outcomes := fetch((fix,), urgency, "Previewing", lambda a: preview(a, sub, outcome, fix)):
            scene.previews[fix] = outcomes

    if scene.decision:
        scene.previews[scene.decision.fix] = tuple(map(scene.snapshot.trace.outcome, scene.decision.children))
    others = [candidate.fix for candidate in scene.listed + scene.listed_elsewhere]
    for fix in dict.fromkeys([scene.fix, *others] if scene.fix else others):
        slow = isinstance(fix, Tighten) and sub.rounds and not tiny(scene.network)  # It may take minutes.
        if not (scene.hidden or slow or fix in scene.previews):
            add(fix)


def add_advice(scene: Scene, selection: Selection, fetch: Fetcher) -> None:
    """It weighs every kind of fix, so there is none where only some are allowed."""
    sub, outcome, condition, ranking = scene.sub, scene.outcome, scene.condition, scene.ranking
    if not scene.fixable or scene.proved or scene.decision or scene.moves or ranking is None:
        return
    stuck = isinstance(ranking.choice, Obstacle) and ranking.choice is not Obstacle.NEVER_REFINES
    scene.advising = selection.advice or stuck or scene.snapshot.fixes >= _STUCK_AFTER
    if scene.advising:
        listed = tuple(
            each.fix for each in (*ranking.candidates[:_LISTED], *ranking.elsewhere[:_LISTED_ELSEWHERE])
        )
        key = "advice", sub, outcome.bounds, condition, listed
        scene.advice = fetch(
            key,
            Urgency.EXTRA,
            "Measuring",
            lambda a: a.store.remember(key, lambda: advise(a, sub, outcome, condition, listed)),
        )
    if scene.advice and scene.advice.counterexample:
        scene.snapshot.trace.observe(scene.node, np.inf, scene.advice.counterexample)
