"""Two networks, f and g, give nearly the same outputs for the same input."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..graph.network import Network
from .box_form import BoxForm, check_box, check_tolerance, sample_box
from .outputs import chosen_outputs, file_outputs, numeric_outputs, output_count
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
        sizes = {"inputs": (f.size(0), g.size(0)), "outputs": (output_count(f), output_count(g))}
        for side, (first, second) in sizes.items():
            if first != second:
                raise InputError(f"f and g must have as many {side}, but have {first:,} and {second:,}")
        if numeric_outputs(f) != numeric_outputs(g):
            raise InputError(
                "f and g must have the same outputs, but one has a label where the other has none"
            )
        check_box(f, self.box)
        chosen_outputs(f, self.output)
        check_tolerance(self.tolerance)

    def sampled(self, networks: Sequence[Network]) -> float:
        """The largest difference at some points of the box."""
        self.check(networks)
        points = sample_box(networks[0], self.box)
        f, g = (file_outputs(network, points) for network in networks)
        with np.errstate(invalid="ignore"):
            differences = np.abs(f - g)[:, chosen_outputs(networks[0], self.output)]
        return float(np.nanmax(differences, initial=0))

    def _commands(self, networks: Sequence[Network]) -> str:
        f, g = declare(networks[0], "f"), declare(networks[1], "g")
        apart = [
            f"(> (- {first.outputs[k]} {second.outputs[k]}) {decimal(self.tolerance):f})"
            for k in chosen_outputs(networks[0], self.output)
            for first, second in ((f, g), (g, f))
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
