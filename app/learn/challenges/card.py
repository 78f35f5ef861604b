"""A challenge's card: the task, the fixes against par, the hints, and how the attempt has ended."""

import htpy as h

from ....engine.challenges import Challenge
from ....engine.challenges.challenge import Goal
from ....engine.challenges.moves import describe
from ....engine.challenges.standing import (
    ATTACK,
    STUDENT,
    against_par,
    broken_rule,
    reaches_goal,
)
from ....engine.proofs.snapshot import TreeSnapshot, Verdict
from ....views.claim import requirement
from ....views.debug.why import unbroken
from ....views.markup import note, on_change, on_click, waiting
from ....views.names import Names, abstraction
from ....views.numbers import count
from ...session.state import SessionState
from ..attempt import HINTS, Attempt
from ..guide import guide_card
from .finder import finder

MOST_NAME = 60
_MOST_PIPS = 10
_HINT_OFFERS = "Show the critical abstraction", "Show which fixes are best"


def away_card(name: str, attempt: Attempt, loading: bool) -> h.Node:
    kept = [
        note("Another problem is open now. Your attempt is kept."),
        h.div(".buttons")[h.button(".primary", on_click("start_challenge", name))["Back to the challenge"]],
    ]
    body = [h.p(".story")[attempt.challenge.summary], waiting("Opening…") if loading else kept]
    return guide_card("challenge", attempt.challenge.title, body, ("timeline",))


def challenge_card(
    attempt: Attempt, state: SessionState, made_by: tuple[str, ...], following: str | None, student: str
) -> h.Node:
    """It judges the whole trace, wherever the cursor is, since that is what is handed in."""
    challenge, snapshot = attempt.challenge, state.whole
    region = state.snapshot.trace.subproblem(state.selection.node).region
    rule = snapshot.derive(broken_rule, challenge.moves)
    ended = snapshot.verdict is not Verdict.UNKNOWN and not state.moment.unchecked
    solved = ended and reaches_goal(challenge, snapshot) and not rule
    body = [
        h.div(".scroll")[
            None if solved else [h.p(".story")[challenge.summary], _task(challenge)],
            _score(challenge, snapshot),
            h.p(".remark.foul")[h.b["This earns no credit: "], f"{rule}. Undo takes it back."]
            if rule
            else None,
            note("This attempt comes from a file. Once it is solved, press Check.")
            if state.moment.unchecked
            else None,
            _success(challenge, snapshot, made_by) if solved else None,
            _impossible(snapshot) if ended and not reaches_goal(challenge, snapshot) else None,
            finder(attempt, state.names, snapshot, region) if attempt.sliders(region) else None,
            None if ended else _hints(attempt, state.names),
        ],
        _signature(student) if solved else None,
        _buttons(attempt, snapshot, solved, following),
    ]
    conditions = sum(len(box.conditions) for box in challenge.problem.property.regions)
    crowded = conditions == 1 or challenge.goal is Goal.REFUTE
    return guide_card("challenge", challenge.title, body, ("timeline", *["conditions"] * crowded))


def _task(challenge: Challenge) -> h.Node:
    if challenge.goal is Goal.PROVE:
        return h.p[h.b["Prove it in the fewest fixes. "], f"A fix may {describe(challenge.moves)}."]
    return h.p(title=f"A fix may {describe(challenge.moves)}.")[
        h.b["Find a counterexample. "], "Try inputs, or make fixes until a branch gives one away."
    ]


def _score(challenge: Challenge, snapshot: TreeSnapshot) -> h.Node:
    fixes, par = snapshot.fixes, challenge.par
    pips = [
        h.i(class_={"made": k < fixes, "over": k >= par}) for k in range(min(max(fixes, par), _MOST_PIPS))
    ]
    meaning = (
        "The fewest fixes that can do it" if challenge.least else "The fewest fixes that the engine found"
    )
    return h.p(".score")[
        h.span(".pips", aria_hidden="true")[pips],
        h.b[count(fixes, "fix", "fixes")],
        h.span(".muted", title=meaning)[f"par {par}"],
    ]


def _success(challenge: Challenge, snapshot: TreeSnapshot, made_by: tuple[str, ...]) -> h.Node:
    done = "Proved" if challenge.goal is Goal.PROVE else "Found"
    helpers = [name for name in made_by if name not in (STUDENT, ATTACK)]
    how = "by hand" if snapshot.trace.found_by_hand else against_par(challenge, snapshot.fixes)
    if ATTACK in made_by:
        how, words = (
            "by an attack",
            "The debugger's own search found it. Your teacher will see that, and it earns no tick.",
        )
    elif helpers:
        share = "some of" if STUDENT in made_by else "all"
        words = f"{' and '.join(helpers)} made {share} the fixes. Your teacher will see that, "
        words += "and it earns no tick."
    elif snapshot.refutation:
        words = "It is your own find, and onnxruntime confirms it."
    elif snapshot.fixes > challenge.par:
        words = f"Every fix is your own. It can be done in {challenge.par}."
    else:
        words = "Every fix is your own" + (
            ", and no proof is shorter." if challenge.least and snapshot.fixes == challenge.par else "."
        )
    return [
        h.div(class_=["success", {"helped": made_by != (STUDENT,)}], role="status")[
            h.b[f"✓ {done} {how}"], h.p[words]
        ],
        h.p[challenge.moral] if challenge.moral else None,
    ]


def _impossible(snapshot: TreeSnapshot) -> h.Node:
    truth = "false" if snapshot.refutation else "true"
    return h.p(".remark.foul")[f"The property is {truth}, so this challenge cannot be met as it is set."]


def _hints(attempt: Attempt, names: Names) -> h.Node:
    """Only the latest is shown. What the first has revealed stays on the page."""
    if not attempt.hints:
        return None
    found = attempt.solution.trace.refutation if attempt.solution else None
    if attempt.solution is None or found is None:
        words = (
            "The graph now marks the critical abstraction, and the step that made it."
            if attempt.hints == 1
            else "The fixes are now ranked, with previews. The first is not always on the shortest way."
        )
    elif attempt.hints == 1:
        boxes, region = attempt.challenge.problem.property.regions, found.counterexample.region
        broken = requirement(names, boxes[region].conditions[found.counterexample.condition])
        where = f" in box {region + 1}" * (len(boxes) > 1)
        words = f"{abstraction(0)} itself is critical: a real input{where} breaks “{unbroken(broken)}”."
    else:
        turns = [names.branch(made.fix, branch) for made, branch in attempt.solution.trace.path(found.node)]
        words = f"The best fixes lead from the root to {', then to '.join(map(unbroken, turns))}."
    if found and attempt.sliders(found.counterexample.region):
        words += " The dashed range holds a counterexample."
    return h.p(".remark.hint")[h.b[f"Hint {attempt.hints}. "], words]


def _signature(student: str) -> h.Node:
    field = h.input(
        on_change("sign_hand_ins"), value=student, maxlength=MOST_NAME, placeholder="to hand it in"
    )
    return h.label(".signature")["Your name", field]


def _buttons(attempt: Attempt, snapshot: TreeSnapshot, solved: bool, following: str | None) -> h.Node:
    """Each keeps its place, so that a second click never lands on another."""
    hint, spent = (
        min(attempt.hints + 1, HINTS),
        attempt.hints == HINTS or snapshot.verdict is not Verdict.UNKNOWN,
    )
    begun = snapshot.fixes or snapshot.refutation or attempt.hints or attempt.tries
    onward = on_click("start_challenge", following) if following else on_click("show_page", "learn")
    return h.div(".buttons")[
        h.button(on_click("take_hint"), title=_HINT_OFFERS[hint - 1], disabled=spent)[f"Hint {hint}"],
        h.button(on_click("restart_challenge"), disabled=not begun)["Start again"],
        h.button(
            data_local="download",
            data_what="hand_in",
            title="Save the trace, for your teacher" if solved else "Solve it first. Save keeps an attempt.",
            disabled=not solved,
        )["Hand in"],
        h.button(
            onward, class_="primary" if solved else None, title=None if following else "Back to the course"
        )["Next" if following else "Course"],
    ]
