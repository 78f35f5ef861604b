"""From what is typed in the dialog to the engine's forms."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from enum import StrEnum

from ....engine.errors import InputError
from ....engine.formats.onnx import label_output
from ....engine.formats.tables import read_rows
from ....engine.forms.agreement import Agreement
from ....engine.forms.box_form import Box, BoxForm, check_box
from ....engine.forms.centres import Examples, Units
from ....engine.forms.monotone import Monotone
from ....engine.forms.output_range import OutputRange
from ....engine.forms.robustness import NORMS, Preparation, Robustness, class_count
from ....engine.graph.network import Network
from ...quotas.turns import current_limits
from ...session.fields import real_number, real_numbers, whole_number

MOST_RANGE_ROWS = 24
"""A network with more inputs has its ranges pasted as text."""

EVERY = "every"
"""In place of an output's number."""


class Source(StrEnum):
    """Where the property comes from."""

    FILE = "file"
    ROBUSTNESS = "robustness"
    RANGE = OutputRange.kind
    MONOTONE = Monotone.kind
    AGREEMENT = Agreement.kind
    CONDITIONS = "conditions"


class Mistyped(InputError):
    """The fields are filled in, and do not go together."""


@contextmanager
def _filled_in() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise Mistyped(str(error)) from None


class Typed:
    """The fields, read for a network. A method raises InputError for the first that is missing or wrong."""

    def __init__(self, fields: Mapping[str, str], network: Network) -> None:
        self._fields, self._network = fields, network

    def _text(self, name: str) -> str:
        return self._fields.get(name, "").strip()

    def _optional(self, name: str, what: str) -> float | None:
        return real_number(self._text(name), what) if self._text(name) else None

    def _output(self, name: str) -> int:
        return whole_number(
            self._text(name) or "0", "the output", 0, self._network.size(self._network.depth) - 1
        )

    def _outputs(self, name: str) -> int | None:
        return None if self._text(name) == EVERY else self._output(name)

    def robustness(self, examples: Examples | None) -> Robustness:
        if examples is None:
            raise InputError("drop an image, a .npy array or a CSV file to be the centre")
        text, ends = self._text, None
        if text("black") or text("white"):
            ends = (
                real_number(text("black"), "the lowest pixel"),
                real_number(text("white"), "the highest pixel"),
            )
        preparation = Preparation(
            real_numbers(text("mean") or "0", "the mean"),
            real_numbers(text("deviation") or "1", "the deviation"),
            ends,
            bgr=text("order") == "bgr",
            flat_channels_last=text("layout") == "last",
        )
        row = whole_number(text("row"), "the row", 1, len(examples.values)) - 1
        units = next((units for units in Units if units == text("values")), Units.PIXELS)
        centre = examples.centre(row, units, preparation, self._network)
        names = tuple(name.strip() for name in re.split(r"[,;\n\t]", text("classes")) if name.strip())
        if (
            not names
            and (given := label_output(self._network))
            and given.classes != tuple(range(len(given.classes)))
        ):
            names = tuple(f"{each:g}" for each in given.classes)
        if (norm := next((norm for norm in NORMS if f"{norm:g}" == text("norm")), None)) is None:
            raise InputError(f"the norm is {text('norm')[:40]!r}: expected inf, 2 or 1")
        form = Robustness(centre, real_number(text("radius"), "the radius"), 0, preparation, names, norm)
        label = text("label") or (examples.labels[row] if examples.labels else "")
        return replace(form, label=self._class(label, names) if label else form.predicted(self._network))

    def _class(self, label: str, names: tuple[str, ...]) -> int:
        for fold in (str, str.casefold):
            if fold(label) in (folded := list(map(fold, names))):
                return folded.index(fold(label))
        last = class_count(self._network) - 1
        if not label.isdecimal():
            raise InputError(
                f"the label {label[:40]!r} is not one of the class names: list them in the network's order, "
                f"or give the true label as a number from 0 to {last}"
            )
        return whole_number(label, "the true label", 0, last)

    def box(self) -> Box:
        ends = [self._optional(name, "the range of any input left empty") for name in ("low", "high")]
        if ends[0] is not None and ends[1] is not None and ends[0] > ends[1]:
            given = f"{ends[0]:g} to {ends[1]:g}"
            raise Mistyped(f"any input left empty has the range {given}: expected the lower end first")
        box = self._ranges()
        with _filled_in():
            check_box(self._network, box)
        return box

    def _ranges(self) -> Box:
        text, size = self._text, self._network.size(0)
        if size <= MOST_RANGE_ROWS:
            return tuple(
                (
                    real_number(text(f"low{k}") or text("low"), f"the lower end of x{k}"),
                    real_number(text(f"high{k}") or text("high"), f"the upper end of x{k}"),
                )
                for k in range(size)
            )
        rows = read_rows(text("ranges"))
        rows = rows[1:] if rows and not rows[0].is_number(len(rows[0].cells) - 1) else rows
        for row in rows:
            if len(row.cells) not in (2, 3):
                raise InputError(
                    f"line {row.line} of the ranges has {len(row.cells)} values: expected its two ends"
                )
        box = tuple((row.number(len(row.cells) - 2), row.number(len(row.cells) - 1)) for row in rows)
        return box * size if len(box) == 1 else box

    def conditions(self) -> str:
        text, limits = self._text("conditions"), current_limits()
        if limits and len(text) > limits.typed:
            raise InputError(
                f"this classroom server takes {limits.typed:,} characters of conditions: use a file"
            )
        return text

    def output_range(self) -> OutputRange:
        least, most = self._optional("least", "the least value"), self._optional("most", "the greatest value")
        return OutputRange(self.box(), self._outputs("bounded"), least, most)

    def monotone(self) -> Monotone:
        """With no tolerance typed, it has one that suits the network."""
        form = Monotone(
            self.box(),
            whole_number(self._text("input"), "the input", 0, self._network.size(0) - 1),
            self._output("output"),
            rising=self._text("direction") != "falling",
            step=self._optional("step", "the largest step"),
        )
        tolerance = self._optional("tolerance", "the tolerance")
        return replace(
            form, tolerance=form.sampled(self._network).tolerance() if tolerance is None else tolerance
        )

    def agreement(self) -> Agreement:
        tolerance = real_number(self._text("difference"), "the tolerance")
        return Agreement(self.box(), tolerance, self._outputs("compared"))

    def box_form(self, source: Source, networks: Sequence[Network]) -> BoxForm:
        read = {Source.RANGE: self.output_range, Source.MONOTONE: self.monotone}.get(source, self.agreement)
        form: BoxForm = read()
        endless = isinstance(form, OutputRange) and not (self._text("least") or self._text("most"))
        with nullcontext() if endless else _filled_in():
            form.check(networks)
        return form
