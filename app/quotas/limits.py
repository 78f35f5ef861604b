"""What one visitor of a classroom may use. docs/how-to/classroom.md lists the same numbers."""

from dataclasses import dataclass

MEGABYTE = 1 << 20


@dataclass(frozen=True)
class Limits:
    tabs: int = 4
    class_tabs: int = 200
    """Of all visitors together. Whoever clears the cookie is a new visitor, so this is the last word."""
    closed_seconds: float = 20
    """For which a tab is kept once its page has said goodbye, as it also does for a reload."""
    dropped_seconds: float = 10 * 60
    """For which it is kept if the connection just broke."""
    kept: int = 5
    """Pieces of work of each kind that are kept for recovery."""
    map_bytes: int = 64 * MEGABYTE
    """Of the maps among those."""

    message_bytes: int = MEGABYTE // 4
    typed: int = 10_000
    """Characters of conditions in the Open dialog."""
    messages_a_second: float = 200
    orders: int = 100
    """Steps and the like that may wait in one tab."""
    job_seconds: float = 5 * 60
    """Of the processor, and not of waiting for it."""
    job_bytes: int = 512 * MEGABYTE

    undo_bytes: int = 64 * MEGABYTE
    """Of the earlier problems and traces that one tab keeps for undo."""
    files: int = 50
    file_bytes: int = 16 * MEGABYTE
    """As it is sent, and again once it is unpacked."""
    upload_bytes: int = 64 * MEGABYTE
    pixels: int = 16_000_000
    fields: int = 200_000
    """In the protobuf of an ONNX file. A node has a few dozen."""
    values: int = 250_000
    """In all tensors of one run of a network."""
    numbers: int = 5_000_000
    """In a network's weights, in a property's boxes and conditions, or in the bounds of those conditions."""
    starts: int = 32
    """Of the search for witnesses, which a trace sets."""

    tiles: int = 250_000
    maps: int = 6
    """That one tab has turned away from."""
    map_side: int = 1600
    """In pixels."""


def megabytes(size: int) -> str:
    return f"{size / MEGABYTE:.3g} MB" if size < 999 * MEGABYTE else f"{size // MEGABYTE:,} MB"
