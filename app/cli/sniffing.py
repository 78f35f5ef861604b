"""Which kind of saved file a command was given."""

from contextlib import suppress
from pathlib import Path

_HEAD_BYTES = 128


def holds_tiling(file: Path) -> bool:
    """Whether the file is meant as a Tiler result. Its name counts only if its first bytes do not tell."""
    from ...engine.tiler.storage import SUFFIX, is_tiling
    from ...engine.traces import is_trace

    head = _head(file)
    return is_tiling(head) or (file.suffix.lower() == SUFFIX and not is_trace(head))


def holds_trace(file: Path) -> bool:
    from ...engine.traces import SUFFIX, is_trace

    return is_trace(_head(file)) or file.suffix.lower() == SUFFIX


def holds_certificate(file: Path) -> bool:
    from ...engine.certificates.files import SUFFIX, is_certificate

    return is_certificate(_head(file)) or (file.suffix.lower() == SUFFIX and not holds_trace(file))


def holds_evaluation(file: Path) -> bool:
    from ...engine.evaluation.storage import SUFFIX, is_evaluation

    return is_evaluation(_head(file)) or (file.suffix.lower() == SUFFIX and not holds_trace(file))


def holds_results(file: Path) -> bool:
    """Whether the file is meant as the table of a batch."""
    from ...engine.formats.result_rows import is_result_table
    from ...engine.traces import is_trace

    head = _head(file)
    return is_result_table(head) or (file.suffix.lower() == ".csv" and not is_trace(head))


def _head(file: Path) -> bytes:
    from ...engine.formats.files import read_head

    with suppress(OSError, ValueError):  # Its reader will say what is wrong.
        if file.is_file():
            return read_head(file, _HEAD_BYTES)
    return b""
