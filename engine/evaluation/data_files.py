"""Data sets in files: .npy, .npz, CSV, and images in a folder for each class. Nothing is unpickled."""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from pathlib import Path, PurePosixPath

import numpy as np

from ..errors import InputError
from ..formats.files import MAX_FILE_BYTES, decode, naming, read_bytes
from ..formats.tables import read_rows
from ..forms.centre_columns import LABEL_NAME
from ..forms.centres import IMAGE_SUFFIXES, NPY_MAGIC, Examples, examples_in, read_array, read_examples
from ..graph.network import Network
from ..traces.archive import ZIP_ERRORS, ZIP_MAGIC
from .data_set import DataSet, Reading, check_size, data_set, label_texts

Members = Mapping[PurePosixPath, Callable[[], bytes]]

_INPUTS = re.compile(r"x|images?|inputs?|data|features|arr_0", re.IGNORECASE)
_LABELS = re.compile(r"y|labels?|targets?|arr_1", re.IGNORECASE)
_TEST = re.compile(r"^test_?|_?test$", re.IGNORECASE)


def read_data_set(path: Path, labels: Path | None, network: Network, reading: Reading) -> DataSet:
    """`labels` is a file that has them, in place of any that `path` has."""
    given = None if labels is None else _read_labels(labels)
    with naming(path):
        files: list[str] = []
        if path.is_dir():
            found = (file for file in path.rglob("*") if file.is_file())
            members = {
                PurePosixPath(file.relative_to(path).as_posix()): partial(read_bytes, file) for file in found
            }
            examples, files = _images(members, given, network, reading)
        elif (data := read_bytes(path)).startswith(ZIP_MAGIC):
            with zip_members(data) as unpacked:
                if unpacked and all(name.suffix == ".npy" for name in unpacked):
                    examples = _arrays(unpacked, given, network)
                else:
                    examples, files = _images(unpacked, given, network, reading)
        else:
            examples = read_examples(data, path.name, network)
            examples = replace(examples, labels=given or examples.labels)
        if not examples.labels:
            raise InputError("the inputs have no labels: give those too, as a .npy or CSV file")
        return data_set(path.resolve().name, examples, network, reading, files)


def holds_labels(path: Path) -> bool:
    """Whether a file can be read as labels. For telling them from the inputs, when both are dropped."""
    try:
        return bool(_read_labels(path))
    except InputError:
        return False


@contextmanager
def zip_members(data: bytes) -> Iterator[Members]:
    """Each member's name, and what reads it."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            entries = [entry for entry in archive.infolist() if not entry.is_dir()]
            if (size := sum(entry.file_size for entry in entries)) > 2 * MAX_FILE_BYTES:
                raise InputError(
                    f"the file is too large: {size:,} bytes unpacked, past {2 * MAX_FILE_BYTES:,}"
                )

            def read(entry: zipfile.ZipInfo) -> bytes:
                with archive.open(entry) as member:
                    return member.read(entry.file_size + 1)  # With no count, it unpacks past a false size.

            yield {PurePosixPath(entry.filename): partial(read, entry) for entry in entries}
    except InputError:
        raise
    except ZIP_ERRORS as error:
        raise InputError(f"the archive is damaged or cut short: {error}") from None


def _read_labels(path: Path) -> tuple[str, ...]:
    with naming(path):
        data = read_bytes(path)
        if data.startswith(NPY_MAGIC):
            return label_texts(read_array(data))
        if data.startswith(ZIP_MAGIC):
            with zip_members(data) as members:
                return label_texts(read_array(members[_chosen(members, _LABELS, "labels")]()))
        return _label_column(decode(data))


def _label_column(text: str) -> tuple[str, ...]:
    """One line of labels, one column, or the last of two: pandas writes an index first."""
    rows = read_rows(text)
    if len(rows) == 1:
        return tuple(rows[0].label(column) for column in range(len(rows[0].cells)))
    heads = rows[0].cells if rows else ()
    named = [column for column, cell in enumerate(heads) if LABEL_NAME.fullmatch(cell)]
    if not rows or (len(heads) > 2 and not named):
        raise InputError(f"the table has {len(heads):,} columns: expected one, or one that is named label")
    column = named[0] if named else len(heads) - 1
    header = named or not heads[0] or (not rows[0].is_number(column) and rows[1].is_number(column))
    return tuple(row.label(column) for row in rows[bool(header) :])


def _arrays(members: Members, labels: tuple[str, ...] | None, network: Network) -> Examples:
    name = _chosen(members, _INPUTS, "inputs")
    examples, taken = (
        examples_in(read_array(members[name]()), network),
        [f"{name.stem} is taken as the inputs"],
    )
    if labels is None and len(members) > 1:
        name = _chosen(members, _LABELS, "labels")
        labels = label_texts(read_array(members[name]()))
        taken.append(f"{name.stem} as the labels")
    remarks = (f"{', and '.join(taken)}.",) * (len(members) > len(taken))
    return replace(examples, labels=labels or (), remarks=(*remarks, *examples.remarks))


def _chosen(members: Members, usual: re.Pattern[str], what: str) -> PurePosixPath:
    """The only array, or the one with a usual name. Where there is a test set too, it is that one's."""
    fitting = [name for name in members if len(members) == 1 or usual.fullmatch(_TEST.sub("", name.stem))]
    if len(chosen := [name for name in fitting if _TEST.search(name.stem)] or fitting) != 1:
        names = ", ".join(name.stem[:40] for name in list(members)[:10])
        raise InputError(f"it is not clear which array has the {what} ({names}): name the two x and y")
    return chosen[0]


def _images(
    members: Members, labels: tuple[str, ...] | None, network: Network, reading: Reading
) -> tuple[Examples, list[str]]:
    """The classes take turns, so that the first few inputs have them all. Given `labels` go by file name."""
    shown = [name for name in members if not any(part.startswith((".", "__MACOSX")) for part in name.parts)]
    images = sorted((name for name in shown if name.suffix.lower() in IMAGE_SUFFIXES), key=_natural)
    if not images:
        raise InputError("it holds no images, and it is no .npz file of arrays")
    remarks = [f"{len(shown) - len(images):,} of its files are no images."] * (len(shown) > len(images))
    if labels is None:
        if len({name.parent.parent for name in images}) > 1 or not images[0].parent.name:
            raise InputError(
                "expected a folder for each class, side by side, with the images directly in them; or else "
                "a file of labels, in the order of the images' names"
            )
        folders: dict[str, list[PurePosixPath]] = {}
        for name in images:
            folders.setdefault(name.parent.name, []).append(name)
        images = [name for turn in zip_longest(*folders.values()) for name in turn if name]
        labels = tuple(name.parent.name for name in images)
        if not reading.classes and all(map(str.isdigit, folders)) and list(folders) != sorted(folders):
            remarks.append(
                "A folder's name is taken as its class's number, whereas torchvision sorts 10 before 2."
            )
    elif len(labels) != len(images):
        raise InputError(f"there are {len(images):,} images, but {len(labels):,} labels")
    check_size(len(taken := images[: reading.first]), network)
    values, said = np.zeros((len(images), network.size(0)), np.uint8), Counter[str]()
    for place, name in enumerate(taken):
        with naming(name):
            one = read_examples(members[name](), name.name, network)
        values[place] = one.values[0]
        said.update(one.remarks)
    remarks += (f"Of {times:,} of the images: {remark}" for remark, times in said.most_common(3))
    return Examples(values, labels, tuple(remarks), photo=True), list(map(str, taken))


def _natural(name: PurePosixPath) -> list[tuple[int, str]]:
    """2.png comes before 10.png."""
    return [(int(part), "") if part.isdecimal() else (-1, part) for part in re.split(r"(\d+)", str(name))]
