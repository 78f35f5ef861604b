"""A problem in the making: the chosen files, and what has been typed into the forms so far."""

import itertools
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from ....engine.errors import InputError
from ....engine.formats.files import naming, read_bytes, stem
from ....engine.formats.load import load_network, load_property, pose
from ....engine.formats.tables import read_rows
from ....engine.forms.centres import Examples, Units, read_examples
from ....engine.forms.ranges import ranges_problem, ranges_property, write_conditions
from ....engine.forms.robustness import Preparation, Robustness
from ....engine.graph.network import Network
from ....engine.graph.pixels import pixel_positions
from ....engine.specs.problem import Problem
from ....engine.traces import network_digest
from ....views.numbers import pixel_amount
from ...quotas.turns import current_limits, reading
from ...session.fields import real_number, real_numbers, whole_number
from ...session.uploads import Role, Uploads
from ...session.vetting import vetted

MOST_RANGE_ROWS = 24
"""A network with more inputs has its ranges pasted as text."""

_REVISIONS = itertools.count()


def _defaults(network: Network) -> dict[str, str]:
    image = {"radius": "2/255", "black": "0", "white": "1"} if pixel_positions(network) is not None else {}
    return {"radius": "0.01", "mean": "0", "deviation": "1", "row": "1"} | image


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
    fields: Mapping[str, str] = field(default_factory=dict)
    """The forms' fields as typed. `network`, `property` and `examples` name the chosen files."""
    unused: bool = False
    """Whether the chosen property file is still waiting for its network."""
    examples: Examples | None = None
    base: Problem | None = None
    """The problem that was open when the draft was begun."""
    revision: int = field(default_factory=lambda: next(_REVISIONS))
    """Changes when the app rewrites fields. Until then the page's own text is what counts."""
    fault: str | None = None
    awaited: str | None = None
    """The network that was dropped last, which may still lack its side file."""
    cancelled: "Draft | None" = None
    """The draft whose dialog was closed. What was typed in it comes back if its network is chosen again."""

    def named(self, role: Role) -> list[str]:
        return [name for name, each in self.files.items() if each is role]

    def text(self, name: str) -> str:
        return self.fields.get(name, "").strip()

    def typed(self, **fields: str) -> "Draft":
        return replace(self, fields={**self.fields, **fields})

    def with_network(self, uploads: Uploads, name: str) -> "Draft":
        normalised = self.text("units") == "normalised"
        network = vetted(lambda: load_network(uploads.path(name), normalised))
        draft = replace(
            self.typed(network=name), network=network, network_name=stem(name), borrowed=False, awaited=name
        )
        if not self.borrowed and network_digest(network) == network_digest(self.network):
            return draft
        # Nothing that was typed for another network may pass unnoticed into this one's property.
        chosen = {key: draft.text(key) for key in ("network", "property", "units")}
        fields, examples = _defaults(network), None
        if (old := self.cancelled) and network_digest(old.network) == network_digest(network):
            fields, examples = dict(old.fields), old.examples
        return replace(draft, fields=fields | chosen, examples=examples, revision=next(_REVISIONS))

    def without(self, names: Collection[str]) -> "Draft":
        """Other contents have come under these names, so what was read from them no longer goes by them."""
        stale = {key: "" for key in ("network", "property", "examples") if self.text(key) in names}
        files = {name: role for name, role in self.files.items() if name not in names}
        return replace(
            self.typed(**stale), files=files, examples=None if "examples" in stale else self.examples
        )

    def rescaled(self, uploads: Uploads) -> "Draft":
        """With the chosen .nnet file read in the units that are now chosen."""
        name, normalised = self.text("network"), self.text("units") == "normalised"
        return replace(self, network=vetted(lambda: load_network(uploads.path(name), normalised)))

    def closed(self, fresh: "Draft") -> "Draft":
        """What is left once its dialog has closed. `fresh` is a draft of the open problem.

        The dropped files stay on offer, but none is chosen, so none is paired with a later one unasked.
        """
        if self.borrowed:
            return replace(self.typed(property=""), unused=False, awaited=None, fault=None)
        return replace(fresh, files=self.files, cancelled=replace(self, cancelled=None))

    def with_examples(self, uploads: Uploads, name: str) -> "Draft":
        with naming(name), reading():
            examples = read_examples(read_bytes(uploads.path(name)), name, self.network)
        units = Units.PIXELS if pixel_positions(self.network) is None else examples.likely_units()
        draft = replace(self, examples=examples, revision=next(_REVISIONS))
        return draft.typed(examples=name, row="1", label="", values=units)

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
        label = self.text("label") or (self.examples.labels[row] if self.examples.labels else "")
        return replace(form, label=self._class(label, names) if label else form.predicted(self.network))

    def _class(self, label: str, names: tuple[str, ...]) -> int:
        for fold in (str, str.casefold):
            if fold(label) in (folded := list(map(fold, names))):
                return folded.index(fold(label))
        last = self.network.size(self.network.depth) - 1
        if not label.isdecimal():
            raise InputError(
                f"the label {label[:40]!r} is not one of the class names: list them in the network's order, "
                f"or give the true label as a number from 0 to {last}"
            )
        return whole_number(label, "the true label", 0, last)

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

    def _conditions(self) -> str:
        text, limits = self.text("conditions"), current_limits()
        if limits and len(text) > limits.typed:
            raise InputError(
                f"this classroom server takes {limits.typed:,} characters of conditions: use a file"
            )
        return text

    def sketch(self) -> Problem:
        """What a form would give, quickly, and without a statement."""
        if self.source is Source.ROBUSTNESS:
            return Problem(self.network, self.robustness().property(self.network))
        return Problem(self.network, ranges_property(self.network, self.ranges(), self._conditions()))

    def problem(self, uploads: Uploads) -> Problem:
        return vetted(lambda: self._problem(uploads))

    def _problem(self, uploads: Uploads) -> Problem:
        if not (self.borrowed or self.text("network")):
            raise InputError("the network's file has been replaced by one that cannot be used: drop it again")
        if self.source is Source.ROBUSTNESS:
            around = stem(self.text("examples"))
            around += f", row {self.text('row')}" if self.examples and len(self.examples.values) > 1 else ""
            return self.robustness().problem(
                self.network, self.network_name + (f" · {around}" if around else "")
            )
        if self.source is Source.RANGES:
            return ranges_problem(
                self.network, self.ranges(), self._conditions(), f"{self.network_name} · ranges"
            )
        if (name := self.text("property")) not in self.files:
            raise InputError("drop a VNN-LIB file, or make the property with one of the two forms")
        property = load_property(uploads.path(name))
        try:
            return pose(
                self.network,
                property,
                f"{self.network_name} · {stem(name).removeprefix(self.network_name + '-')}",
            )
        except InputError as error:
            raise InputError(f"{name} does not fit {self.network_name}: {error}") from None


def draft_of(problem: Problem, form: Robustness | None) -> Draft:
    """A draft on the open problem's network, whose forms start from its property where they can."""
    draft = Draft(
        problem.network, problem.name.partition(" · ")[0], fields=_defaults(problem.network), base=problem
    )
    (region, *others) = problem.property.given.regions
    if not (others or region.groups) and len(region.conditions) <= 1000:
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
        radius=pixel_amount(form.radius),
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
