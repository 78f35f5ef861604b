"""The dialog that makes a challenge of a design."""

import threading
import time
from collections.abc import Callable

import htpy as h

from ....engine.challenges import challenge_bytes
from ....engine.challenges.reading import LONGEST_TEXT, LONGEST_TITLE
from ....engine.errors import InputError
from ....engine.specs.problem import Problem
from ....views.debug.models.node import SelectedNode
from ....views.markup import dialog_heading, note, on_change, on_submit, waiting
from ...quotas.turns import give_way

MOST_SECONDS = 60


class ChallengeMaker:
    def __init__(self) -> None:
        self.title, self.summary = "", ""
        self._searching = threading.Lock()

    @property
    def busy(self) -> bool:
        return self._searching.locked()

    def make(self, problem: Problem, wanted: Callable[[], bool], changed: Callable[[], None]) -> bytes:
        """The file. It is called on a download's own thread, and gives up once it is no longer `wanted`."""
        deadline = time.monotonic() + MOST_SECONDS

        def check_cancelled() -> None:
            give_way()
            if not wanted():
                raise InputError("the search for par was cancelled, so no challenge was saved")
            if time.monotonic() > deadline:
                raise InputError(
                    f"no par was found in {MOST_SECONDS} s: try a smaller box, or fewer undecided neurons"
                )

        if not self._searching.acquire(blocking=False):
            raise InputError("par is already being searched for")
        try:
            changed()
            return challenge_bytes(problem, self.title, self.summary, check_cancelled)
        finally:
            self._searching.release()
            changed()

    def render(self, scene: SelectedNode) -> h.Node:
        title = h.input(name="title", value=self.title, maxlength=LONGEST_TITLE, autofocus=True)
        summary = h.textarea(name="summary", rows=3, maxlength=LONGEST_TEXT)[self.summary]
        save = h.button(".primary", data_local="download", data_what="design_challenge", disabled=self.busy)
        action = "describe_challenge"
        return [
            dialog_heading("Save as a challenge"),
            note(
                "Students will prove this property in as few fixes as they can, or find its counterexample. "
                "The engine first searches for the fewest fixes that do it, which becomes par."
            ),
            h.form(".maker", on_change(action), on_submit(action), data_revision="maker")[
                h.label(".stacked")["Title", title],
                h.label(".stacked")["Summary, for the students", summary],
                h.div(".buttons")[
                    save["Find par and save"],
                    waiting(f"Searching for par, for up to {MOST_SECONDS} s. Close this to cancel.")
                    if self.busy
                    else None,
                ],
            ],
        ]
