"""The files that a tab has been given, in a temporary folder.

Those of one drop lie together and apart from all others, so a model never finds another model's side file.
"""

import filecmp
import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path

from ...engine.certificates import files as certificates
from ...engine.errors import InputError
from ...engine.evaluation import storage as evaluations
from ...engine.foreign import importing
from ...engine.formats.files import MAX_FILE_BYTES, read_bytes, read_head
from ...engine.formats.recognition import Kind, recognise
from ...engine.formats.result_rows import is_result_table
from ...engine.forms.centres import IMAGE_SUFFIXES
from ...engine.tiler.storage import is_tiling
from ...engine.traces import MAX_TRACE_BYTES, SUFFIX, is_trace
from ..quotas.limits import Limits, megabytes
from ..quotas.turns import current_limits

MAX_FOLDER_BYTES = 4 * MAX_FILE_BYTES
_HEAD_BYTES = 1 << 16
_UNFIT = re.compile(r'[\x00-\x1f/\\:*?"<>|]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', re.IGNORECASE)


class Role(Enum):
    TRACE = auto()
    NETWORK = auto()
    PROPERTY = auto()
    EXAMPLES = auto()
    OTHER = auto()
    """Perhaps a model's side file."""
    TILING = auto()
    RESULTS = auto()
    """The table of a batch."""
    EVALUATION = auto()
    CERTIFICATE = auto()
    FOREIGN_RUN = auto()
    """Another verifier's proof or log."""


_SUFFIXES = {
    ".nc": Role.TILING,
    SUFFIX: Role.TRACE,
    certificates.SUFFIX: Role.CERTIFICATE,
    **dict.fromkeys(importing.SUFFIXES, Role.FOREIGN_RUN),
    evaluations.SUFFIX: Role.EVALUATION,
    ".onnx": Role.NETWORK,
    ".nnet": Role.NETWORK,
    ".vnnlib": Role.PROPERTY,
    **dict.fromkeys((*IMAGE_SUFFIXES, ".npy", ".csv", ".tsv"), Role.EXAMPLES),
    **dict.fromkeys((".data", ".onnx_data", ".weight", ".bias"), Role.OTHER),
}
_KINDS = {Kind.ONNX: Role.NETWORK, Kind.NNET: Role.NETWORK, Kind.VNNLIB: Role.PROPERTY}


class Uploads:
    def __init__(self, parent: Path | None = None) -> None:
        """In a classroom, `parent` has the folders of all of one visitor's tabs."""
        self._parent, self._limits = parent, current_limits()
        self._folder: Path | None = None
        self._taken: dict[str, Path] = {}

    def path(self, name: str) -> Path:
        """Where the latest file of that name is kept."""
        arrival = self._arrival(name)
        return self._taken.get(arrival.name, arrival)

    def take(self, names: Sequence[str]) -> list[str]:
        """Put away the files of one drop. Returns the names under which they replace other contents."""
        if not (arrivals := [file for file in map(self._arrival, names) if file.is_file()]):
            return []
        folder, replacing, earlier = Path(tempfile.mkdtemp(dir=arrivals[0].parent)), [], set[Path]()
        for arrival in arrivals:
            old, new = self._taken.get(arrival.name), arrival.replace(folder / arrival.name)
            self._taken[arrival.name] = new
            with suppress(OSError):  # The old one may have been moved away.
                replacing += [arrival.name] if old and not filecmp.cmp(old, new, shallow=False) else []
            earlier |= {old.parent} if old else set()
        for each in earlier:
            self._release(each)
        return replacing

    def put_beside(self, name: str, model: str) -> None:
        """Give a model a side file that has come later."""
        old = self.path(name)
        self._taken[old.name] = old.replace(self.path(model).with_name(old.name))

    def is_side_file(self, name: str, model: str) -> bool:
        """Whether the model names the file."""
        try:
            return name.encode("utf-8") in read_bytes(self.path(model))
        except InputError:
            return False

    def _release(self, folder: Path) -> None:
        """Delete the replaced files of a drop. A side file stays for as long as its model does."""
        live = [file.name for file in self._taken.values() if file.parent == folder]
        models = list(filter(self._is_network, live))
        for file in list(folder.iterdir()):
            if file.name not in live and not any(self.is_side_file(file.name, model) for model in models):
                with suppress(OSError):
                    file.unlink()

    def _is_network(self, name: str) -> bool:
        try:
            return self.role(name) is Role.NETWORK
        except InputError:
            return False

    def _arrival(self, name: str) -> Path:
        """Whatever the name holds, this is inside the folder."""
        if self._folder is None:
            if self._parent:
                self._parent.mkdir(parents=True, exist_ok=True)
            self._folder = Path(tempfile.mkdtemp(prefix="zonoscope-", dir=self._parent))
        end = name.encode("utf-8", "replace")[-200:].decode("utf-8", "ignore")
        return self._folder / (_UNFIT.sub("_", end) or "_")

    def admit(self, name: str, size: int) -> Path:
        """The path for a file of that size, if it is within the limits."""
        path = self._arrival(name)
        if self._limits:
            _check_room(path, size, self._parent or path.parent, self._limits)
        limit = MAX_TRACE_BYTES if name.lower().endswith(SUFFIX) else MAX_FILE_BYTES
        if size > limit:
            raise InputError(f"{name}: the file is too large: {size:,} bytes, and the limit is {limit:,}")
        if size + sum(_sizes(path.parent, path)) > MAX_FOLDER_BYTES:
            raise InputError(f"{name}: this tab's files would pass {MAX_FOLDER_BYTES:,} bytes; use a new tab")
        return path

    def role(self, name: str) -> Role:
        """What a file is for. Raises InputError, with advice, for a known kind that cannot be used."""
        head, suffix = self._head(name), Path(name.lower().removesuffix(".gz")).suffix
        if is_trace(head):
            return Role.TRACE
        if certificates.is_certificate(head):
            return Role.CERTIFICATE
        if evaluations.is_evaluation(head):
            return Role.EVALUATION
        if is_tiling(head):
            return Role.TILING
        if is_result_table(head):
            return Role.RESULTS
        named, kind = _SUFFIXES.get(suffix), recognise(head, name)
        if named and named not in _KINDS.values():
            return named
        if kind is not Kind.UNKNOWN and kind not in _KINDS:
            raise InputError(f"{name}: this is {kind.value}")
        return _KINDS.get(kind, Role.EXAMPLES if suffix == ".txt" else Role.OTHER)

    def _head(self, name: str) -> bytes:
        try:
            return read_head(self.path(name), _HEAD_BYTES)
        except OSError:
            raise InputError(f"{name}: the file did not arrive; drop it again") from None

    def clear(self) -> None:
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)


def _sizes(folder: Path, but: Path) -> list[int]:
    sizes = []
    for top, _, names in os.walk(folder):
        for file in {Path(top, name) for name in names} - {but}:
            with suppress(OSError):  # Another thread may be moving it.
                sizes.append(file.stat().st_size)
    return sizes


def _check_room(path: Path, size: int, visitor: Path, limits: Limits) -> None:
    if size > limits.file_bytes:
        raise InputError(
            f"{path.name}: the file has {megabytes(size)}, and this classroom server takes "
            f"{megabytes(limits.file_bytes)}"
        )
    sizes = [size, *_sizes(visitor, path)]
    if len(sizes) > limits.files or sum(sizes) > limits.upload_bytes:
        raise InputError(
            f"{path.name}: this classroom server keeps {limits.files} files and "
            f"{megabytes(limits.upload_bytes)} for you. Save your work and close a tab, which frees its files"
        )
