"""Writes a robustness property as a VNN-LIB file."""

from collections.abc import Sequence
from pathlib import Path


def write_class_wins(path: Path, box: Sequence[tuple[float, float]], label: int, classes: int) -> None:
    """Output `label` is above every other while each input stays in its (lower, upper) range of `box`."""
    rivals = [f"(>= Y_{rival} Y_{label})" for rival in range(classes) if rival != label]
    unsafe = rivals[0] if len(rivals) == 1 else f"(or {' '.join(f'(and {rival})' for rival in rivals)})"
    lines = [
        f"; Output {label} is above every other output throughout the input box.",
        "",
        *(f"(declare-const X_{i} Real)" for i in range(len(box))),
        *(f"(declare-const Y_{i} Real)" for i in range(classes)),
        "",
        "; The input box.",
        *(
            f"(assert ({relation} X_{i} {float(end)}))"
            for i, ends in enumerate(box)
            for relation, end in zip((">=", "<="), ends, strict=True)
        ),
        "",
        "; The unsafe outputs. The property holds if no input in the box gives one.",
        f"(assert {unsafe})",
    ]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")
