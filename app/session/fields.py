"""Values typed into the page, or sent by it."""

import math
import re

from ...engine.errors import InputError


def _quoted(value: object) -> str:
    return repr(str(value)[:40]) if str(value).strip() else "empty"


def whole_number(value: object, name: str, least: int, most: int) -> int:
    try:
        number = int(str(value)[:40])
    except ValueError:
        number = least - 1
    if not least <= number <= most:
        raise InputError(f"{name} is {_quoted(value)}: expected a whole number from {least} to {most}")
    return number


def real_number(value: object, name: str) -> float:
    """A decimal, with a point or a comma, or a fraction such as 2/255."""
    above, slash, below = str(value).replace("−", "-").replace(",", ".").partition("/")
    try:
        number = float(above) / (float(below) if slash else 1)
    except (ValueError, ZeroDivisionError):
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{name} is {_quoted(value)}: expected a number, as a decimal or a fraction")
    return number


def form_fields(form: object) -> dict[str, str]:
    if not isinstance(form, dict):
        raise InputError("the form is not understood; reload the page")
    return {str(name): str(value) for name, value in form.items()}


def real_numbers(text: str, name: str) -> tuple[float, ...]:
    """A list such as `0.49, 0.48, 0.45` or `[0,49; 0,48; 0,45]`. A comma separates wherever it can."""
    text = text.strip().strip("[]()")
    if re.fullmatch(r"-?\d+,\d+", text):
        return (real_number(text, name),)
    separator = r"[;\s]+" if ";" in text or re.fullmatch(r"(-?\d+,\d+\s+)+-?\d+,\d+", text) else r"[,\s]+"
    return tuple(real_number(part, name) for part in re.split(separator, text.strip(",; ")))


def radii_in(text: str, name: str) -> list[float]:
    """A list such as `0.01, 0.02` or `1/255 2/255`. Unlike in `real_numbers`, `1,2` is two numbers."""
    if re.fullmatch(r"[\d,]*,0\d[\d,]*", text):
        raise InputError(f"{name} is {_quoted(text)}: write decimals with a point, as commas part the radii")
    return list(real_numbers(text if re.search(r"[;\s]", text.strip()) else text.replace(",", ";"), name))


def number_within(value: object, name: str, low: float, high: float) -> float:
    """A slider's value is rounded to about a thousandth of its range, so that it reads well."""
    number = real_number(value, name)
    if not low - 1e-9 * (high - low) <= number <= high + 1e-9 * (high - low):
        raise InputError(f"{name} is {number:g}: expected a number from {low:g} to {high:g}")
    typed = len(str(value)) <= 9
    return min(max(number if typed else round(number, 3 - math.floor(math.log10(high - low))), low), high)
