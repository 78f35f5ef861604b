"""Keeps an evaluation in a file as it grows, and goes on from what that file had."""

import os
import time
from itertools import count
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..formats.saving import onnx_of
from .record import Evaluation, Findings
from .storage import load_evaluation, save_evaluation

_SECONDS_BETWEEN_SAVES, _SHARE_OF_TIME = 5.0, 0.03


def take_over(new: Evaluation, old: Evaluation) -> bool:
    """Copy all that `new` would find again. Says whether that is everything that `old` knows."""
    if not new.data.same_as(old.data):
        return False
    sources, whole = (
        {onnx_of(it.network): it for it in new.findings.values()},
        set(old.radii) <= set(new.radii),
    )
    for earlier in old.findings.values():
        if (found := sources.get(onnx_of(earlier.network))) is None:
            whole = False
        else:
            whole &= _copy(new, found, old, earlier)
            new.seconds = old.seconds
    return whole


def _copy(new: Evaluation, found: Findings, old: Evaluation, earlier: Findings) -> bool:
    for index, point in earlier.counterexamples.items():
        found.falsify(index, earlier.broken[index], point)
    _, places, old_places = np.intersect1d(new.radii, old.radii, return_indices=True)
    pairs = [
        (k, j) for k, it in enumerate(new.methods) for j, was in enumerate(old.methods) if was.within(it)
    ]
    for k, j in pairs:
        found.proved[k] = np.maximum(found.proved[k], earlier.proved[j])
        fixes = earlier.fixes[j][:, old_places]
        proved = np.array(old.radii)[old_places] <= earlier.proved[j][:, None]
        found.fixes[k][:, places] = np.where(proved | new.methods[k].within(old.methods[j]), fixes, -1)
    if len(places) == len(new.radii) and len({k for k, _ in pairs}) == len(new.methods):
        found.screened |= earlier.screened
    return len({j for _, j in pairs}) == len(old.methods)


class Checkpoint:
    """An earlier file is renamed, at the first save, unless the new evaluation has all of it."""

    def __init__(self, evaluation: Evaluation, path: Path, fresh: bool = False) -> None:
        self._evaluation, self._path = evaluation, path
        self._due = time.monotonic() + _SECONDS_BETWEEN_SAVES
        self.aside: Path | None = None
        """Where the earlier file goes."""
        self.resumed = False
        if path.is_file() and path.stat().st_size:
            old = load_evaluation(path)
            if fresh or not take_over(evaluation, old):
                names = (path.with_name(f"{path.stem}.earlier-{n}{path.suffix}") for n in count(1))
                self.aside = next(name for name in names if not os.path.lexists(name))
            self.resumed = evaluation.seconds > 0
        elif path.is_dir() or not path.absolute().parent.is_dir():
            raise InputError(f"{path}: expected the name of a file, in a folder that exists")

    def save_if_due(self) -> None:
        if (began := time.monotonic()) > self._due:
            self.save()
            self._due = began + max(_SECONDS_BETWEEN_SAVES, (time.monotonic() - began) / _SHARE_OF_TIME)

    def save(self) -> None:
        if self.aside and not self.aside.exists():
            try:
                self._path.rename(self.aside)
            except OSError as error:
                raise InputError(f"{self._path}: the file cannot be renamed: {error.strerror}") from None
        save_evaluation(self._evaluation, self._path)
