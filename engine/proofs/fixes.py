"""Fixes: the ways to divide or tighten a sub-problem. The branches of a fix always cover their parent."""

from dataclasses import dataclass, replace

from ..domains.abstractions import Abstractions
from ..domains.subproblem import Cut, Phase, SubProblem
from ..errors import InputError
from ..graph.network import Neuron
from ..kernels.ranges import MOST_ROUNDS

MOST_TIGHTENINGS = 64
"""On one path. Each is worked out from the one before."""


@dataclass(frozen=True)
class Split:
    """Split k neurons at 0, into 2^k branches."""

    neurons: tuple[Neuron, ...]

    @property
    def branches(self) -> int:
        return 1 << len(self.neurons)

    def terms(self, branch: int) -> tuple[Phase, ...]:
        """What holds in a branch. The first has every neuron at most 0."""
        last = len(self.neurons) - 1
        return tuple(Phase(neuron, bool(branch >> (last - k) & 1)) for k, neuron in enumerate(self.neurons))

    def apply(self, sub: SubProblem, branch: int) -> SubProblem:
        return replace(sub, phases=sub.phases + self.terms(branch))

    def check(self, state: Abstractions) -> None:
        for neuron in self.neurons:
            name = f"neuron {neuron.position} of layer {neuron.layer}"
            if not state.unstable(neuron) or self.neurons.count(neuron) > 1:
                raise InputError(f"{name} cannot be split: it is not unstable here")
            if not (activation := state.network.activations[neuron.layer]).splittable:
                raise InputError(
                    f"{name} cannot be split: {activation.name} is not linear on either side of 0"
                )


@dataclass(frozen=True)
class Bisection:
    """Divide the range of input `position` at `at`."""

    position: int
    at: float

    @staticmethod
    def of(state: Abstractions, position: int) -> "Bisection":
        """At the middle of the input's range."""
        return Bisection(position, float(state.centre[position]))

    @property
    def neurons(self) -> tuple[Neuron, ...]:
        return (Neuron(0, self.position),)

    @property
    def branches(self) -> int:
        return 2

    def terms(self, branch: int) -> tuple[Cut, ...]:
        return (Cut(self.position, self.at, bool(branch)),)

    def apply(self, sub: SubProblem, branch: int) -> SubProblem:
        return replace(sub, cuts=sub.cuts + self.terms(branch))

    def check(self, state: Abstractions) -> None:
        if not 0 <= self.position < len(state.lower):
            raise InputError(
                f"input {self.position} does not exist: the network has {len(state.lower)} inputs"
            )
        lower, upper = float(state.lower[self.position]), float(state.upper[self.position])
        if not lower < self.at < upper:
            raise InputError(
                f"input {self.position} cannot be bisected at {self.at}: its range is {lower} to {upper}"
            )


@dataclass(frozen=True)
class Tighten:
    """Narrow the hidden ranges, and give each condition its best slopes. Each further round looks harder."""

    @property
    def neurons(self) -> tuple[Neuron, ...]:
        return ()

    @property
    def branches(self) -> int:
        return 1

    def terms(self, branch: int) -> tuple[Cut, ...]:
        return ()

    def apply(self, sub: SubProblem, branch: int = 0) -> SubProblem:
        return replace(sub, tightenings=(*sub.tightenings, sub.now))

    def check(self, state: Abstractions) -> None:
        """Any abstractions can be tightened, but see `allowed`."""

    @staticmethod
    def allowed(sub: SubProblem) -> bool:
        return sub.rounds < MOST_ROUNDS and len(sub.tightenings) < MOST_TIGHTENINGS


Fix = Split | Bisection | Tighten
