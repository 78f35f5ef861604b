"""A problem in the making: the chosen files, and what has been typed into the forms so far."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

from ...engine.errors import InputError
from ...engine.formats.files import read_bytes
from ...engine.formats.load import load_network, load_property, pose
from ...engine.formats.tables import read_rows
from ...engine.forms.centres import Examples, Units, read_examples
from ...engine.forms.ranges import ranges_problem, ranges_property, write_conditions
from ...engine.forms.robustness import Preparation, Robustness
from ...engine.model.network import Network
from ...engine.model.problem import Problem
from ..fields import real_number, real_numbers, whole_number
from .uploads import Role, Uploads

MOST_RANGE_ROWS = 24
"""A network with more inputs has its ranges pasted as text."""

_DEFAULTS = {"radius": "2/255", "mean": "0", "deviation": "1", "black": "0", "white": "1", "row": "1"}


class Source(StrEnum):
    """Where the property comes from."""

    FILE = "file"
    ROBUSTNESS = "robustness"
    RANGES = "ranges"


@dataclass(frozen=True, eq=False)
class Draft:
    network: Network
    network_name: str
    borrowed: bool = True
    """Whether the network is that of the open problem, and not a dropped file."""
    source: Source = Source.FILE
    files: Mapping[str, Role] = field(default_factory=dict)
    fields: Mapping[str, str] = field(default_factory=lambda: _DEFAULTS)
    """The forms' fields as typed. `network`, `property` and `examples` name the chosen files."""
    unused: bool = False
    """Whether the chosen property file is still waiting for its network."""
    examples: Examples | None = None
    edited: bool = False
    fault: str | None = None

    def named(self, role: Role) -> list[str]:
        return [name for name, each in self.files.items() if each is role]

    def text(self, name: str) -> str:
        return self.fields.get(name, "").strip()

    def typed(self, **fields: str) -> "Draft":
        return replace(self, fields={**self.fields, **fields})

    def with_network(self, uploads: Uploads, name: str) -> "Draft":
        network = load_network(uploads.path(name), normalised=self.text("units") == "normalised")
        draft = replace(self.typed(network=name), network=network, network_name=stem(name), borrowed=False)
        if self.borrowed and not self.edited:  # The forms still hold the open problem's property.
            chosen = {key: draft.text(key) for key in ("network", "property", "units")}
            return replace(draft, fields=_DEFAULTS | chosen, examples=None)
        return draft if network.input_shape == self.network.input_shape else replace(draft, examples=None)

    def with_examples(self, uploads: Uploads, name: str) -> "Draft":
        try:
            examples = read_examples(read_bytes(uploads.path(name)), name, self.network)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        draft = replace(self, examples=examples).typed(
            examples=name, row="1", label="", values=examples.likely_units()
        )
        pictorial = Preparation().positions(self.network) is not None
        untouched = (self.text("black"), self.text("white")) == ("0", "1")
        return draft if pictorial or not untouched else draft.typed(black="", white="", values=Units.PIXELS)

    def robustness(self) -> Robustness:
        if self.examples is None:
            raise InputError("drop an image, a .npy array or a CSV file to be the centre")
        ends = None
        if self.text("black") or self.text("white"):
            ends = (
                real_number(self.text("black"), "the lowest pixel"),
                real_number(self.text("white"), "the highest pixel"),
            )
        preparation = Preparation(
            real_numbers(self.text("mean") or "0", "the mean"),
            real_numbers(self.text("deviation") or "1", "the deviation"),
            ends,
            bgr=self.text("order") == "bgr",
            flat_channels_last=self.text("layout") == "last",
        )
        row = whole_number(self.text("row"), "the row", 1, len(self.examples.values)) - 1
        units = next((units for units in Units if units == self.text("values")), Units.PIXELS)
        centre = self.examples.centre(row, units, preparation, self.network)
        names = tuple(name.strip() for name in re.split(r"[,;\n\t]", self.text("classes")) if name.strip())
        form = Robustness(centre, real_number(self.text("radius"), "the radius"), 0, preparation, names)
        if (given := self.text("label")) in names:
            return replace(form, label=names.index(given))
        if given:
            return replace(
                form,
                label=whole_number(given, "the true label", 0, self.network.size(self.network.depth) - 1),
            )
        return replace(
            form, label=self.examples.labels[row] if self.examples.labels else form.predicted(self.network)
        )

    def ranges(self) -> list[tuple[float, float]]:
        size = self.network.size(0)
        if size <= MOST_RANGE_ROWS:
            return [
                (
                    real_number(self.text(f"low{k}"), f"the lower end of x{k}"),
                    real_number(self.text(f"high{k}"), f"the upper end of x{k}"),
                )
                for k in range(size)
            ]
        rows = read_rows(self.text("ranges"))
        rows = rows[1:] if rows and not rows[0].is_number(len(rows[0].cells) - 1) else rows
        for row in rows:
            if len(row.cells) not in (2, 3):
                raise InputError(
                    f"line {row.line} of the ranges has {len(row.cells)} values: expected its two ends"
                )
        ranges = [(row.number(len(row.cells) - 2), row.number(len(row.cells) - 1)) for row in rows]
        return ranges * size if len(ranges) == 1 else ranges

    def sketch(self) -> Problem:
        """What a form would give, quickly, and without a statement."""
        if self.source is Source.ROBUSTNESS:
            return Problem(self.network, self.robustness().property(self.network))
        return Problem(self.network, ranges_property(self.network, self.ranges(), self.text("conditions")))

    def problem(self, uploads: Uploads) -> Problem:
        if self.source is Source.ROBUSTNESS:
            around = stem(self.text("examples"))
            return self.robustness().problem(
                self.network, self.network_name + (f" · {around}" if around else "")
            )
        if self.source is Source.RANGES:
            return ranges_problem(
                self.network, self.ranges(), self.text("conditions"), f"{self.network_name} · ranges"
            )
        if (name := self.text("property")) not in self.files:
            raise InputError("drop a VNN-LIB file, or make the property with one of the two forms")
        property = load_property(uploads.path(name))
        try:
            return pose(self.network, property, f"{self.network_name} · {stem(name)}")
        except InputError as error:
            raise InputError(f"{name} does not fit {self.network_name}: {error}") from None


def stem(name: str) -> str:
    return Path(name.removesuffix(".gz")).stem


def draft_of(problem: Problem, form: Robustness | None) -> Draft:
    """A draft on the open problem's network, whose forms start from its property where they can."""
    draft = Draft(problem.network, problem.name.partition(" · ")[0])
    (region, *others) = problem.property.regions
    if not others and len(region.conditions) <= 1000:
        ends = [
            (repr(low), repr(high))
            for low, high in zip(region.lower.tolist(), region.upper.tolist(), strict=True)
        ]
        fields = {
            f"{side}{k}": end
            for k, pair in enumerate(ends[:MOST_RANGE_ROWS])
            for side, end in zip(("low", "high"), pair, strict=True)
        }
        pasted = "\n".join(map(", ".join, ends)) if MOST_RANGE_ROWS < len(ends) <= 4096 else ""
        draft = draft.typed(**fields, ranges=pasted, conditions=write_conditions(region.conditions))
    if form is None:
        return draft
    preparation = form.preparation
    black, white = map(repr, preparation.pixel_range) if preparation.pixel_range else ("", "")
    return replace(draft, examples=Examples.single(form.centre)).typed(
        radius=repr(form.radius),
        mean=", ".join(map(repr, preparation.mean)),
        deviation=", ".join(map(repr, preparation.deviation)),
        black=black,
        white=white,
        order="bgr" if preparation.bgr else "rgb",
        layout="last" if preparation.flat_channels_last else "first",
        values=Units.PIXELS,
        label=str(form.label),
        classes=", ".join(form.class_names),
    )
