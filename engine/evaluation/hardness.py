"""Why a network is hard to verify: the diagnoses of its undecided inputs, gathered layer by layer."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from ..cancellation import CancelCheck, never_cancel
from ..diagnosis.critical import diagnose
from ..domains.bounds import blame
from ..domains.catalogue import as_domain
from ..domains.forms import Array
from ..domains.subproblem import SubProblem
from ..errors import InputError
from ..formats.load import pose
from ..graph.network import Network, Neuron
from ..proofs.bound_cache import BoundCache
from ..search.options import DOMAINS
from ..threads import one_thread
from .record import Evaluation, Outcome

Basis = Literal["undecided", "refined", "verified", "falsified"]

_MOST_INPUTS, _NEURONS_IN_ALL, _NEURONS_MEASURED, _NEURONS_NAMED = 30, 100_000, 256, 6
_WORDS: dict[Basis, str] = {
    "undecided": "undecided",
    "refined": "whose proof needed fixes",
    "verified": "that the first bounds verify",
    "falsified": "that an attack breaks",
}


class LayerProfile(NamedTuple):
    """Of the activation that reads `layer`. Each figure but `critical` is a mean over the inputs."""

    layer: int
    name: str
    critical: int
    """For how many inputs it makes the critical abstraction."""
    blame: float
    """Its share of the margin that all relaxations cost."""
    unstable: float
    """The share of its neurons that are relaxed."""
    width: float
    """Of the ranges of its neurons."""


@dataclass(frozen=True, eq=False)
class Hardness:
    """The root diagnoses of some inputs. Printed, it is one sentence on what stands out."""

    basis: Basis
    """Where none is undecided, it is of those that needed fixes, or else of the verified or the falsified."""
    inputs: tuple[int, ...]
    among: int
    """How many such inputs there are. `inputs` are spread evenly over them."""
    layers: tuple[LayerProfile, ...]
    """Each has its `layer`, `name`, `critical` count, and mean `blame`, `unstable` share and `width`."""
    neurons: tuple[tuple[Neuron, float], ...]
    """The most blamed, each with its mean share."""

    @property
    def subject(self) -> str:
        """Such as "30 of the 112 undecided inputs"."""
        noun, words = "input" if self.among == 1 else "inputs", _WORDS[self.basis]
        some = f"{len(self.inputs)} of " * (len(self.inputs) < self.among) + f"the {self.among:,}"
        return f"{some} undecided {noun}" if self.basis == "undecided" else f"{some} {noun} {words}"

    def __str__(self) -> str:
        start = "Over" if self.basis == "undecided" else "No input is undecided. Over"
        if not any(each.unstable for each in self.layers):
            return f"{start} {self.subject}, no neuron is unstable, so the bounds are exact."
        critical, blamed = (
            max(self.layers, key=key) for key in (lambda it: it.critical, lambda it: it.blame)
        )
        share = f"takes {blamed.blame:.0%} of the blame"
        if not critical.critical:
            found = f"{blamed.name} {share}"
        else:
            found = f"{critical.name} is critical in {critical.critical} of them"
            found += f" and {share}" if blamed is critical else f", while {blamed.name} {share}"
        return f"{start} {self.subject}, {found}{self._growth()}."

    def _growth(self) -> str:
        first, last = self.layers[0], self.layers[-1]
        if first is last:
            return f", with {first.unstable:.0%} of its neurons unstable"
        peak = max(self.layers, key=lambda each: each.unstable)
        if peak.unstable - first.unstable < 0.05:
            return f"; instability does not grow with depth, and peaks at {peak.unstable:.0%} of a layer"
        wider = f", where ranges are {peak.width / first.width:.3g} times as wide" if first.width else ""
        return (
            f"; unstable neurons grow from {first.unstable:.0%} to {peak.unstable:.0%} at {peak.name}{wider}"
        )


@one_thread()
def hardness(
    evaluation: Evaluation,
    radius: float | None = None,
    network: str | int = -1,
    method: str | int = -1,
    *,
    most: int | None = None,
    check_cancelled: CancelCheck = never_cancel,
) -> Hardness:
    """Diagnose up to `most` inputs at one of the evaluation's radii, by default its most undecided.

    `most` is 30, or fewer in a large network. The domain is the method's, or DeepZ for a user's own.
    """
    place = hardest_radius(evaluation, network, method) if radius is None else _place(evaluation, radius)
    basis, found = _subjects(evaluation, place, network, method)
    whole, domain = evaluation.of(network).network, evaluation.methods[evaluation.method(method)].domain
    most = most or min(max(_NEURONS_IN_ALL // max(whole.neurons, 1), 3), _MOST_INPUTS)
    chosen = found[np.unique(np.linspace(0, len(found) - 1, most).round().astype(int))].tolist()
    profiles = []
    for index in chosen:
        problem = pose(whole, evaluation.data.form(index, evaluation.radii[place]).spec(whole))
        cache = BoundCache(
            problem,
            check_cancelled=check_cancelled,
            domain=as_domain(domain if domain in DOMAINS else "deepz"),
        )
        profiles.append(_profile(cache))
    # Fitting may leave a clipping out for some inputs only. Their layers cannot be added to the others'.
    usual = Counter(tuple(each.blames) for each in profiles).most_common(1)[0][0]
    alike = {index: each for index, each in zip(chosen, profiles, strict=True) if tuple(each.blames) == usual}
    return Hardness(basis, tuple(alike), len(found), *_gathered(list(alike.values())))


def hardest_radius(evaluation: Evaluation, network: str | int = -1, method: str | int = -1) -> int:
    """The place of the radius with the most undecided inputs, or else with the most that needed fixes."""
    refined = (evaluation.of(network).fixes[evaluation.method(method)] > 0).sum(axis=0)
    counts = evaluation.counts(network, method)
    return int(np.lexsort((np.minimum(counts.verified, counts.falsified), refined, counts.unknown))[-1])


def _place(evaluation: Evaluation, radius: float) -> int:
    if radius not in evaluation.radii:
        listed = ", ".join(f"{each:g}" for each in evaluation.radii)
        raise InputError(f"the radius {radius!r} was not evaluated: expected one of {listed}")
    return evaluation.radii.index(radius)


def _subjects(
    evaluation: Evaluation, place: int, network: str | int, method: str | int
) -> tuple[Basis, NDArray[np.intp]]:
    outcomes = evaluation.outcomes(network, method)[:, place]
    verified, fixes = (
        outcomes == Outcome.VERIFIED,
        evaluation.of(network).fixes[evaluation.method(method), :, place],
    )
    masks = outcomes == Outcome.UNKNOWN, verified & (fixes > 0), verified, outcomes == Outcome.FALSIFIED
    for basis, mask in zip(_WORDS, masks, strict=True):
        if mask.any():
            return basis, np.flatnonzero(mask)
    raise InputError("no input is classified correctly, so there is nothing to diagnose")


class _Profile(NamedTuple):
    network: Network
    cause: int | None
    blames: dict[int, Array]
    """By layer, each neuron's share."""
    unstable: list[float]
    widths: list[float]


def _profile(cache: BoundCache) -> _Profile:
    state, bounds = cache.abstractions(root := SubProblem()), cache.bounds(root)
    worst, network = int(np.argmin([each.value for each in bounds])), state.network
    blames = {
        layer: np.nan_to_num(blame(state, bounds[worst], layer), posinf=0) for layer in state.relaxations
    }
    total, widths = sum(each.sum() for each in blames.values()) or 1.0, []
    for layer in blames:  # The range that a relaxation keeps may be loose for a stable neuron.
        positions = torch.arange(network.size(layer))[:: -(-network.size(layer) // _NEURONS_MEASURED)]
        lower, upper, _ = state.ranges(layer, positions, cache.check_cancelled)
        kept = [end[positions] for end in state.ends(layer)]
        widths.append(float((upper.fmin(kept[1]) - lower.fmax(kept[0])).mean()))
    unstable = [len(each.relaxed) / network.size(layer) for layer, each in state.relaxations.items()]
    shares = {layer: each / total for layer, each in blames.items()}
    return _Profile(network, diagnose(cache, root, worst).root_cause, shares, unstable, widths)


def _gathered(profiles: list[_Profile]) -> tuple[tuple[LayerProfile, ...], tuple[tuple[Neuron, float], ...]]:
    layers, neurons, names = [], list[tuple[Neuron, float]](), profiles[0].network.activation_names
    for k, layer in enumerate(profiles[0].blames):
        shares = np.mean([each.blames[layer] for each in profiles], axis=0)
        unstable, width = np.mean([(each.unstable[k], each.widths[k]) for each in profiles], axis=0).tolist()
        critical = sum(each.cause == layer for each in profiles)
        layers.append(LayerProfile(layer, names[layer], critical, float(shares.sum()), unstable, width))
        worst = np.argsort(-shares)[:_NEURONS_NAMED].tolist()
        neurons += [(Neuron(layer, at), float(shares[at])) for at in worst if shares[at] > 0]
    return tuple(layers), tuple(sorted(neurons, key=lambda each: -each[1])[:_NEURONS_NAMED])
