"""How far a person has come with each step of a lesson."""

from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import BaseModel, ValidationError

from ....views.learn.prose import Fact, Facts
from .exhibit import Exhibit
from .format import Step


class _Stored(BaseModel):
    seen: bool
    achieved: dict[str, Fact] | None
    answered: dict[str, Fact] | None
    given: int | str | None
    missed: list[int | str]
    revealed: bool


@dataclass
class Progress:
    """The facts are kept as they stood at each success, so that its words stay true as a person plays on."""

    step: Step
    exhibit: Exhibit | None = None
    """None until the step has been shown in this session."""
    seen: bool = False
    """Whether it has been shown in any session."""
    holding: bool = False
    """Whether the facts meet the task's goal now."""
    achieved: Facts | None = None
    """When they last did."""
    answered: Facts | None = None
    """When the question was answered, or its answer was asked for."""
    given: int | str | None = None
    """The last answer: the place of a choice, or what was typed."""
    missed: set[int | str] = field(default_factory=set)
    revealed: bool = False

    @staticmethod
    def restored(step: Step, stored: object) -> "Progress":
        """From what `stored` gave. If that does not fit the step, it starts afresh."""
        try:
            found = _Stored.model_validate(stored)
        except ValidationError:
            return Progress(step)
        choices = range(len(step.question.choice) if step.question else 0)
        lacking = any(
            facts and set(step.facts_used()) - set(facts) for facts in (found.achieved, found.answered)
        )
        if lacking or (choices and found.given not in (None, *choices)):
            return Progress(step)
        return replace(Progress(step, **vars(found)), missed=set(found.missed))

    def stored(self) -> dict[str, Any]:
        """All that outlasts the session, for JSON. The exhibit does not."""
        fields = {name: getattr(self, name) for name in _Stored.model_fields}
        return _Stored.model_validate(fields | {"missed": sorted(self.missed, key=str)}).model_dump()

    @property
    def asking(self) -> bool:
        """The question waits for the task."""
        return self.step.question is not None and (self.step.task is None or self.achieved is not None)

    @property
    def complete(self) -> bool:
        step = self.step
        return bool(self.seen and (not step.task or self.achieved) and (not step.question or self.answered))
