"""Evaluations that the page has run are kept on disk as they grow, each in a folder of its own."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ....engine.evaluation.record import Evaluation
from ....engine.evaluation.resuming import Checkpoint
from ....engine.evaluation.storage import SUFFIX
from ....views.numbers import listed
from ...session.actions import file_name
from ...session.recovery import MOST_KEPT, MOST_MAP_BYTES, make_private


class KeptEvaluation(NamedTuple):
    time: float
    size: int
    file: Path

    @property
    def work(self) -> str:
        return self.file.parent.name


def title(evaluation: Evaluation) -> str:
    return f"{listed(evaluation.networks, 3)} on {evaluation.data.name}"


def kept_evaluations(folder: Path) -> list[KeptEvaluation]:
    """The newest first."""
    found = []
    for file in folder.glob(f"*/*{SUFFIX}"):
        with suppress(OSError):  # Another tab may be taking it away.
            found.append(KeptEvaluation((status := file.stat()).st_mtime, status.st_size, file))
    return sorted(found, reverse=True)


def start_keeping(evaluation: Evaluation, folder: Path, work: str, replacing: str | None) -> Checkpoint:
    """`replacing` is earlier work of which this has everything. The oldest go too, if there are too many."""
    for each in (folder, folder / work):
        make_private(each)
    checkpoint = Checkpoint(evaluation, folder / work / file_name(title(evaluation), SUFFIX))
    checkpoint.save()
    total = 0
    for place, kept in enumerate(it for it in kept_evaluations(folder) if it.work != work):
        total += kept.size
        if kept.work == replacing or place >= MOST_KEPT or total > MOST_MAP_BYTES:
            shutil.rmtree(kept.file.parent, ignore_errors=True)
    return checkpoint
