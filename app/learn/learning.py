"""One session's way through a course."""

from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

from ...engine.errors import InputError
from ...engine.proofs.tree import ProofTree
from ...engine.traces import problem_digest
from ..session.choices import Choices
from ..session.debug_session import DebugSession
from .attempt import Attempt
from .course import Course, shipped_course
from .guide import Guide
from .lesson_session import LessonSession
from .lessons.progress import Progress
from .lessons.tiler import MapSession
from .record import Record, content_key

Kind = TypeVar("Kind", bound=Guide)


class Learning:
    def __init__(self, course: Course | None, debug: DebugSession, folder: Path) -> None:
        """Progress is kept in `folder`, and taken up from there."""
        self._course, self.session = course, LessonSession(debug)
        self.map_session = MapSession()
        self._aside: Choices | None = None
        """The person's own while the playground is open, and otherwise the playground's."""
        self.student = ""
        """The name that goes into the names of hand-ins."""
        self.guide: Guide | None = None
        self.attempts: dict[str, Attempt] = {}
        self._progress: dict[str, list[Progress]] = {}
        self._record = Record(folder, partial(debug.tell, error=True))

    @property
    def course(self) -> Course:
        return self._course or shipped_course()

    @cached_property
    def best(self) -> dict[str, int]:
        """The fewest fixes with which each challenge has been solved, by its name."""
        stored = self._record.read()
        found = {name: stored.get(self._challenge_key(name)) for name in self.course.challenges}
        return {name: fixes for name, fixes in found.items() if isinstance(fixes, int)}

    def solved(self, challenge: str, fixes: int) -> None:
        key = self._challenge_key(challenge)
        # Another session may have done better.
        earlier = self.best.get(challenge), self._record.read().get(key)
        self.best[challenge] = min([fixes, *(it for it in earlier if isinstance(it, int))])
        self._record.write(key, self.best[challenge])

    def progress(self, lesson: str) -> list[Progress]:
        """One for each step."""
        if lesson not in self._progress:
            stored = self._record.read()
            self._progress[lesson] = [
                Progress.restored(step, stored.get(self._step_key(lesson, index)))
                for index, step in enumerate(self.course.lesson(lesson).steps)
            ]
        return self._progress[lesson]

    def keep(self, lesson: str, index: int) -> None:
        """Write down how one step stands."""
        self._record.write(self._step_key(lesson, index), self.progress(lesson)[index].stored())

    def _step_key(self, name: str, index: int) -> str:
        lesson = self.course.lesson(name)
        step, material = lesson.steps[index], lesson.materials[index]
        digest = problem_digest(material.problem) if isinstance(material, ProofTree) else None
        return content_key("step", step.model_dump(exclude_defaults=True), digest)

    def _challenge_key(self, name: str) -> str:
        challenge = self.course.challenges[name]
        return content_key("challenge", problem_digest(challenge.problem), challenge.goal, challenge.moves)

    def follow(self, guide: Guide | None) -> None:
        """Take up another guide, or none."""
        if not (guide and guide.own_session):
            self.session.end()
        self.map_session.stop()
        if _in_place(guide) != _in_place(self.guide):
            present = Choices.of(self.session.own_state)
            self.session.choose(self._aside or present)
            self._aside = present
        self.guide = guide

    def guide_of(self, kind: type[Kind], absent: str) -> Kind:
        """The guide, if it is of that kind. Otherwise `absent` is the error."""
        if not isinstance(self.guide, kind):
            raise InputError(absent)
        return self.guide


def _in_place(guide: Guide | None) -> bool:
    """Whether it works among the person's own problems, as the playground does."""
    return guide is not None and not guide.own_session
