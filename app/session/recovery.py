"""Work is kept on disk as it is done, so that a closed tab or a killed server loses none of it.

Each piece of work has a folder with a summary. A trace's also has its problem, written once, and its tree,
written at each change. A map's has its result file.
"""

import json
import os
import shutil
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import accumulate
from pathlib import Path
from typing import Any

import platformdirs
from pydantic import TypeAdapter

from ...engine.errors import InputError
from ...engine.formats.atomic import write_atomically
from ...engine.formats.files import read_bytes
from ...engine.forms.robustness import robustness_of
from ...engine.search.options import Options, Tactic
from ...engine.tiler.storage import load_tiling, save_tiling
from ...engine.tiler.tiling import Tiling
from ...engine.traces import (
    MAX_TRACE_BYTES,
    Saved,
    problem_bytes,
    problem_digest,
    read_parts,
    tree_bytes,
)
from ...engine.traces.archive import Archive
from ...engine.traces.fields import to_json
from ...engine.traces.problems import stored_digest
from ...views.claim import claim
from ...views.names import Names
from .history import Moment, SampleChoice

MOST_KEPT = 20
"""Of each kind."""
MOST_MAP_BYTES = 2 << 30
_PROBLEM, _TREE, _MAP, _SUMMARY = "problem.zip", "tree.zip", "map.nc", "summary.json"


class Kind(StrEnum):
    """A piece of work only ever takes the place of an older one of its own kind."""

    TRACE = "trace"
    SPARE = "spare"
    """A trace that is easily had again: a run at one more radius, or the earlier copy of restored work."""
    PROBLEM = "problem"
    """A property that was made with a form, and nothing more."""
    MAP = "map"


@dataclass(frozen=True)
class Kept:
    """The fields after `offer` may be missing from a summary."""

    work: str
    name: str
    fixes: int
    time: float
    unchecked: bool
    offer: bool = True
    """False once it has been saved to a file, restored or waved away. It can still be restored from Open."""
    kind: Kind = Kind.TRACE
    digest: str | None = None
    """Of a trace's problem. See `Recovery.digest`."""
    sample: SampleChoice | None = None
    radius: float | None = None
    """Of a robustness property, whose name is the same at every radius."""
    claim: str = ""
    """A trace's property in words."""
    tiles: int = 0
    """How many a map's run has bounded."""
    finished: bool = False
    """Whether a map's run came to its end."""


_KEPT = TypeAdapter(Kept)


class Recovery:
    def __init__(
        self, folder: Path | None = None, most: int = MOST_KEPT, map_bytes: int = MOST_MAP_BYTES
    ) -> None:
        home = os.environ.get("ZONOSCOPE_HOME") or platformdirs.user_state_dir("zonoscope", appauthor=False)
        self.folder = folder or Path(home, "recovery")
        self._most, self._map_bytes = most, map_bytes
        self._lock, self._map_lock = threading.RLock(), threading.Lock()

    def kept(self) -> list[Kept]:
        """The newest first. A folder that is damaged or half written is passed over."""
        found = (self.find(summary.parent.name) for summary in self.folder.glob(f"*/{_SUMMARY}"))
        return sorted(filter(None, found), key=lambda kept: -kept.time)

    def find(self, work: str) -> Kept | None:
        """`work` names a folder, so it must not come from a page."""
        with suppress(OSError, ValueError, OverflowError):
            kept = _KEPT.validate_python(json.loads((self.folder / work / _SUMMARY).read_bytes()))
            time.localtime(kept.time)
            return replace(kept, work=work)
        return None

    def write(self, moment: Moment, tactic: Tactic, restored: str | None = None) -> None:
        """`restored` is the work of which this is a new copy. The old one then counts as spare."""
        folder, trace = self.folder / moment.work, moment.trace.prefix(moment.length)
        form = robustness_of(trace.problem)
        kept = Kept(
            moment.work,
            trace.problem.name,
            trace.fixes,
            time.time(),
            moment.unchecked,
            kind=_kind(moment),
            digest=problem_digest(trace.problem),
            sample=moment.sample,
            radius=form.radius if form else None,
            claim=claim(Names(trace.problem, form), trace.problem.property),
        )
        with self._lock:
            if not (folder / _PROBLEM).exists():
                make_private(folder)
                write_atomically(folder / _PROBLEM, problem_bytes(trace.problem))
            write_atomically(
                folder / _TREE, tree_bytes(trace, Options(tactic, trace.search), moment.detached)
            )
            if restored:
                self._amend(restored, offer=False, kind=Kind.SPARE)
            self._enter(kept)

    def read(self, kept: Kept) -> Saved:
        try:
            return read_parts(self._part(kept, _PROBLEM), self._part(kept, _TREE))
        except InputError as error:
            raise InputError(f"{kept.name} cannot be restored: {error}") from None

    def digest(self, kept: Kept) -> str | None:
        """The `problem_digest` of a kept trace. If its summary has none, that is worked out and added."""
        if kept.digest is None and kept.kind is not Kind.MAP:
            with suppress(InputError):
                digest = stored_digest(Archive(self._part(kept, _PROBLEM)))
                self._amend(kept.work, digest=digest)
                return digest
        return kept.digest

    def write_map(self, work: str, name: str, tiling: Tiling, unchecked: bool) -> None:
        """`work` is the same for every run of one map. One that got further than this is left as it is."""
        kept = Kept(
            work,
            name,
            0,
            time.time(),
            unchecked,
            kind=Kind.MAP,
            tiles=tiling.bounded,
            finished=tiling.complete,
        )
        with self._map_lock:  # A large map takes seconds, which neither a trace nor the page should wait for.
            if (old := self.find(work)) and (old.finished, old.tiles) >= (kept.finished, kept.tiles):
                return
            make_private(self.folder / work)
            save_tiling(tiling, self.folder / work / _MAP)
            with self._lock:
                self._enter(kept)

    def read_map(self, kept: Kept) -> Tiling:
        try:
            return load_tiling(self.folder / kept.work / _MAP)
        except InputError as error:
            raise InputError(f"{kept.name} cannot be restored: {error}") from None

    def withdraw(self, work: str) -> None:
        """Stop offering a piece of work."""
        self._amend(work, offer=False)

    def _part(self, kept: Kept, name: str) -> bytes:
        return read_bytes(self.folder / kept.work / name, MAX_TRACE_BYTES)

    def _amend(self, work: str, **changes: Any) -> None:
        with self._lock, suppress(InputError):
            if kept := self.find(work):
                self._summarise(replace(kept, **changes))

    def _summarise(self, kept: Kept) -> None:
        write_atomically(self.folder / kept.work / _SUMMARY, to_json(vars(kept)))

    def _enter(self, kept: Kept) -> None:
        """Write the summary, and let the oldest of its kind go if there are too many."""
        old = self.find(kept.work)
        self._summarise(kept)
        if old and old.kind is kept.kind and kept.kind is not Kind.MAP:
            return
        alike = [kept, *(it for it in self.kept() if it.kind is kept.kind and it.work != kept.work)]
        totals = accumulate(_size(self.folder / it.work / _MAP) for it in alike)
        room = min(self._most, max(sum(total <= self._map_bytes for total in totals), 1))
        for surplus in alike[room:]:
            shutil.rmtree(self.folder / surplus.work, ignore_errors=True)


def make_private(folder: Path) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from None


def _kind(moment: Moment) -> Kind:
    if moment.bookmarked or moment.trace.found_by_hand:
        return Kind.TRACE
    if not moment.length:
        return Kind.PROBLEM
    return Kind.SPARE if moment.radius_trial else Kind.TRACE


def _size(file: Path) -> int:
    try:
        return file.stat().st_size
    except OSError:
        return 0
