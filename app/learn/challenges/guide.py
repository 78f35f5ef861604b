"""The guide of a challenge. It keeps the hidden hints and the moves on its problem, and notes a solution."""

from collections.abc import Callable
from dataclasses import replace
from weakref import WeakKeyDictionary

import htpy as h

from ....engine.cancellation import CancelCheck
from ....engine.challenges.challenge import Goal
from ....engine.challenges.par import solve
from ....engine.challenges.sameness import difference
from ....engine.challenges.standing import STUDENT, broken_rule, makers, reaches_goal, record_by_hand
from ....engine.errors import InputError
from ....engine.proofs.snapshot import TreeSnapshot
from ....engine.proofs.tree import ProofTree
from ....engine.search.options import Tactic
from ....engine.specs.problem import Problem
from ...session.choices import Choices
from ...session.debug_session import DebugSession
from ...session.history import Mark, Moment
from ...session.state import SessionState
from ...session.worker import Order
from ..attempt import HINTS, Attempt
from ..guide import Guide
from ..learning import Learning
from ..lesson_session import Stay
from .card import away_card, challenge_card


class ChallengeGuide(Guide):
    own_session = True

    def __init__(
        self,
        debug: DebugSession,
        learning: Learning,
        name: str,
        afresh: bool = False,
        resume: Callable[[], tuple[Moment, Tactic]] | None = None,
    ) -> None:
        """Take up an earlier attempt at a challenge of its course, begin one, or load one with `resume`."""
        if (challenge := learning.course.challenges.get(name)) is None:
            raise InputError(f"the course has no challenge {name[:100]!r}")
        attempt = old = learning.attempts.get(name)
        if afresh or attempt is None:
            attempt = learning.attempts[name] = Attempt(
                challenge, Moment.at_end(ProofTree(challenge.problem))
            )
        if afresh and old:  # Undo returns to it.
            attempt.history = old.history
            old.history.record(Mark(old.moment, 0))
        self.name, self._debug, self._learning, self._attempt = name, debug, learning, attempt
        self._opened, self._same = False, WeakKeyDictionary[Problem, bool]()
        self._judged: tuple[TreeSnapshot | None, tuple[str, ...]] = None, ()
        """The last snapshot that reached the goal, and who brought it there."""
        learning.follow(self)

        def first(_: SessionState) -> SessionState:
            moment, choices = self._attempt.moment, self._attempt.choices
            if resume:
                moment, tactic = resume()
                choices = Choices(tactic)
            return choices.on(SessionState.of(moment, choices.tactic))

        learning.session.open(Stay(first, self._shows, self._oversee, attempt.history))

    def _shows(self, state: SessionState) -> bool:
        """Open can lead away from the challenge's problem. A saved attempt leads back to it."""
        if (problem := state.moment.trace.problem) not in self._same:
            self._same[problem] = difference(problem, self._attempt.challenge.problem) is None
        return self._same[problem]

    def _oversee(self, state: SessionState) -> SessionState:
        self._opened = True
        attempt, challenge, snapshot = self._attempt, self._attempt.challenge, state.whole
        attempt.moment, attempt.choices = state.moment, Choices.of(state)
        if (
            snapshot is not self._judged[0]
            and reaches_goal(challenge, snapshot)
            and not state.moment.unchecked
        ):
            self._judged = snapshot, makers(snapshot, state.cache)
            if self._judged[1] == (STUDENT,) and not snapshot.derive(broken_rule, challenge.moves):
                self._learning.solved(self.name, snapshot.fixes)
        return replace(state, hidden=attempt.hidden, moves=challenge.moves)

    def link(self) -> dict[str, object]:
        return {"challenge": self.name}

    def card(self) -> h.Node:
        state, names = self._debug.state, list(self._learning.course.challenges)
        if not (self._opened and self._shows(state)):
            return away_card(self.name, self._attempt, loading=self._debug.worker.occupied)
        following = names[names.index(self.name) + 1 :]
        onward, student = following[0] if following else None, self._learning.student
        return challenge_card(self._attempt, state, self._judged[1], onward, student)

    def hint(self) -> None:
        attempt, challenge = self._attempt, self._attempt.challenge
        wanted = min(attempt.hints + 1, HINTS)

        def give(check_cancelled: CancelCheck) -> None:
            if challenge.goal is Goal.REFUTE and attempt.solution is None:
                attempt.solution = solve(challenge.problem, challenge.moves, check_cancelled)
            attempt.hints = wanted
            self._debug.update(lambda state: state)

        self._debug.worker.order(Order(give, "Finding a hint"))

    def try_input(self, moved: dict[int, float]) -> None:
        """Move some sliders, by their places on the card, to shares of their ranges."""
        state, attempt = self._debug.state, self._attempt
        if not (self._opened and self._shows(state)) or state.whole.refutation:
            return
        region = state.snapshot.trace.subproblem(state.selection.node).region
        sliders = attempt.sliders(region)
        if max(moved) >= len(sliders):
            raise InputError("that input cannot be set by hand here")
        tried = attempt.try_moving(region, {sliders[place]: share for place, share in moved.items()})
        if tried.violates:
            self._debug.refute(
                lambda trace: record_by_hand(trace, region, tried.condition, tried.inputs, tried.margin)
            )
