"""A lesson's file, as a teacher writes it. See docs/how-to/lessons.md."""

import math
from collections.abc import Iterator
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from ....engine.formats.toml import Table, Versioned
from ....views.learn.prose import Fact, Facts, facts_named
from .answers import ROUNDING, matches
from .settings import WORDS, Debug, Generators, Relu, Settings, Tiler, Witness


def _factless(text: str) -> str:
    if names := facts_named(text):
        raise ValueError(f"a summary has no facts: expected \\{{{names[0]}}} for the braces themselves")
    return text


Text = Annotated[str, Field(min_length=1, max_length=4000)]
Summary = Annotated[str, Field(max_length=4000), AfterValidator(_factless)]
Title = Annotated[str, Field(min_length=1, max_length=200)]


class Demand(Table):
    """What one fact must be. A bare value in the file stands for `equals`."""

    equals: bool | float | str | None = None
    at_least: float = -math.inf
    at_most: float = math.inf

    @model_validator(mode="after")
    def _demanding(self) -> Self:
        if not self.model_fields_set or self.at_least > self.at_most:
            raise ValueError("expected a value, or a range from at_least to at_most")
        return self

    def met_by(self, fact: Fact) -> bool:
        if isinstance(self.equals, str) or isinstance(fact, str | None):
            return fact is not None and fact == self.equals
        exact = self.equals is None or abs(fact - self.equals) <= ROUNDING
        return exact and self.at_least - ROUNDING <= fact <= self.at_most + ROUNDING


def _spelt_out(value: Any) -> Any:
    return value if isinstance(value, dict) else {"equals": value}


Goal = dict[str, Annotated[Demand, BeforeValidator(_spelt_out)]]


def holds(goal: Goal, facts: Facts) -> bool:
    return all(demand.met_by(facts[name]) for name, demand in goal.items())


class Choice(Table):
    """It is right if `right` says so, or if the facts meet `right_if`."""

    text: Text
    right: bool = False
    right_if: Goal | None = None
    why: Text | None = None

    def is_right(self, facts: Facts) -> bool:
        return self.right or (self.right_if is not None and holds(self.right_if, facts))


def _fact_name(value: Any) -> Any:
    if not isinstance(value, str):
        raise ValueError("expected the name of a fact, in quotes. A fixed answer is a choice")
    return value


class Question(Table):
    """Either `choice` lists the answers on offer, or `answer` names the fact that a number must match."""

    ask: Text
    choice: tuple[Choice, ...] = Field((), max_length=8)
    answer: Annotated[str, BeforeValidator(_fact_name)] | None = None
    within: float = Field(0.01, ge=0)
    hint: Text | None = None
    explanation: Text

    @model_validator(mode="after")
    def _answerable(self) -> Self:
        if bool(self.choice) == bool(self.answer):
            raise ValueError("expected either choices, or the fact that is the answer")
        if self.choice and not any(choice.right or choice.right_if for choice in self.choice):
            raise ValueError("no choice is right")
        return self

    def accepts(self, given: int | str, facts: Facts) -> bool:
        """`given` is the place of a choice, or what was typed."""
        if self.answer is None:
            return self.choice[int(given)].is_right(facts)
        return matches(str(given), facts[self.answer], self.within)


class Step(Table):
    title: Title
    text: Text
    task: Text | None = None
    until: Goal | None = None
    then: Text | None = None
    question: Question | None = None
    generators: Generators | None = None
    relu: Relu | None = None
    witness: Witness | None = None
    debug: Debug | None = None
    tiler: Tiler | None = None

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if len(self._shown()) != 1:
            raise ValueError("expected exactly one of the tables generators, relu, witness, debug and tiler")
        if bool(self.task) != bool(self.until) or (self.then and not self.task):
            raise ValueError("task and until go together, and then goes with them")
        known = self.settings.facts
        for name in self.facts_used():
            if name not in known:
                raise ValueError(
                    f"there is no fact {name!r} here: expected one of {', '.join(known)}. "
                    "In a text, \\{ is a brace itself"
                )
        for name, demand in self._demands():
            if name in WORDS and demand.equals not in WORDS[name]:
                raise ValueError(f"the {name} in a goal must be one of: {', '.join(WORDS[name])}")
        return self

    @property
    def settings(self) -> Settings:
        return self._shown()[0]

    def facts_used(self) -> Iterator[str]:
        texts = [self.text, self.task, self.then]
        if question := self.question:
            texts += [question.ask, question.hint, question.explanation]
            texts += [text for choice in question.choice for text in (choice.text, choice.why)]
            yield from filter(None, [question.answer])
        yield from (name for text in texts for name in facts_named(text or ""))
        yield from (name for name, _ in self._demands())

    def _demands(self) -> list[tuple[str, Demand]]:
        choices = self.question.choice if self.question else ()
        goals = self.until, *(choice.right_if for choice in choices)
        return [item for goal in goals if goal for item in goal.items()]

    def _shown(self) -> list[Settings]:
        return [it for it in (self.generators, self.relu, self.witness, self.debug, self.tiler) if it]


class LessonFile(Versioned):
    newest = 1

    title: Title
    summary: Summary = ""
    step: tuple[Step, ...] = Field(min_length=1, max_length=40)
