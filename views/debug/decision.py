"""A split decision, past or next: who makes it, what it gains, and the buttons that make it."""

from collections import Counter

import htpy as h

from ...engine.challenges.moves import Move, describe
from ...engine.proofs.fixes import Fix, Tighten
from ...engine.proofs.settings import Author
from ...engine.search.ranking import Obstacle
from ..claim import requirement
from ..markup import heading, note, on_click
from ..names import abstraction, author_name, short_name
from .advice import advice
from .candidates import bounds_after, plain_list, ranking_table
from .models.fix_choice import FixChoice


def _credit(words: str, author: Author) -> h.Node:
    """A user's strategy goes by the last part of its name, as the whole would crowd the heading out."""
    name = author_name(author)
    return h.span(title=name)[f"{words} {short_name(name)}"] if ":" in name else f"{words} {name}"


def decision(scene: FixChoice) -> h.Node:
    made = scene.decision
    if not (made or scene.fixable):
        return (
            _origin(scene) if scene.outcome.bounds[scene.condition] > 0 or scene.snapshot.refutation else None
        )
    if made is None:
        head = heading("Next fix", "your choice" if scene.hidden else _credit("by", scene.tactic.author()))
    else:
        title = f"Fix {made.number + 1:,}" if made.number < scene.snapshot.fixes else "Next fix, as recorded"
        head = heading(title, _credit("made by", made.author))
    if scene.hidden:
        return [head, plain_list(scene), _outcome(scene), _buttons(scene)]
    return [head, ranking_table(scene), _remark(scene), _outcome(scene), _buttons(scene), advice(scene)]


def _remark(scene: FixChoice) -> h.Node:
    """Why the strategy has no fix, or why its fix is not at the root cause."""
    ranking, diagnosis = scene.ranking, scene.diagnosis
    if ranking is None or ranking.choice in (Obstacle.NOT_LOADED, Obstacle.FAILED):
        return None
    if (made := scene.decision) and made.fix != ranking.choice:
        if (told := scene.snapshot.trace.claims) and made.author.name == told.tool:
            ours = (
                "has no fix"
                if isinstance(ranking.choice, Obstacle)
                else f"chooses: {scene.names.fix(ranking.choice)}"
            )
            return note(f"The ranking is ours. Here {short_name(scene.tactic.strategy)} {ours}.")
        changed = scene.tactic.own and not made.author.by_hand
        return note("The strategy, as it scores now, would not make this fix.") if changed else None
    if isinstance(ranking.choice, Obstacle):
        way_on = (
            "" if ranking.choice is Obstacle.REAL_VIOLATION else " Fix it by hand, or change the strategy."
        )
        return h.p(".remark")[f"This sub-problem stays open: {ranking.choice.value}.{way_on}"]
    if scene.tactic.strategy == "auto":
        return note(ranking.reason) if ranking.reason else None
    if ranking.choice.kind != "split" or diagnosis is None:
        return None
    if ranking.diagnosis and ranking.diagnosis.critical != diagnosis.critical:
        return note(
            "surgeon goes by its own search, which missed this witness, so it splits in a later layer."
        )
    layer, cause = ranking.choice.neurons[0].layer, diagnosis.root_cause
    if cause is None:
        return note("With no root cause, surgeon takes the last layer that has undecided neurons.")
    if cause < layer:
        return h.p(".remark")[
            f"surgeon never goes back before its last split, so it stays in {abstraction(layer)}. ",
            f"A split by hand in {abstraction(cause)} would reach the root cause.",
        ]
    if cause > layer:
        return note(f"With β = {scene.tactic.beta}, surgeon splits before the root cause.")
    return None


def _outcome(scene: FixChoice) -> h.Node:
    if (fix := scene.fix) is None:
        return (
            note("Click one, and then its button. Keys: J and K, then A.")
            if scene.hidden and scene.listed
            else None
        )
    made, before, after = (
        scene.snapshot.decision_at(scene.node),
        scene.outcome.bounds,
        scene.previews.get(fix),
    )
    if after is None and scene.hidden:
        return h.p(".outcome")[h.b[scene.names.fix(fix)], h.span(".muted")[": make it to see what it gains."]]
    if after is None and isinstance(fix, Tighten) and scene.sub.rounds:
        return h.p(".outcome")[
            h.b["Tighten again"], h.span(".muted")[": the next round takes about four times as long."]
        ]
    lines = [
        h.p(".outcome")[
            h.b[scene.names.fix(fix)],
            h.span(".muted")[": " if made and made.fix == fix else ", preview: "],
            h.span(".bounds")[scene.margin(min(before)), " → ", bounds_after(scene, after)],
        ]
    ]
    if after and any(min(each.bounds) < each.bounds[scene.condition] for each in after):
        alone = h.span(".bounds")[
            scene.margin(before[scene.condition]), " → ", bounds_after(scene, after, scene.condition)
        ]
        lines.append(note(f"For {requirement(scene.names, scene.goal)} alone: ", alone))
    return lines


def _origin(scene: FixChoice) -> h.Node:
    """For a closed node, the decision that made it."""
    trace = scene.snapshot.trace
    if scene.node < trace.roots:
        return None
    made = trace.decision(trace.made_by[scene.node])
    after = bounds_after(scene, tuple(map(trace.outcome, made.children)))
    return [
        heading(f"It comes from fix {made.number + 1:,}", _credit("made by", made.author)),
        h.p(".outcome")[
            h.b[scene.names.fix(made.fix)],
            ": ",
            h.span(".bounds")[scene.margin(trace.bound[made.node]), " → ", after],
        ],
        h.div(".buttons")[h.button(on_click("select_node", made.node))["Show that decision"]],
    ]


def _buttons(scene: FixChoice) -> h.Node:
    if not scene.fixable or scene.state is None:
        return None
    layers = [layer for layer in scene.state.relaxations if len(scene.state.splittable(layer))]
    nearest = min(layers, key=lambda layer: abs(layer - scene.layer), default=None)
    splits, bisects = (scene.moves is None or move in scene.moves for move in (Move.SPLIT, Move.BISECT))
    if scene.hidden:  # A list that is complete needs no dialog.
        listed = Counter(candidate.fix.kind for candidate in scene.listed)
        splits &= listed["split"] < sum(len(scene.state.relaxations[layer].relaxed) for layer in layers)
        bisects &= listed["bisect"] < len(scene.state.free)
    return h.div(".buttons")[
        _apply_button(scene, scene.fix) if scene.fix else None,
        h.button(on_click("show_picker", nearest))["Other neuron…"] if splits and layers else None,
        h.button(on_click("show_picker", 0))["Input…"] if bisects and len(scene.state.free) else None,
        _tighten_button(scene, None) if not isinstance(scene.fix, Tighten) else None,
        h.button(
            ".link", on_click("advise"), title="Try tightening, dividing and attacking once each, and compare"
        )["What would help?"]
        if not (scene.advising or scene.decision or scene.proved or scene.hidden or scene.moves)
        else None,
    ]


def _tighten_button(scene: FixChoice, style: str | None) -> h.Node:
    made = scene.snapshot.decision_at(scene.node)
    if not (Tighten.allowed(scene.sub) and scene.allows(Tighten())) or (
        made and isinstance(made.fix, Tighten)
    ):
        return None
    hint = "Narrow the neurons' ranges and tune their slopes, with no branches (G)"
    if made:
        hint += ". This replaces the later fixes, and Undo restores them."
    return h.button(on_click("tighten"), class_=style, title=hint)[
        "Tighten again" if scene.sub.rounds else "Tighten"
    ]


def _apply_button(scene: FixChoice, fix: Fix) -> h.Node:
    made = scene.snapshot.decision_at(scene.node)
    if isinstance(fix, Tighten):
        return _tighten_button(scene, "primary")
    if made and made.fix == fix:
        return None
    if scene.moves is not None and not scene.allows(fix):
        return note(f"Here a fix must {describe(scene.moves)}.")
    verb = "Split" if fix.kind == "split" else "Bisect"
    hint = (
        "Go back to before this decision and make this fix instead. Undo restores the rest." if made else None
    )
    return h.button(".primary", on_click("apply"), title=hint or f"{scene.names.fix(fix)} (A)")[
        f"{verb} instead" if made else f"{verb} it" if len(fix.neurons) == 1 else f"{verb} them"
    ]
