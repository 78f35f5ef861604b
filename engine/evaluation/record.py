"""What is known of each input of a data set, for each network, method and radius.

A proof holds at every smaller radius and a counterexample at every larger one. So an input has a largest
radius that each method has proved, and a least one at which any attack on that network has succeeded.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from numbers import Real
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from ..domains.forms import Array
from ..errors import InputError
from ..formats.onnx import label_output
from ..formats.summaries import Summary
from ..forms.robustness import class_count
from ..graph.network import Network
from ..graph.pixels import pixel_positions
from ..search.inspection import index as checked_index
from ..specs.problem import Problem
from .data_set import DataSet
from .methods import Method

MOST_RADII, MOST_NETWORKS, MOST_METHODS = 100, 8, 16
_NUMBERS_AT_ONCE = 2**21


class Outcome(StrEnum):
    VERIFIED = "verified"
    UNKNOWN = "unknown"
    FALSIFIED = "falsified"
    MISCLASSIFIED = "misclassified"


class Counts(NamedTuple):
    """Each is [radii]. The three add up to the number of inputs that are classified correctly."""

    verified: NDArray[np.int64]
    unknown: NDArray[np.int64]
    falsified: NDArray[np.int64]


@dataclass(eq=False)
class Findings:
    """Of one network. `proved` is -1 where no radius is, and `broken` is ∞."""

    network: Network
    predicted: NDArray[np.int64]
    screened: NDArray[np.bool_]
    broken: Array
    """These three are [inputs]."""
    proved: Array
    """[methods, inputs]."""
    fixes: NDArray[np.int32]
    """[methods, inputs, radii]: how many a run made, or -1 where none has been made."""
    counterexamples: dict[int, Array] = field(default_factory=dict)
    """By input, the network's input that breaks it at the radius `broken`."""

    @staticmethod
    def blank(network: Network, data: DataSet, methods: int, radii: int) -> "Findings":
        scores, count = label.scores if (label := label_output(network)) else network, len(data)
        pieces = np.array_split(data.values, min(count * network.widest // _NUMBERS_AT_ONCE + 1, count))
        outputs = (scores(torch.from_numpy(data.preparation.normalise(network, each))) for each in pieces)
        return Findings(
            network,
            torch.cat([each.argmax(dim=1) for each in outputs]).numpy(),
            np.zeros(count, np.bool_),
            np.full(count, np.inf),
            np.full((methods, count), -1.0),
            np.full((methods, count, radii), -1, np.int32),
        )

    def falsify(self, index: int, radius: float, counterexample: Array) -> None:
        if radius < self.broken[index]:
            self.counterexamples[index], self.broken[index] = counterexample, radius


@dataclass(eq=False)
class Evaluation:
    """What `evaluate` has found. Printed, it is a table.

    A network or a method is given by its name or its place. By default it is the last.
    """

    data: DataSet
    radii: tuple[float, ...]
    methods: tuple[Method, ...]
    findings: dict[str, Findings]
    """By the network's name."""
    seconds: float = 0.0

    @staticmethod
    def blank(
        networks: Mapping[str, Network], data: DataSet, radii: Iterable[float], methods: Sequence[Method]
    ) -> "Evaluation":
        check_alike(networks)
        if len(methods) > MOST_METHODS:
            raise InputError(f"there are {len(methods)} methods, and the limit is {MOST_METHODS}")
        rising = checked_radii(radii)
        found = {name: Findings.blank(it, data, len(methods), len(rising)) for name, it in networks.items()}
        return Evaluation(data, rising, tuple(methods), found)

    @property
    def networks(self) -> tuple[str, ...]:
        return tuple(self.findings)

    @property
    def finished(self) -> bool:
        """Whether every input has been tried. If not, those that are left count as unknown."""
        return not any(
            self.waiting(name, k).any() for name in self.findings for k in range(len(self.methods))
        )

    def of(self, network: str | int = -1) -> Findings:
        return self.findings[self.networks[place("network", network, self.networks)]]

    def method(self, method: str | int = -1) -> int:
        return place("method", method, [each.name for each in self.methods])

    def correct(self, network: str | int = -1) -> NDArray[np.bool_]:
        """[inputs]: whether each is classified correctly."""
        return np.asarray(self.of(network).predicted == self.data.labels)

    def outcomes(self, network: str | int = -1, method: str | int = -1) -> NDArray[np.str_]:
        """[inputs, radii]: "verified", "unknown", "falsified" or "misclassified"."""
        verified, _, falsified = self._masks(network, method)
        codes = np.select([verified, falsified, ~self.correct(network)[:, None]], [0, 2, 3], 1)
        return np.asarray(np.array([each.value for each in Outcome])[codes])

    def counts(self, network: str | int = -1, method: str | int = -1) -> Counts:
        """How many inputs are `verified`, `unknown` and `falsified` at each radius."""
        return Counts(*(mask.sum(axis=0) for mask in self._masks(network, method)))

    def waiting(self, network: str | int, method: str | int) -> NDArray[np.bool_]:
        """[inputs, radii]: what is unknown and has not been tried."""
        return np.asarray(self._masks(network, method)[1] & (self.of(network).fixes[self.method(method)] < 0))

    def problem(self, index: int, radius: float, network: str | int = -1) -> Problem:
        """One input's robustness at any radius, to verify, debug or save."""
        index, name = (
            checked_index("the input", index, len(self.data)),
            self.networks[place("network", network, self.networks)],
        )
        (radius,) = checked_radii([radius])
        return self.data.form(index, radius).problem(self.findings[name].network, f"{name}, input {index}")

    def summary(self) -> Summary:
        """A row for each network, method and radius, with `text()`, `csv()` and `latex()`."""
        rows, total = [], len(self.data)
        for name in self.findings:
            correct = int(self.correct(name).sum())
            for k, method in enumerate(self.methods):
                for radius, *counts in zip(self.radii, *self.counts(name, k), strict=True):
                    shares = (f"{count / total:.1%}" for count in (correct, counts[0], correct - counts[2]))
                    rows.append((name, method.name, f"{radius:g}", *map(str, counts), *shares))
        head = "network", "method", "radius", *Counts._fields, "clean", "certified", "under attack"
        caption = f"Accuracy on {total:,} inputs of {self.data.name}" + ", unfinished" * (not self.finished)
        return Summary(caption, head, rows, words=2)

    def by_input(self) -> Summary:
        """A row for each network, method, radius and input."""
        rows, data = list[Sequence[str]](), self.data
        for name, found in self.findings.items():
            classes = [list(map(data.class_name, each.tolist())) for each in (data.labels, found.predicted)]
            for k, method in enumerate(self.methods):
                for radius, outcomes in zip(self.radii, self.outcomes(name, k).T.tolist(), strict=True):
                    cells = zip(data.files or [""] * len(data), *classes, outcomes, strict=True)
                    rows += ((name, method.name, f"{radius:g}", str(i), *own) for i, own in enumerate(cells))
        head = "network", "method", "radius", "input", "file", "label", "predicted", "outcome"
        return Summary(f"The inputs of {data.name}", head, rows, words=len(head))

    def doubts(self) -> list[str]:
        """A remark on any network that does so badly that its inputs are probably wrongly prepared."""
        guess = np.bincount(self.data.labels).max() / len(self.data)
        shares = {name: self.correct(name).mean() for name in self.findings}
        return [
            f"{name} classifies only {share:.0%} of the inputs correctly. Are they on the scale that it was "
            "trained on, with its mean and deviation, and are the labels in its order?"
            for name, share in shares.items()
            if share < min(0.5, 3 * guess)
        ]

    def __repr__(self) -> str:
        return self.summary().text()

    def _masks(self, network: str | int, method: str | int) -> tuple[NDArray[np.bool_], ...]:
        """A counterexample of the file's own arithmetic outweighs a proof in real numbers."""
        found, radii, correct = self.of(network), np.array(self.radii), self.correct(network)[:, None]
        falsified = correct & (radii >= found.broken[:, None])
        verified = correct & (radii <= found.proved[self.method(method), :, None]) & ~falsified
        return verified, correct & ~verified & ~falsified, falsified


def place(kind: str, given: str | int, names: Sequence[str]) -> int:
    if not isinstance(given, str):
        return checked_index(f"the {kind}", given, len(names))
    if given not in names:
        raise InputError(f"there is no {kind} {given!r}: expected one of {', '.join(names)}")
    return names.index(given)


def checked_radii(radii: Iterable[float]) -> tuple[float, ...]:
    """In rising order, and each once."""
    listed: list[object] = list(radii)
    for each in listed:
        if not (isinstance(each, Real) and 0 <= float(each) < math.inf):
            raise InputError(f"a radius is {each!r}: expected a number that is 0 or more")
    if not 0 < len(rising := sorted({float(str(each)) for each in listed})) <= MOST_RADII:
        raise InputError(f"there are {len(rising):,} radii: expected 1 to {MOST_RADII}")
    return tuple(rising)


def check_alike(networks: Mapping[str, Network]) -> None:
    """They share one data set."""
    if not 0 < len(networks) <= MOST_NETWORKS:
        raise InputError(f"there are {len(networks)} networks: expected 1 to {MOST_NETWORKS}")
    (first, model), *others = networks.items()
    for name, network in others:
        if (network.size(0), class_count(network)) != (model.size(0), class_count(model)):
            raise InputError(
                f"{first} has {model.size(0):,} inputs and {class_count(model):,} classes, but {name} has "
                f"{network.size(0):,} and {class_count(network):,}: expected networks for one data set"
            )
        layouts = [each for each in map(pixel_positions, (model, network)) if each is not None]
        if layouts[1:] and not np.array_equal(layouts[0], layouts[1]):
            raise InputError(
                f"{first} and {name} take an image's pixels in different orders: evaluate each alone"
            )


def distinct_names(names: Sequence[str]) -> list[str]:
    return [
        f"{name} ({names[:k].count(name) + 1})" if name in names[:k] else name for k, name in enumerate(names)
    ]
