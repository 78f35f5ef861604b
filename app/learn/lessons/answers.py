"""Whether a typed answer matches a fact. Whatever the page shows for the fact is right."""

import math
import re
import unicodedata

from ....views.learn.prose import Fact, written
from ...session.fields import real_number

ROUNDING = 1e-9
_FEWEST_FIGURES, _MOST_FIGURES = 3, 12
"""The pictures print a number to three figures, or to more where its range is narrow."""
_ABSTRACTION = re.compile(r"a_?(\d+)")
_GROUPED = re.compile(r"[-−+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")


def matches(typed: str, fact: Fact, within: float) -> bool:
    """Raises InputError if the fact is a finite number, and the text is none."""
    typed = typed.strip().removesuffix("%").strip()
    if typed.replace("-", "−").casefold() == written(fact).replace("-", "−").casefold():
        return True
    if isinstance(fact, int) and (named := _ABSTRACTION.fullmatch(unicodedata.normalize("NFKC", typed))):
        typed = named[1]
    if not (isinstance(fact, int | float) and math.isfinite(fact)):
        return False
    return any(
        abs(number - fact) <= within + ROUNDING or number in _roundings(fact) for number in _readings(typed)
    )


def _readings(typed: str) -> list[float]:
    """The comma of 3,750 may group thousands, as the page's do, or be a decimal mark."""
    if not _GROUPED.fullmatch(typed):
        return [real_number(typed, "your answer")]
    texts = [typed.replace(",", ""), *[typed] * (typed.count(",") == 1 and "." not in typed)]
    return [real_number(text, "your answer") for text in texts]


def _roundings(fact: float) -> list[float]:
    """A count is never rounded."""
    if isinstance(fact, int):
        return []
    fewest = max(_FEWEST_FIGURES, min(len(f"{abs(fact):.0f}"), _MOST_FIGURES))
    rounded = (float(f"{fact:.{figures}g}") for figures in range(fewest, _MOST_FIGURES + 1))
    return [real_number(written(fact), "the answer"), *rounded]
