"""Several network files in one text: VNN-COMP's list, which is never evaluated, or `f=a.onnx g=b.onnx`."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from ..errors import InputError
from .files import AnyPath, stem

_QUOTED = r"""\s*('[^']*'|"[^"]*")\s*"""
_PAIR = re.compile(rf"\s*[(\[]{_QUOTED},{_QUOTED},?\s*[)\]]\s*(?:,|$)")
_LIST = re.compile(r"\[\s*[(\[]\s*['\"]")
_NAME = re.compile(r"(?:^|\s)([^\W\d][\w-]*)=")


def is_list(text: str) -> bool:
    """Whether the text has one of the two forms. A file's name may have that too."""
    return bool(_LIST.match(text) or (_NAME.match(text) and len(_NAME.findall(text)) > 1))


def network_paths(text: str) -> dict[str, str]:
    """The files by network name. Text that is one file's name gives that file the name ""."""
    if not is_list(text) or Path(text).exists():
        return {"": text}
    if not _LIST.match(text):
        _, *parts = _NAME.split(text)
        return named_paths(zip(parts[::2], map(str.strip, parts[1::2]), strict=True))
    body, pairs, position = text.rstrip()[1:-1].rstrip(), [], 0
    while found := _PAIR.match(body, position):
        pairs.append((found[1][1:-1], found[2][1:-1].replace("\\\\", "\\")))
        position = found.end()
    if position < len(body) or not text.rstrip().endswith("]"):
        raise InputError("the list of networks cannot be read: expected [('f', 'a.onnx'), ('g', 'b.onnx')]")
    return named_paths(pairs)


def named_paths(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    paths: dict[str, str] = {}
    for name, path in pairs:
        if not (name and path):
            raise InputError(f"the network {name or path!r} needs both a name and a file, as in f=a.onnx")
        if name in paths:
            raise InputError(f"the network {name!r} is given twice")
        paths[name] = path
    return paths


def problem_name(networks: Iterable[AnyPath], property: AnyPath) -> str:
    """From the names of its files."""
    return f"{', '.join(dict.fromkeys(map(stem, networks)))} · {stem(property)}"


def cell_name(cell: str) -> str:
    """How the file or files in a cell of a list, from any system, appear in their problem's name."""
    files = [cell]
    with suppress(InputError):
        files = list(network_paths(cell).values())
    return ", ".join(dict.fromkeys(stem(PureWindowsPath(file).name) for file in files))
