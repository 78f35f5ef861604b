"""The property in plain words."""

import math
import re
from dataclasses import replace

from torch import Tensor

from ..engine.forms.robustness import Robustness
from ..engine.specs.property import Condition, Property, Region
from .names import Names
from .numbers import brief, count, listed, pixel_amount, precise, superscript

_MOST_TERMS = 4
_LONG = 56
"""Letters."""


def _term(name: str, weight: float) -> str:
    """An output's name may itself be a sum, or have spaces."""
    if weight != 1 and re.search("^−| [+−] ", re.sub(r"‖.*?‖|\|.*?\||\(.*?\)", "", name)):
        name = f"({name})"
    factor = "" if abs(weight) == 1 else brief(abs(weight)) + "·" * (" " in name or "." in name)
    return f"{'−' if weight < 0 else '+'} {factor}{name}"


def _sum(names: Names, terms: list[tuple[int, float]]) -> str:
    parts = [_term(names.output(k), weight) for k, weight in terms[:_MOST_TERMS]]
    text = " ".join(parts).removeprefix("+ ") + (" + …" if len(terms) > _MOST_TERMS else "")
    return f"−{text[2:]}" if text.startswith("− ") else text


def _terms(row: Tensor) -> list[tuple[int, float]]:
    positions = row.nonzero()[:, 0]
    return list(zip(positions.tolist(), row[positions].tolist(), strict=True))


def _constant(value: float) -> str:
    return f"{value + 0:.6g}".replace("-", "−")


def margin_of(names: Names, condition: Condition, row: int) -> str:
    """The quantity that one inequality keeps positive: "y₀ − y₁"."""
    terms = sorted(_terms(condition.rows[row]), key=lambda term: term[1] < 0)
    offset = float(condition.offsets[row])
    if not terms:
        return _constant(offset)
    if offset > 0 and terms[0][1] < 0:
        return f"{_constant(offset)} − {_sum(names, terms)[1:]}"
    return _sum(names, terms) + (f" {'−' if offset < 0 else '+'} {_constant(abs(offset))}" if offset else "")


def _requirement(names: Names, condition: Condition, row: int) -> str:
    terms, offset = _terms(condition.rows[row]), float(condition.offsets[row])
    if not terms:
        return "true" if offset > 0 or (offset == 0 and condition.strict[row]) else "false"
    above, below = ("≥", "≤") if condition.strict[row] else (">", "<")
    left, right = [term for term in terms if term[1] > 0], [(k, -weight) for k, weight in terms if weight < 0]
    if not left:
        return f"{_sum(names, right) or 0} {below} {_constant(offset)}"
    if not right:
        return f"{_sum(names, left)} {above} {_constant(-offset)}"
    shift = f" {'+' if offset < 0 else '−'} {_constant(abs(offset))}" if offset else ""
    return f"{_sum(names, left)} {above} {_sum(names, right)}{shift}"


def on_inputs(names: Names, condition: Condition) -> Tensor:
    """Booleans [rows]: those that constrain the inputs alone."""
    rows = condition.rows
    return rows[:, names.on_inputs].count_nonzero(dim=1) == rows.count_nonzero(dim=1).clamp(min=1)


def _parted(names: Names, condition: Condition) -> tuple[Condition, str]:
    """The rows on the outputs, and in words the constraints that the other rows put on the inputs."""
    rows, premises = condition.rows, on_inputs(names, condition)
    if not premises.any() or premises.all():
        return condition, ""
    met = Condition(-rows[premises], -condition.offsets[premises], ~condition.strict[premises])
    shown = [_requirement(names, met, row) for row in range(min(len(met.rows), _MOST_TERMS))]
    shown = shown[:1] if len(shown) > 2 and sum(map(len, shown)) > _LONG else shown
    words = listed(shown + [f"{len(met.rows) - len(shown):,} more"] * (len(met.rows) > len(shown)))
    return Condition(rows[~premises], condition.offsets[~premises], condition.strict[~premises]), words


def without_premise(names: Names, region: Region) -> tuple[Region, str]:
    """The region less the constraints on the inputs that all its conditions share, and those in words."""
    if not names.on_inputs:
        return region, ""
    conditions, premises = zip(*(_parted(names, each) for each in region.conditions), strict=True)
    return (replace(region, conditions=conditions), premises[0]) if len(set(premises)) == 1 else (region, "")


def requirement(names: Names, condition: Condition) -> str:
    """What must hold for the outputs to be safe from one condition: "y₀ > y₁", or "y₀ > 0 if x₀ + x₁ ≤ 1"."""
    goal, premise = _parted(names, condition)
    return f"{_alternatives(names, goal)} if {premise}" if premise else _alternatives(names, goal)


def _alternatives(names: Names, condition: Condition) -> str:
    rows, outputs = len(condition.rows), condition.rows.shape[1] - names.extras
    if (
        rows == outputs - 1 > 1
        and not condition.offsets.any()
        and bool((condition.rows.sum(dim=1) == 0).all())
    ):
        used = condition.rows[:, :outputs].count_nonzero(dim=0)
        column = condition.rows[:, (common := int(used.argmax()))]
        if int(used.sum()) == 2 * rows and bool(used.all()) and abs(int(column.sign().sum())) == rows:
            return f"{names.output(common)} is not {'least' if column[0] > 0 else 'greatest'}"
    shown = [_requirement(names, condition, row) for row in range(min(rows, _MOST_TERMS))]
    shown = shown[:2] if rows > 3 and sum(map(len, shown)) > _LONG else shown
    return " or ".join(shown) + f" or {rows - len(shown)} more" * (rows > len(shown))


def _outputs(names: Names, region: Region) -> str:
    conditions = region.conditions
    rivals = (
        {int(condition.rows.argmin()) for condition in conditions} if region.favourite is not None else set()
    )
    if region.favourite is not None and len(rivals) == conditions[0].rows.shape[1] - names.extras - 1 > 1:
        return f"{names.label(region.favourite)} wins"
    if len(conditions) > _MOST_TERMS:
        parts = [requirement(names, conditions[0]), f"{len(conditions) - 1:,} more conditions hold"]
    else:
        parts = [requirement(names, condition) for condition in conditions]
    return " and ".join(
        f"({part})" if re.search(" (or|if) ", part) and len(parts) > 1 else part for part in parts
    )


def _inputs(names: Names, region: Region) -> str:
    widths = region.upper - region.lower
    if names.subject:
        return names.subject.inputs
    if (form := names.form) and form.norm == math.inf:
        limits = form.preparation.pixel_range
        scale = f" on a scale of {_constant(limits[0])} to {_constant(limits[1])}" if limits else ""
        what = "image with each pixel" if names.image else "input with each value"
        return f"every {what} within ±{pixel_amount(form.radius)}{scale}"
    if names.image:
        moving = int(widths.count_nonzero())
        if not moving:
            return "one image"
        which = "each pixel" if moving == len(widths) else f"{count(moving, 'pixel value')} each"
        units = " after normalising" if names.image.stretched else ""
        return f"every image with {which} within ±{brief(float(widths.max()) / 2)}{units}"
    sides = [
        f"[{precise(lower, upper - lower)}, {precise(upper, upper - lower)}]"
        for lower, upper in zip(region.lower[:64].tolist(), region.upper[:64].tolist(), strict=True)
    ]
    if len(set(sides)) == 1 and len(sides) == len(widths):
        return f"every x in {sides[0]}{superscript(len(sides)) if len(sides) > 1 else ''}"
    if len(sides) <= 2:
        return f"every x in {' × '.join(sides)}"
    return f"every x in a box of {len(widths):,} inputs"


def region_claim(names: Names, region: Region) -> str:
    limited = sum(len(group.positions) for group in region.groups)
    values = f", with {count(limited, 'input')} at listed values" if limited else ""
    region, premise = without_premise(names, region)
    return f"{_outputs(names, region)}, for {_inputs(names, region)}{premise and f' where {premise}'}{values}"


def claim(names: Names, property: Property) -> str:
    """The whole property in one line, as it was given."""
    if names.form_claim:
        return names.form_claim
    names, regions = names.given, property.stated.regions
    if len(regions) == 1:
        return region_claim(names, regions[0])
    asked = {_outputs(names, region) for region in regions[:17]}
    outputs = asked.pop() if len(asked) == 1 and len(regions) <= 17 else "the outputs are safe"
    return f"{outputs} throughout {len(regions):,} input boxes"


def preparation(form: Robustness) -> str:
    """What the network is given, in a sentence."""

    def shown(values: tuple[float, ...]) -> str:
        words = ", ".join(map(_constant, values[:_MOST_TERMS])) + ", …" * (len(values) > _MOST_TERMS)
        return words if len(values) == 1 else f"[{words}]"

    given = form.preparation
    order = " Its channels are in the order BGR." * given.bgr
    if set(given.mean) == {0} and set(given.deviation) == {1}:
        return f"The network gets these values as they are, not normalised.{order}"
    return f"The network gets (value − {shown(given.mean)}) / {shown(given.deviation)}.{order}"


def odd_radius(form: Robustness) -> str | None:
    """A warning for a radius that looks as if it were meant in other units."""
    low, high = form.preparation.pixel_range or (0, 0)
    if 0 < high - low <= form.radius:
        return (
            f"This radius spans the whole range, so it allows every input. Did you mean {form.radius:g}/255?"
        )
    if high - low >= 255 and 0 < form.radius < 0.25:
        return "This radius is a small part of one pixel level. On this scale, two levels are 2, not 2/255."
    return None


def misclassified(names: Names) -> str | None:
    if names.form is None or names.predicted in (None, names.form.label):
        return None
    found, wanted = names.label(names.predicted or 0), names.label(names.form.label)
    parts = "channel" if names.image else "column"
    return (
        f"The centre is misclassified: the network says {found}, not {wanted}, so the property is false at "
        f"any radius. Check the label, the mean and deviation, and the {parts} order."
    )
