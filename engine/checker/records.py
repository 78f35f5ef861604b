"""The lines of a certificate. No field's value can make a false claim pass: it can only fail to prove one."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat


class _Record(BaseModel):
    model_config = ConfigDict(
        allow_inf_nan=False, extra="forbid", frozen=True, ser_json_bytes="hex", val_json_bytes="hex"
    )


class Header(_Record):
    zonoscope_certificate: Literal[1]
    roots: list[int]
    """The node of each of the property's boxes."""


class Linear(_Record):
    """A linear bound under the splits that lead to it."""

    slopes: bytes
    """For each of the line's `neurons`, 255 times the slope of its lower line."""
    multipliers: list[NonNegativeFloat] = []
    """For each split of a neuron on the way from the root, in order. Any that is missing is 0."""
    weights: list[NonNegativeFloat] = [1.0]
    """For each row of a condition."""


Proof = Annotated[list[NonNegativeInt | Linear], Field(min_length=1)]
"""A tree in preorder. A number splits that neuron, and is followed by its inactive and its active branch."""


class Quadratic(_Record):
    """The multipliers of a semidefinite bound. All but `inputs` have one for each of the line's `neurons`."""

    inputs: list[PositiveFloat]
    squares: list[PositiveFloat]
    on_value: list[float]
    on_magnitude: list[float]


class End(_Record):
    """The claim that `sign` times the neuron's value, before its ReLU, is at least `least`."""

    neuron: NonNegativeInt
    sign: Literal[1, -1]
    least: float
    proof: Proof | Quadratic


class Split(_Record):
    """Input `input` lies below or above `at`, or else `neuron` lies below or above 0."""

    branches: tuple[int, int]
    input: NonNegativeInt | None = None
    at: float = 0.0
    neuron: NonNegativeInt = 0


class Line(_Record):
    """What is done at `node`, in the order of these fields."""

    node: int
    layers: list[NonNegativeInt] = []
    """Their ranges are narrowed in turn, with the checker's own slopes."""
    neurons: list[NonNegativeInt] = []
    ends: list[End] = []
    """None of them may rest on another of the same line."""
    conditions: dict[NonNegativeInt, Proof] = {}
    split: Split | None = None
