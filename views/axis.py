"""An axis that turns logarithmic where its values span many powers of ten, and still has 0 and both signs."""

import math
from typing import NamedTuple

import numpy as np

from ..engine.domains.forms import Array

_SPREAD = 20
"""An axis is logarithmic if its largest value is more than so many times a typical one."""
_MOST_POWERS, _MOST_LABELS = 6, 8


class Axis(NamedTuple):
    """A logarithmic one is linear within `unit` of 0. Its ticks are at the places 0, 1, 2 and so on."""

    unit: float | None = None
    zero: int = 0
    """The place of 0."""
    labels: tuple[str, ...] = ()

    @staticmethod
    def suiting(
        values: Array, typical: float, finest: float = 1e-100, most_labels: int = _MOST_LABELS
    ) -> "Axis":
        """For finite values, of which one as small as `typical` must still be told from 0."""
        sizes = np.abs(values[values != 0])
        if not len(sizes) or sizes.max() <= _SPREAD * max(typical, finest):
            return Axis()
        power = math.floor(math.log10(max(sizes.min(), finest)))
        unit = 10.0 ** max(power, math.ceil(math.log10(sizes.max())) - _MOST_POWERS)
        low, high = Axis(unit).place(np.array([min(values.min(), 0), max(values.max(), 0)]))
        ticks = range(math.floor(low), math.ceil(high) + 1)
        every = math.ceil(len(ticks) / most_labels)
        return Axis(unit, -ticks.start, tuple("" if tick % every else _label(tick, unit) for tick in ticks))

    def place(self, values: Array) -> Array:
        if self.unit is None:
            return values
        sizes = np.abs(values) / self.unit
        places: Array = self.zero + np.sign(values) * (sizes.clip(max=1) + np.log10(sizes.clip(min=1)))
        return places

    def name(self, quantity: str) -> str:
        return quantity if self.unit is None else f"{quantity} (log)"


def _label(tick: int, unit: float) -> str:
    return f"{math.copysign(unit, tick) * 10.0 ** (abs(tick) - 1):g}".replace("-", "−") if tick else "0"
