"""Names and numbers in the sentences of forms. A number is the very one that the property has."""

from collections.abc import Sequence

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_MOST_SIDES = 2


def variable(letter: str, index: int) -> str:
    return letter + str(index).translate(_SUBSCRIPTS)


def amount(value: float) -> str:
    return f"{value + 0:.10g}".replace("e-0", "e-").replace("-", "−")


def interval(low: float, high: float) -> str:
    return f"[{amount(low)}, {amount(high)}]"


def box_words(box: Sequence[tuple[float, float]]) -> str:
    if len(set(box)) == 1:
        return interval(*box[0]) + (str(len(box)).translate(_SUPERSCRIPTS) if len(box) > 1 else "")
    if len(box) <= _MOST_SIDES:
        return " × ".join(interval(*side) for side in box)
    return f"a box of {len(box):,} inputs"
