"""How far a person has come with each step of a lesson."""

from dataclasses import dataclass, field

from ....views.learn.prose import Facts
from .exhibit import Exhibit
from .format import Step


@dataclass
class Progress:
    """The facts are kept as they stood at each success, so that its words stay true as a person plays on."""

    step: Step
    exhibit: Exhibit | None = None
    """None until the step has been shown."""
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

    @property
    def asking(self) -> bool:
        """The question waits for the task."""
        return self.step.question is not None and (self.step.task is None or self.achieved is not None)

    @property
    def complete(self) -> bool:
        step = self.step
        return bool(
            self.exhibit and (not step.task or self.achieved) and (not step.question or self.answered)
        )
