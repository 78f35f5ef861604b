"""A region of a map in words, for the page and the command line."""

from ...engine.tiler.description import Description
from ...engine.tiler.measure import ENCLOSURE
from ...engine.tiler.region import Region
from ...engine.tiler.scene import Variable
from ..numbers import listed, number, precise, rounded_up

_END, _MOST_CAUSES, _NEGLIGIBLE = 0.3, 3, 0.005
"""A range within this share of a variable's end is called low or high."""


def place_words(scene: Description, region: Region) -> str:
    """Such as "high angle (52 to 60 degrees), any shift"."""
    return ", ".join(map(_range_words, scene.variables, region.low, region.high))


def _range_words(v: Variable, low: float, high: float) -> str:
    if v.discrete:
        return v.describe(low)
    if (low, high) == (v.low, v.high):
        return f"any {v.name}"
    ends = " to ".join(precise(end, high - low, 2) for end in (low, high)) + f" {v.unit}".rstrip()
    reach = _END * (v.high - v.low)
    side = "low" if high <= v.low + reach else "high" if low >= v.high - reach else None
    return f"{side} {v.name} ({ends})" if side else f"{v.name} {ends}"


def error_words(scene: Description, region: Region) -> str:
    if scene.classes:
        if region.seen >= 0:
            return f"a wrong class leads by {number(region.seen)}"
        return f"undecided: the true class leads by {number(-region.seen)} or more in the states tried"
    real = f"real error {number(region.seen)}"
    if not scene.certified:
        return real
    return f"{real}, slack {number(max(region.bound - region.seen, 0))}, bound {rounded_up(region.bound)}"


def slack_words(scene: Description, region: Region) -> str:
    """Empty if the causes are not known."""
    total = sum(slack for _, slack in region.causes)
    causes = sorted((it for it in region.causes if it[1] >= _NEGLIGIBLE * total), key=lambda it: -it[1])
    names = {ENCLOSURE: "the scene's enclosure" + " and noise" * bool(scene.noise)}
    words = [f"{slack / total:.0%} from {names.get(name, name)}" for name, slack in causes[:_MOST_CAUSES]]
    if rest := sum(slack for _, slack in causes[_MOST_CAUSES:]):
        words.append(f"{rest / total:.0%} from the rest")
    return listed(words) if words else ""
