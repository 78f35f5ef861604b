"""A course: the lessons, challenges and traces of a folder. It is read once, and shared by every session."""

import logging
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

from ...engine.challenges import Challenge, load_challenge
from ...engine.errors import InputError
from ...engine.formats.toml import Versioned, read_toml
from ...engine.traces import SUFFIX
from ...sample_models.course import FOLDER
from .lessons.answerable import obstacles
from .lessons.format import Summary, Title
from .lessons.lesson import Lesson, load_lesson, load_tour

T = TypeVar("T")

_COVER = "course.toml"
_LOG = logging.getLogger(__name__)


class _Cover(Versioned):
    newest = 1

    title: Title | None = None
    summary: Summary = ""
    shipped: bool = True
    """Whether zonoscope's own lessons and challenges follow the folder's."""


@dataclass(frozen=True, eq=False)
class Course:
    """Lessons and challenges go by the stems of their files, and tours by the whole names of their traces."""

    title: str
    summary: str
    lessons: dict[str, Lesson]
    challenges: dict[str, Challenge]
    tours: dict[str, Lesson]
    withheld: dict[str, tuple[Lesson, str]] = field(default_factory=dict)
    """The lessons that nobody could complete, each with the reason. They are not among `lessons`."""

    def lesson(self, name: str) -> Lesson:
        if name in self.withheld:
            raise InputError(self.withheld[name][1])
        if (found := self.lessons.get(name) or self.tours.get(name)) is None:
            raise InputError(f"this course has no lesson {name[:100]!r}")
        return found

    def lesson_after(self, name: str) -> str | None:
        return dict(pairwise(self.lessons)).get(name)


@cache
def shipped_course() -> Course:
    return _read(FOLDER)[0]


def load_course(folder: Path) -> Course:
    """A teacher's folder, followed by the shipped course. Raises InputError, naming the file at fault.

    A lesson that cannot be completed is withheld, with a warning, so long as the folder has anything else.
    """
    if not folder.is_dir():
        raise InputError(f"{folder}: expected a course's folder, but there is no such folder")
    own, with_shipped = _read(folder)
    withheld = {
        name: (lesson, f"{name}.toml: {'; '.join(found)}")
        for name, lesson in own.lessons.items()
        if (found := obstacles(lesson))
    }
    faults = [fault for _, fault in withheld.values()]
    if not (len(own.lessons) > len(withheld) or own.challenges or own.tours):
        raise InputError(
            "; ".join(faults)
            or f"{folder}: it holds no course: expected lessons/*.toml, challenges/*.toml or traces/*{SUFFIX}"
        )
    for fault in faults:
        _LOG.warning("zonoscope: %s. The course opens without this lesson.", fault)
    shipped = shipped_course() if with_shipped else own
    # The folder's own come first, and replace any shipped one of the same name.
    lessons = {
        name: it for name, it in (own.lessons | shipped.lessons | own.lessons).items() if name not in withheld
    }
    challenges = own.challenges | shipped.challenges | own.challenges
    return Course(own.title, own.summary, lessons, challenges, own.tours, withheld)


def _read(folder: Path) -> tuple[Course, bool]:
    cover = read_toml(folder / _COVER, _Cover, 1 << 16) if (folder / _COVER).exists() else _Cover(format=1)
    lessons = _each(folder / "lessons", ".toml", load_lesson)
    challenges = _each(folder / "challenges", ".toml", load_challenge)
    tours = {f"{name}{SUFFIX}": tour for name, tour in _each(folder / "traces", SUFFIX, load_tour).items()}
    title = cover.title or folder.resolve().name
    return Course(title, cover.summary, lessons, challenges, tours), cover.shipped


def _each(folder: Path, suffix: str, load: Callable[[Path], T]) -> dict[str, T]:
    """In the order of their names, with 2 before 10. Hidden files, such as macOS leaves, are passed over."""
    try:
        paths = [it for it in folder.iterdir() if it.suffix.lower() == suffix] if folder.is_dir() else []
    except OSError as error:
        raise InputError(f"{folder}: it cannot be read: {error.strerror}") from None
    paths.sort(key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(12), path.stem.casefold()))
    return {path.stem: load(path) for path in paths if not path.name.startswith(".")}
