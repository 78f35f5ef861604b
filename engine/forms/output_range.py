"""An output stays in a range: the commonest case of `ranges`, with fields in place of its conditions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..formats.vnnlib import write_vnnlib
from ..graph.network import Network
from .box_form import BoxForm, check_box, sample_box
from .outputs import chosen_outputs, file_outputs
from .ranges import ranges_property
from .words import amount, interval, variable


@dataclass(frozen=True)
class OutputRange(BoxForm):
    """`low` ≤ y ≤ `high` for one output, or for each if `output` is None. One of the ends may be None."""

    kind = "range"

    output: int | None
    low: float | None
    high: float | None

    def requirement(self) -> str:
        subject = "every output" if self.output is None else variable("y", self.output)
        if self.low is not None and self.high is not None:
            return f"{subject} stays in {interval(self.low, self.high)}"
        side, end = ("below", self.high) if self.low is None else ("above", self.low)
        return f"{subject} stays at or {side} {amount(end or 0)}"

    def check(self, networks: Sequence[Network]) -> None:
        (network,) = networks
        check_box(network, self.box)
        chosen_outputs(network, self.output)
        if not (ends := [end for end in (self.low, self.high) if end is not None]):
            raise InputError("give the least value that the output may take, or the greatest, or both")
        if not all(map(math.isfinite, ends)) or ends[0] > ends[-1]:
            raise InputError(
                f"the output's range is {ends[0]:g} to {ends[-1]:g}: expected finite ends, the lower first"
            )

    def sampled(self, network: Network) -> tuple[float, float]:
        """The least and the greatest value at some points of the box. The form needs no ends for this."""
        check_box(network, self.box)
        outputs = file_outputs(network, sample_box(network, self.box))
        values = outputs[:, chosen_outputs(network, self.output)]
        return float(np.fmin.reduce(values, axis=None)), float(np.fmax.reduce(values, axis=None))

    def _commands(self, networks: Sequence[Network]) -> str:
        (network,) = networks
        outputs = chosen_outputs(network, self.output)
        ends = {">=": self.low, "<=": self.high}
        lines = [f"y{k} {sign} {end!r}" for k in outputs for sign, end in ends.items() if end is not None]
        return write_vnnlib(ranges_property(network, self.box, "\n".join(lines)))
