"""Numbers as the page prints them."""

import itertools
import math
from collections.abc import Iterable, Iterator

from ..engine.specs.property import TIE

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def number(value: float, scale: float = 0.0) -> str:
    """About three figures. What is mere rounding next to `scale` prints as 0."""
    size = abs(value)
    if math.isnan(value):
        return "–"
    if math.isinf(value):
        text = "∞"
    elif size <= 1e-9 * scale or size <= TIE:
        return "0.00"
    elif not 1e-3 <= size < 1e6:
        text = f"{size:.1e}".replace("e-0", "e−").replace("e-", "e−").replace("e+0", "e").replace("e+", "e")
    else:
        size *= 1 + 1e-9  # An exact half such as 5.625 rounds up, whichever way rounding has moved it.
        text = (
            f"{size:.{0 if size >= 1000 else 1 if size >= 100 else 2 if size >= 0.1 else 3 + (size < 0.01)}f}"
        )
    return f"−{text}" if value < 0 else text


def margin_text(value: float, scale: float) -> str:
    """A bound or a margin. One that is 0 but for the allowance for rounding, next to `scale`, prints as 0."""
    return number(value, 0.1 * scale if value < 0 and math.isfinite(scale) else 0.0)


def rounded_up(value: float) -> str:
    """An upper bound, to three figures and never below itself."""
    if not 0 < value < math.inf:
        return number(value)
    unit = 10.0 ** (math.floor(math.log10(value)) - 2)
    return (
        f"{math.ceil(value / unit) * unit:.3g}" if value >= 1e6 else f"{math.ceil(value / unit) * unit:.6g}"
    )


def brief(value: float, scale: float = 0.0) -> str:
    """As `number`, without trailing zeros."""
    text = number(value, scale)
    return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text


def precise(value: float, width: float, figures: int = 3) -> str:
    """With enough figures to place the value in a range of the given width."""
    if not (value and math.isfinite(value) and 0 < width < abs(value) * 4):
        return brief(value, width)
    figures = min(figures + max(math.ceil(math.log10(abs(value) / width)), 0), 12)
    return f"{value:.{max(figures, min(len(f'{abs(value):.0f}'), 7))}g}".replace("-", "−")


def span(lower: float, upper: float, figures: int = 3) -> str:
    return " … ".join(precise(end, upper - lower, figures) for end in (lower, upper))


def pixel_amount(value: float) -> str:
    """A radius, in 255ths if it is a whole number of them."""
    levels = round(value * 255)
    return f"{levels}/255" if 0 < value < 1 and levels / 255 == value and levels % 51 else f"{value:.10g}"


def count(amount: int, noun: str, plural: str | None = None) -> str:
    return f"{amount:,} {noun if amount == 1 else plural or noun + 's'}"


def listed(names: Iterable[str], most: int = 5) -> str:
    """Such as "a, b and c". Of more than `most`, the rest are only counted."""
    *first, last = shown = list(names)
    if len(shown) > most:
        first, last = shown[:most], f"{len(shown) - most:,} more"
    return f"{', '.join(first)} and {last}" if first else last


def numbered(label: str) -> Iterator[str]:
    """The label, and then those for further things of the same name."""
    yield label
    yield from (f"{label} ({place})" for place in itertools.count(2))


def subscript(*indices: int) -> str:
    return ",".join(str(index).translate(_SUBSCRIPTS) for index in indices)


def superscript(power: int) -> str:
    return str(power).translate(_SUPERSCRIPTS)


def short_digest(digest: str | None) -> str | None:
    """Enough of a SHA-256 to tell a person's files apart."""
    return digest and digest[:12]
