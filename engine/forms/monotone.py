"""An output is monotone in one input: a property of two copies of the network, f at x and g at x'."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..graph.network import Network
from .box_form import BoxForm, check_box, check_tolerance, sample_box
from .outputs import chosen_outputs, file_outputs
from .text import decimal, declare
from .words import amount, variable

_FEW_INPUTS = 3
_ROUNDING = 1e-6
"""About ten of float32's roundings."""


class SampledChange(NamedTuple):
    """Of the output, between sampled pairs of inputs. Each is 0 or more."""

    largest: float
    wrong: float
    """The largest in the forbidden direction, if it is more than rounding."""
    rounding: float
    varying: int
    """How many inputs have a range."""

    def tolerance(self) -> float:
        """A share of the largest change, or half of a wrong one if that is less, rounded down to one figure.

        So a violation that sampling has seen is never tolerated. The share is 1%, or 5% with more than a few
        inputs, since a proof takes about (1 / share) ^ (varying − 1) boxes.
        """
        wanted = max((0.01 if self.varying <= _FEW_INPUTS else 0.05) * self.largest, self.rounding)
        figures = f"{min(wanted, self.wrong / 2 or wanted):.6e}"
        return float(figures[0] + figures[figures.index("e") :])


@dataclass(frozen=True)
class Monotone(BoxForm):
    """±(y(x') − y(x)) ≥ −`tolerance`, where x' is x with one input raised by up to `step`, both in the box.

    The sign is + if `rising`. At x' = x the margin is the tolerance itself, so a proof needs one above 0.
    """

    kind = "monotone"

    input: int
    output: int
    rising: bool = True
    tolerance: float = 0.0
    step: float | None = None

    def requirement(self) -> str:
        by = f" by more than {amount(self.tolerance)}" if self.tolerance else ""
        step = "" if self.step is None else f" by up to {amount(self.step)}"
        wrong = "falls" if self.rising else "rises"
        return f"{variable('y', self.output)} never {wrong}{by} as {variable('x', self.input)} rises{step}"

    def check(self, networks: Sequence[Network]) -> None:
        (network,) = networks
        check_box(network, self.box)
        chosen_outputs(network, self.output)
        check_tolerance(self.tolerance)
        if not 0 <= self.input < len(self.box):
            raise InputError(f"x{self.input} is not an input: expected x0 to x{len(self.box) - 1}")
        low, high = self.box[self.input]
        if low == high:
            raise InputError(f"x{self.input} is fixed at {low:g}, so it cannot rise: give it a range")
        if self.step is not None and not 0 < self.step < math.inf:
            raise InputError(f"the largest step is {self.step:g}: expected a number above 0")

    def sampled(self, network: Network) -> SampledChange:
        """Some of the steps are the longest allowed, and some are short, to see a narrow dip."""
        self.check([network])
        points, random = sample_box(network, self.box), np.random.default_rng(1)
        (low, high), raised = self.box[self.input], points.copy()
        steps = min(self.step or math.inf, high - low) * random.choice([1, 1 / 4, 1 / 16], len(points))
        raised[:, self.input] = np.minimum(points[:, self.input] + steps, high)
        values = np.stack([file_outputs(network, each)[:, self.output] for each in (points, raised)])
        before, after = values[:, np.isfinite(values).all(axis=0)]
        changes = (after - before) * (1 if self.rising else -1)
        rounding = _ROUNDING * (float(np.abs(before).max(initial=0)) or 1)
        wrong = -float(changes.min(initial=0))
        largest, varying = float(np.abs(changes).max(initial=0)), sum(a < b for a, b in self.box)
        return SampledChange(largest, wrong * (wrong > 2 * rounding), rounding, varying)

    def _commands(self, networks: Sequence[Network]) -> str:
        f, g = declare(networks[0], "f"), declare(networks[0], "g", equal_to="f")
        before, after = f.inputs[self.input], g.inputs[self.input]
        lesser, greater = (each.outputs[self.output] for each in ((f, g) if self.rising else (g, f)))
        lines = [
            "(vnnlib-version <2.0>)",
            f.text,
            g.text,
            "\n; The input box, for both copies.",
            *self._bounds(f.inputs),
            *self._bounds(g.inputs),
            "\n; One input rises from f to g, and the others stay.",
            *(f"(assert (== {a} {b}))" for a, b in zip(f.inputs, g.inputs, strict=True) if a != before),
            f"(assert (<= {before} {after}))",
            *([f"(assert (<= (- {after} {before}) {decimal(self.step):f}))"] if self.step else []),
            "\n; Unsafe: the output moves the wrong way.",
            f"(assert (> (- {lesser} {greater}) {decimal(self.tolerance):f}))",
        ]
        return "\n".join(lines) + "\n"
