"""The largest radius that a strategy verifies around an input, and the smallest that an attack breaks.

This is the measure of the SURGEON paper. Radii are whole numbers of steps, searched by doubling and then
by bisection. A proof holds for every smaller radius and a counterexample for every larger one, so both ends
are facts. A strategy may fail at one radius and succeed at a larger, which the search can pass over.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from ..checkpoint import Checkpoint, carry_on
from ..debugging.options import Options, Tactic
from ..debugging.stage import Verdict
from ..debugging.trace import Trace
from ..debugging.verify import verify
from ..errors import InputError
from ..formats.load import pose
from ..model.network import Network
from .robustness import Robustness

_MOST_STEPS = 1 << 24


@dataclass(frozen=True)
class Radii:
    """A radius is None if there is none: nothing is verified around a tie, and no attack need succeed."""

    label: int
    deepz: float | None
    verified: float | None
    attacked: float | None
    seconds: float


def find_radii(
    network: Network,
    form: Robustness,
    options: Options,
    step: float = 0.001,
    progress: Callable[[Trace], None] | None = None,
    trying: Callable[[float], None] | None = None,
    stop: Checkpoint = carry_on,
) -> Radii:
    """Around the form's centre, for its label. The limits of `options` hold for each radius tried.

    `progress` and `stop` are as for `verify`. `trying` is called with each radius, and may raise.
    """
    if not 0 < step < math.inf:
        raise InputError(f"the step is {step:g}: expected a number above 0")
    started, (low, high) = time.monotonic(), form.preparation.pixel_range or (0, math.inf)
    ceiling = math.ceil(min((high - low) / step, _MOST_STEPS))  # From here on the box no longer grows.
    verdicts: dict[tuple[int, Options], Verdict] = {}

    def radius(steps: int) -> float:
        return float(f"{steps * step:.12g}")

    def verdict(steps: int, options: Options) -> Verdict:
        if (steps, options) not in verdicts:
            if trying:
                trying(radius(steps))
            problem = pose(network, replace(form, radius=radius(steps)).property(network))
            result = verify(problem, options, progress=progress, stop=stop)
            if result.interrupted:
                raise KeyboardInterrupt
            if result.failed:
                raise InputError(result.reason)
            verdicts[steps, options] = result.verdict
        return verdicts[steps, options]

    plain = replace(options, tactic=Tactic("deepz"))
    deepz = _last(lambda steps: verdict(steps, plain) is Verdict.UNSAT, -1, ceiling)
    unbroken = _last(lambda steps: verdict(steps, plain) is not Verdict.SAT, deepz, ceiling)
    verified = _last(lambda steps: verdict(steps, options) is Verdict.UNSAT, deepz, unbroken)
    attacked = min((steps for (steps, _), found in verdicts.items() if found is Verdict.SAT), default=-1)
    deepz_radius, verified_radius, attacked_radius = (
        radius(steps) if steps >= 0 else None for steps in (deepz, verified, attacked)
    )
    return Radii(form.label, deepz_radius, verified_radius, attacked_radius, time.monotonic() - started)


def _last(holds: Callable[[int], bool], known: int, ceiling: int) -> int:
    """A number from `known` to `ceiling` that holds, while the next does not. `known` is taken to hold."""
    stride, failed = 1, ceiling + 1
    while failed - known > 1:
        trial = min(known + stride, (known + failed + 1) // 2 if failed <= ceiling else ceiling)
        if holds(trial):
            known, stride = trial, 2 * stride
        else:
            failed = trial
    return known
