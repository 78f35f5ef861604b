"""Labelled inputs, in the units in which a radius is measured."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..domains.forms import Array
from ..errors import InputError
from ..formats.onnx import label_output
from ..forms.centres import Examples, Units
from ..forms.robustness import NORMS, Preparation, Robustness, class_count
from ..graph.network import Network

MOST_NUMBERS = 2**27
_AS_THEY_ARE = Preparation(pixel_range=None)


@dataclass(frozen=True)
class Reading:
    """How to take the inputs: only the `first` so many, and with `classes` as the names of the outputs."""

    preparation: Preparation = _AS_THEY_ARE
    norm: float = math.inf
    first: int | None = None
    classes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.norm not in NORMS:
            raise InputError(f"the norm is {self.norm!r}: expected inf, 2 or 1")
        if self.first is not None and not (isinstance(self.first, int) and self.first >= 1):
            raise InputError(f"the number of inputs to take is {self.first!r}: expected 1 or more")


@dataclass(frozen=True, eq=False)
class DataSet:
    """`values` [inputs, size] are in the order of the network's inputs. `labels` [inputs] count from 0."""

    name: str
    values: Array
    labels: NDArray[np.int64]
    preparation: Preparation
    norm: float = math.inf
    class_names: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    """The image file of each input, if they had any."""
    remarks: tuple[str, ...] = ()
    """What was assumed in reading it."""

    def __len__(self) -> int:
        return len(self.labels)

    def form(self, index: int, radius: float) -> Robustness:
        centre, label = tuple(self.values[index].tolist()), int(self.labels[index])
        return Robustness(centre, radius, label, self.preparation, self.class_names, self.norm)

    def part(self, indices: NDArray[np.intp]) -> "DataSet":
        return replace(self, values=self.values[indices], labels=self.labels[indices], files=())

    def class_name(self, label: int) -> str:
        return self.class_names[label] if self.class_names else str(label)

    def same_as(self, other: "DataSet") -> bool:
        """Whether every input poses the same problems in both."""
        alike = (self.preparation, self.norm) == (other.preparation, other.norm)
        return (
            alike and np.array_equal(self.labels, other.labels) and np.array_equal(self.values, other.values)
        )


def data_set(
    name: str, examples: Examples, network: Network, reading: Reading, files: Sequence[str] = ()
) -> DataSet:
    """Examples that have labels, checked against the network."""
    if len(examples.labels) != len(examples.values):
        raise InputError(f"there are {len(examples.values):,} inputs, but {len(examples.labels):,} labels")
    remarks = list(examples.remarks)
    labels, classes = _numbered(examples.labels, network, reading.classes, remarks)
    examples = replace(examples, values=examples.values[: reading.first])
    check_size(len(examples.values), network)
    if not np.isfinite(examples.values).all():
        raise InputError("the inputs hold NaN or an infinity")
    preparation, units = _scale(examples, network, reading.preparation, remarks)
    values, count = examples.centres(slice(None), units, preparation, network), len(examples.values)
    low, high = preparation.pixel_range or (-math.inf, math.inf)
    if not low <= values.min() <= values.max() <= high:
        raise InputError(
            f"the inputs run from {values.min():g} to {values.max():g}, outside the range "
            f"{low:g} to {high:g} that they are clipped to. Give them as they are before any normalisation, "
            "with its mean and deviation"
        )
    data = DataSet(
        name, values, labels[:count], preparation, reading.norm, classes, tuple(files[:count]), tuple(remarks)
    )
    data.form(0, 0).property(network)
    return data


def check_size(inputs: int, network: Network) -> None:
    if inputs * network.size(0) > MOST_NUMBERS:
        raise InputError(
            f"there are too many inputs: at most {MOST_NUMBERS // network.size(0):,} of this size can be "
            "evaluated at once. Take only the first so many"
        )


def _scale(
    examples: Examples, network: Network, preparation: Preparation, remarks: list[str]
) -> tuple[Preparation, Units]:
    """Numbers are taken as they are, unless they are shades that the given range cannot hold."""
    limits, values = preparation.pixel_range, examples.values
    if examples.photo:
        return replace(preparation, pixel_range=limits or (0.0, 1.0)), Units.BYTES
    if preparation.positions(network) is None:
        return preparation, Units.PIXELS
    shades = examples.likely_units() is Units.BYTES
    if shades and limits and values.max() > limits[1]:
        remarks.append(f"Its shades of 0 to 255 are scaled to the range {limits[0]:g} to {limits[1]:g}.")
        return preparation, Units.BYTES
    if shades and not limits:
        remarks.append(
            f"Its whole numbers up to {values.max():g} are taken as they are. If they are shades of 0 to 255 "
            "and the network takes 0 to 1, clip to that range."
        )
    elif not limits and 0 <= values.min() <= values.max() <= 1:
        remarks.append("Nothing is clipped, so a pixel may move below 0 or above 1.")
    return preparation, Units.PIXELS


def _numbered(
    labels: Sequence[str], network: Network, names: tuple[str, ...], remarks: list[str]
) -> tuple[NDArray[np.int64], tuple[str, ...]]:
    """Each label as the number of its class, and the classes' names if they have any."""
    count, given = class_count(network), set(labels)
    label = label_output(network)
    own = [f"{value:g}" for value in (label.classes if label else range(count))]
    if count < 2:
        raise InputError("the network has one output, but a classifier has one for each of 2 or more classes")
    if names and len(names) != count:
        raise InputError(f"there are {len(names):,} class names, but the network has {count:,} classes")
    if given <= set(names):
        order = list(names)
    elif given <= set(own):
        order, names = own, names or (tuple(own) if own != list(map(str, range(count))) else ())
    elif not names and len(given) == count and not any(each.lstrip("-").isdigit() for each in given):
        names = tuple(order := sorted(given))
        shown = ", ".join(name[:40] for name in names[:10]) + ", …" * (count > 10)
        remarks.append(f"The classes are taken in sorted order, as torchvision and scikit-learn do: {shown}.")
    else:
        stray = min(given - {*own, *names}, default=min(given))
        raise InputError(
            f"the label {stray[:40]!r} is none of the network's {count:,} classes, {own[0]} to {own[-1]}: "
            "use those numbers, or give the names of all the classes in the order of the outputs"
        )
    places = {name: place for place, name in enumerate(order)}
    return np.array([places[each] for each in labels], np.int64), names


def label_texts(array: np.ndarray) -> tuple[str, ...]:
    """Of labels [inputs] or [inputs, 1], or of one-hot rows [inputs, classes]."""
    if array.ndim == 2 and min(array.shape) > 1:
        if array.dtype.kind not in "biuf" or not (np.isin(array, (0, 1)).all() and (array.sum(1) == 1).all()):
            raise InputError(f"the labels have the shape {list(array.shape)}, but its rows are not one-hot")
        array = array.argmax(axis=1)
    if array.ndim > 2 or array.dtype.kind not in "biufUS":
        raise InputError(
            f"the labels are {array.dtype} of the shape {list(array.shape)}: expected a class for each input"
        )
    if array.dtype.kind in "US":
        return tuple(
            np.strings.decode(array, "utf-8", "replace").flat
            if array.dtype.kind == "S"
            else map(str, array.flat)
        )
    return tuple(f"{value:g}" for value in array.astype(np.float64).flat)
