"""The largest radius that a strategy verifies around an input, and the smallest that an attack breaks.

This is the measure of the SURGEON paper. Radii are whole numbers of steps, searched by doubling and then
by bisection. A proof holds for every smaller radius and a counterexample for every larger one, so both ends
are facts. A strategy may fail at one radius and succeed at a larger, which the search can pass over.
"""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from ..cancellation import CancelCheck, never_cancel
from ..errors import InputError
from ..formats.load import pose
from ..graph.network import Network
from ..proofs.snapshot import Verdict
from ..proofs.tree import ProofTree
from ..search.options import Options, Tactic
from ..search.verify import Limit, prepare, verify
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
    limit: Limit | None = None
    """The limit that left a radius between `verified` and `attacked` open, if one did."""


class RadiusSearch:
    """Around the form's centre, for its label and norm. The limits of `options` hold for each radius tried.

    The whole search takes `seconds` at most. The strategy gets a third of what is left for a radius, so that
    one near the true radius, which may never be settled, leaves time for the smaller ones.

    `progress` and `stop` are as for `verify`. `trying` is called with each radius, and may raise.
    """

    def __init__(
        self,
        network: Network,
        form: Robustness,
        options: Options,
        step: float = 0.001,
        progress: Callable[[ProofTree], None] | None = None,
        trying: Callable[[float], None] | None = None,
        stop: CancelCheck = never_cancel,
        seconds: float = math.inf,
    ) -> None:
        if not 0 < step < math.inf:
            raise InputError(f"the step is {step:g}: expected a number above 0")
        self._network, self._form, self._options, self._step = network, form, options, step
        self._progress, self._trying, self._stop = progress, trying, stop
        self._plain = replace(options, tactic=Tactic("deepz"))
        self._tried: dict[tuple[int, Options], tuple[Verdict, Limit | None]] = {}
        prepare(options)
        self._started = time.monotonic()
        self._deadline = self._started + seconds

    def run(self) -> Radii:
        """After a KeyboardInterrupt, `so_far` has what was found."""
        low, high = self._form.preparation.pixel_range or (0, math.inf)
        diameter = (high - low) * len(self._form.centre) ** (1 / self._form.norm)
        ceiling = math.ceil(min(diameter / self._step, _MOST_STEPS))  # From here on the set no longer grows.
        with suppress(_OutOfTime):
            deepz = _last(lambda steps: self._verdict(steps, self._plain) is Verdict.UNSAT, -1, ceiling)
            unbroken = _last(
                lambda steps: self._verdict(steps, self._plain) is not Verdict.SAT, deepz, ceiling
            )
            _last(lambda steps: self._verdict(steps, self._options) is Verdict.UNSAT, deepz, unbroken)
            return self.so_far()
        return replace(self.so_far(), limit="timeout")

    def so_far(self) -> Radii:
        tried = [(steps, options, *ending) for (steps, options), ending in self._tried.items()]
        proved = [(steps, options) for steps, options, verdict, _ in tried if verdict is Verdict.UNSAT]
        deepz = max((steps for steps, options in proved if options == self._plain), default=-1)
        verified = max((steps for steps, _ in proved), default=-1)
        attacked = min((steps for steps, _, verdict, _ in tried if verdict is Verdict.SAT), default=-1)
        limits = (limit for steps, _, _, limit in tried if verified < steps and not 0 <= attacked <= steps)
        plain, best, broken = (self._radius(at) if at >= 0 else None for at in (deepz, verified, attacked))
        seconds = time.monotonic() - self._started
        return Radii(self._form.label, plain, best, broken, seconds, next(filter(None, limits), None))

    def _radius(self, steps: int) -> float:
        return float(f"{steps * self._step:.12g}")

    def _verdict(self, steps: int, options: Options) -> Verdict:
        if (steps, options) not in self._tried:
            if self._trying:
                self._trying(self._radius(steps))
            form = replace(self._form, radius=self._radius(steps))
            problem = pose(self._network, form.spec(self._network))
            if (left := self._deadline - time.monotonic()) <= 0:
                raise _OutOfTime
            share = left if options == self._plain else left / 3
            timeout = min(share, math.inf if options.timeout is None else options.timeout)
            result = verify(
                problem, replace(options, timeout=timeout), cores=1, progress=self._progress, stop=self._stop
            )
            if result.interrupted:
                raise KeyboardInterrupt
            if result.failed:
                raise InputError(result.reason)
            self._tried[steps, options] = result.verdict, result.limit
        return self._tried[steps, options][0]


class _OutOfTime(Exception):
    """The whole search has used up its time."""


def find_radii(
    network: Network,
    form: Robustness,
    options: Options,
    step: float = 0.001,
    progress: Callable[[ProofTree], None] | None = None,
    trying: Callable[[float], None] | None = None,
    stop: CancelCheck = never_cancel,
    seconds: float = math.inf,
) -> Radii:
    """A whole `RadiusSearch`."""
    return RadiusSearch(network, form, options, step, progress, trying, stop, seconds).run()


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
