"""Two networks, f and g, give nearly the same outputs for the same input."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..graph.network import Network
from .box_form import BoxForm, check_box, check_output, check_tolerance, file_outputs, sample_box
from .text import decimal, declare, joined
from .words import amount, variable


@dataclass(frozen=True)
class Agreement(BoxForm):
    """|f(x) − g(x)| ≤ `tolerance` in one output, or in each if `output` is None."""

    kind = "agreement"

    tolerance: float
    output: int | None = None

    def requirement(self) -> str:
        where = "every output" if self.output is None else variable("y", self.output)
        return f"f and g agree within {amount(self.tolerance)} on {where}"

    def check(self, networks: Sequence[Network]) -> None:
        f, g = networks
        sizes = {"inputs": (f.size(0), g.size(0)), "outputs": (f.size(f.depth), g.size(g.depth))}
        for side, (first, second) in sizes.items():
            if first != second:
                raise InputError(f"f and g must have as many {side}, but have {first:,} and {second:,}")
        check_box(f, self.box)
        check_output(f, self.output)
        check_tolerance(self.tolerance)

    def sampled(self, networks: Sequence[Network]) -> float:
        """The largest difference at some points of the box."""
        self.check(networks)
        points = sample_box(networks[0], self.box)
        f, g = (file_outputs(network, points) for network in networks)
        with np.errstate(invalid="ignore"):
            differences = np.abs(f - g)[:, slice(None) if self.output is None else self.output]
        return float(np.nanmax(differences, initial=0))

    def _commands(self, networks: Sequence[Network]) -> str:
        f, g = declare(networks[0], "f"), declare(networks[1], "g")
        pairs = list(zip(f.outputs, g.outputs, strict=True))
        apart = [
            f"(> (- {first} {second}) {decimal(self.tolerance):f})"
            for a, b in (pairs if self.output is None else [pairs[self.output]])
            for first, second in ((a, b), (b, a))
        ]
        lines = [
            "(vnnlib-version <2.0>)",
            f.text,
            g.text,
            "\n; Both networks get the same input, from the box.",
            *self._bounds(f.inputs),
            *(f"(assert (== {a} {b}))" for a, b in zip(f.inputs, g.inputs, strict=True)),
            "\n; Unsafe: an output of the one is too far from that of the other.",
            f"(assert {joined('or', apart)})",
        ]
        return "\n".join(lines) + "\n"
