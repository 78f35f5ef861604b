"""A scene's attributes as plain values, which a result file can hold without the scene's code."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np

from .guard import guarded
from .scene import LINEAR, Array, Quantity, Scene, Variable, describe_state

_PROBES = 33


@dataclass(frozen=True)
class Description:
    """The attributes of a `Scene`, with every variable on the linear scale.

    `reference` is the name by which the scene was found, if it had one. `fingerprint` is a digest of what the
    scene answered in a few fixed states, so that a change in its code makes it another scene.
    """

    name: str
    variables: tuple[Variable, ...]
    shape: tuple[int, ...]
    outputs: tuple[Quantity, ...]
    classes: tuple[str, ...]
    noise: float
    certified: bool
    reference: str = ""
    fingerprint: str = ""

    @property
    def errors(self) -> tuple[Quantity, ...]:
        """What is bounded: each output's error, or for a classifier the best wrong class's lead."""
        return (Quantity("wrong class's lead"),) if self.classes else self.outputs

    @property
    def output_names(self) -> tuple[str, ...]:
        return self.classes or tuple(output.name for output in self.outputs)

    def describe(self, state: Array) -> str:
        """One state [d] in words."""
        return describe_state(self.variables, state)

    def volumes(self, low: Array, high: Array) -> Array:
        """Each tile's share [tiles] of the state space, in the variables' own units, from its corners."""
        volumes = np.ones(len(low))
        for axis, v in enumerate(self.variables):
            volumes *= 1 / len(v.labels) if v.discrete else (high[:, axis] - low[:, axis]) / (v.high - v.low)
        return volumes

    def matches(self, other: "Description") -> bool:
        """Whether both describe the same scene, whatever it is called and however it was found."""
        return replace(self, reference="", name=other.name) == replace(other, reference="")


def describe_scene(scene: Scene, reference: str = "") -> Description:
    """The scene's attributes and fingerprint. `reference` is the name by which it was found."""
    scene = guarded(scene, rounded=False)
    variables = tuple(
        Variable(v.name, float(v.low), float(v.high), v.unit, LINEAR, tuple(v.labels))
        for v in scene.variables
    )
    return Description(
        name=scene.name,
        variables=variables,
        shape=tuple(map(int, scene.shape)),
        outputs=tuple(scene.outputs),
        classes=tuple(scene.classes),
        noise=float(scene.noise),
        certified=scene.certified,
        reference=reference,
        fingerprint=_fingerprint(scene),
    )


def probe_states(scene: Scene) -> Array:
    """A few states [states, d] spread over the state space, the same on every call."""
    primes = np.array([n for n in range(2, 1000) if all(n % k for k in range(2, min(n, 32)))])
    shares = np.outer(np.arange(1, _PROBES + 1), np.resize(primes, len(scene.variables)) ** 0.5) % 1
    columns = (
        np.floor(share * len(v.labels)) if v.discrete else v.low + share * (v.high - v.low)
        for v, share in zip(scene.variables, shares.T, strict=True)
    )
    return np.column_stack(list(columns))


def _fingerprint(scene: Scene) -> str:
    states = probe_states(scene)
    seen = scene.observe(states)
    answers = [scene.truth(states)]
    if np.array_equal(seen, scene.observe(states)):  # A simulator may never answer the same twice.
        answers.append(seen)
    if scene.certified:
        ends = np.array([v.high for v in scene.variables])
        widths = np.array([0 if v.discrete else (v.high - v.low) / 64 for v in scene.variables])
        answers += scene.enclose(states, np.minimum(states + widths, ends))
    digest = hashlib.sha256()
    for answer in answers:
        # Coarse enough that the last bits of another machine's sine seldom matter.
        with np.errstate(over="ignore"):
            digest.update((np.round(answer, 6) + 0.0).astype("<f4").tobytes())
    return digest.hexdigest()[:16]
