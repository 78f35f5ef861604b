"""The fields of the Open dialog: its networks, and those of each way to give a property."""

from collections.abc import Callable, Mapping, Sequence

import htpy as h

from ....engine.forms.centres import Units
from ....engine.forms.outputs import numeric_outputs
from ....engine.forms.robustness import Preparation
from ....views.markup import on_click
from ....views.numbers import count, subscript
from ...session.uploads import Role
from .draft import OWN, Draft, own_networks
from .forms import EVERY, MOST_RANGE_ROWS, Source

_NORMALISING = (
    "The network takes (pixel − mean) / deviation. Give one number, or one for each of its channels."
)
_UNITS: dict[str, str] = {
    Units.PIXELS: "plain values",
    Units.BYTES: "0 to 255, to be scaled",
    Units.INPUTS: "normalised values",
}
_NORMS = {"inf": "L∞: the largest change", "2": "L2: Euclidean", "1": "L1: the sum of the changes"}
_MOST_LISTED = 1000
"""With more inputs or outputs than this, the number of one is typed."""


def _select(draft: Draft, name: str, options: Mapping[str, str], label: str | None = None) -> h.Element:
    return _list(name, options, draft.text(name), label)


def _list(name: str, options: Mapping[str, str], chosen: str, label: str | None) -> h.Element:
    listed = [h.option(value=str(value), selected=value == chosen)[text] for value, text in options.items()]
    return h.select(name=name, aria_label=label)[listed]


def _input(draft: Draft, name: str, placeholder: str | None = None, label: str | None = None) -> h.Node:
    return h.input(
        name=name,
        value=draft.fields.get(name, ""),
        placeholder=placeholder,
        aria_label=label,
        autocomplete="off",
    )


def _field(caption: str, control: h.Node, hint: str | None = None) -> h.Element:
    return h.label(".field", title=hint)[h.span(".caption")[caption], control]


def _choice(name: str, options: Mapping[str, str], chosen: str, label: str) -> h.Node:
    """The chosen file, or a list if there is another."""
    if options and list(options) != [chosen]:
        return _list(name, {**({} if chosen in options else {"": "choose…"}), **options}, chosen, label)
    return h.span[options[chosen]] if options else None


def _dropped(draft: Draft, role: Role) -> dict[str, str]:
    return {file: file for file in draft.named(role)}


def network_field(place: int) -> str:
    return f"network{place or ''}"


def network_rows(draft: Draft) -> h.Node:
    """A row for each network that the property needs."""
    several, rows = len(draft.places) > 1, []
    own = {it.key: f"{it.name}, that of the open problem" for it in own_networks(draft.base)}
    units = {"raw": "property in raw units", "normalised": "property in normalised units"}
    for place, name in enumerate(draft.places):
        chosen, last = draft.chosen.get(place), place == len(draft.places) - 1
        key = chosen.key if chosen and not chosen.stale else ""
        options = (own if several or key in own else {}) | _dropped(draft, Role.NETWORK)
        caption = f"Network {name}" if several else "Network"
        facts = [_choice(network_field(place), options, key, caption.lower())]
        if chosen:
            network = chosen.network
            outputs = count(network.size(network.depth), "output")
            facts.append(h.span(".muted")[f"input {' × '.join(map(str, network.input_shape))}, {outputs}"])
        else:
            facts.append(h.button(type="button", data_local="browse")["Choose a file…"])
        if last and draft.source is Source.FILE and len(draft.used) == len(draft.places) == 2:
            facts.append(h.button(on_click("swap_networks"), type="button")["⇅ Swap"])
        if last and draft.needs_units:
            facts.append(_select(draft, "units", units, "Units"))
        rows.append(h.div(".row")[h.b(title=caption)[caption], h.span(".facts")[facts]])
    return h.div(".networks")[rows]


def _file(draft: Draft) -> h.Node:
    chosen = draft.text("property")
    options = ({OWN: "that of the open problem"} if chosen == OWN else {}) | _dropped(draft, Role.PROPERTY)
    choice = _choice("property", options, chosen, "property") or h.span(".muted")["none dropped yet"]
    return h.div(".row.wide")[h.b["File"], h.span(".facts")[choice]]


def _robustness(draft: Draft) -> h.Node:
    examples, positions = draft.examples, Preparation().positions(draft.network)
    colour = positions is not None and len(positions) == 3
    flat = sum(side > 1 for side in draft.network.input_shape) == 1
    centre = _choice("examples", _dropped(draft, Role.EXAMPLES), draft.text("examples"), "examples")
    return [
        h.div(".field.wide")[
            h.span(".caption")["centre"],
            centre or ("that of the open problem" if examples else None),
            h.button(type="button", data_local="browse")[
                "Another…" if examples else "Choose an image, .npy or CSV…"
            ],
        ],
        _field(
            "radius", _input(draft, "radius"), "How far the input may move, in the units of the pixel range"
        ),
        _field("distance", _select(draft, "norm", _NORMS)),
        _field(f"row, of {len(examples.values):,}", _input(draft, "row"))
        if examples and len(examples.values) > 1
        else None,
        _field("the centre has", _select(draft, "values", _UNITS))
        if examples and not examples.photo
        else None,
        _field(
            "true label", _input(draft, "label", "the file's, or as predicted"), "A number, or a class name"
        ),
        h.div(
            ".field",
            title="The values of black and white before normalising. Leave both empty for no limits.",
        )[
            h.span(".caption")["value range" if positions is None else "pixel range"],
            _input(draft, "black", label="lowest pixel"),
            "to",
            _input(draft, "white", label="highest pixel"),
        ],
        _field("mean", _input(draft, "mean"), _NORMALISING),
        _field("deviation", _input(draft, "deviation"), _NORMALISING),
        _field("channel order", _select(draft, "order", {"rgb": "RGB", "bgr": "BGR"})) if colour else None,
        _field("channels are", _select(draft, "layout", {"first": "first", "last": "last"}))
        if colour and flat
        else None,
        h.label(".field.wide")[
            h.span(".caption")["class names"], _input(draft, "classes", "optional: cat, dog, …")
        ],
    ]


def _box(draft: Draft) -> h.Node:
    if (size := draft.network.size(0)) > MOST_RANGE_ROWS:
        return h.label(".stacked")[
            f"A line “lower, upper” for each of the {size:,} inputs, or one for all",
            h.textarea(name="ranges", rows=7, spellcheck="false")[draft.fields.get("ranges", "")],
        ]

    def row(caption: str, suffix: str, subject: str) -> h.Element:
        return h.tr[
            h.td[caption],
            h.td[_input(draft, f"low{suffix}", label=f"lower end of {subject}")],
            h.td[_input(draft, f"high{suffix}", label=f"upper end of {subject}")],
        ]

    return h.div(".box")[
        h.table[
            h.thead[h.tr[h.th["input"], h.th["from"], h.th["to"]]],
            h.tbody[(row(f"x{subscript(k)}", str(k), f"x{k}") for k in range(size))],
            h.tfoot[row("any left empty", "", "any left empty")] if size > 2 else None,
        ]
    ]


def _variable(draft: Draft, name: str, letter: str, numbers: Sequence[int], every: bool = False) -> h.Node:
    if len(numbers) > _MOST_LISTED:
        return _input(draft, name, f"{numbers[0]} to {numbers[-1]}" + f", or {EVERY}" * every)
    options = {str(k): f"{letter}{subscript(k)}" for k in numbers}
    return _select(draft, name, ({EVERY: "every output"} if every and len(numbers) > 1 else {}) | options)


def _outputs(draft: Draft, name: str) -> h.Node:
    return _field("output", _variable(draft, name, "y", numeric_outputs(draft.network), every=True))


def _output_range(draft: Draft) -> h.Node:
    fields = [
        _outputs(draft, "bounded"),
        _field("is at least", _input(draft, "least", "no limit")),
        _field("and at most", _input(draft, "most", "no limit")),
    ]
    return [_box(draft), h.div(".column")[fields]]


def _monotone(draft: Draft) -> h.Node:
    directions = {"rising": "rising with the input", "falling": "falling as the input rises"}
    fields = [
        _field("output", _variable(draft, "output", "y", numeric_outputs(draft.network))),
        _field("input", _variable(draft, "input", "x", range(draft.network.size(0)))),
        _field("direction", _select(draft, "direction", directions)),
        _field(
            "tolerance", _input(draft, "tolerance", "automatic"), "How far the output may move the wrong way"
        ),
        _field("largest step", _input(draft, "step", "any"), "Only inputs this close are compared"),
    ]
    return [_box(draft), h.div(".column")[fields]]


def _agreement(draft: Draft) -> h.Node:
    fields = [
        _outputs(draft, "compared"),
        _field("tolerance", _input(draft, "difference"), "How far the outputs of f and g may be apart"),
    ]
    return [_box(draft), h.div(".column")[fields]]


def _conditions(draft: Draft) -> h.Node:
    last = draft.network.size(draft.network.depth) - 1
    conditions = h.label(".stacked")[
        f"What must hold of the outputs y0 to y{last}, one condition a line",
        h.textarea(
            name="conditions", rows=7, spellcheck="false", placeholder="y0 > y1\ny0 <= 3.5 or 2 * y1 - y0 > 0"
        )[draft.fields.get("conditions", "")],
    ]
    return [_box(draft), conditions]


SOURCES: dict[Source, tuple[str, Callable[[Draft], h.Node]]] = {
    Source.FILE: ("A VNN-LIB file", _file),
    Source.ROBUSTNESS: ("Robustness", _robustness),
    Source.RANGE: ("Output range", _output_range),
    Source.MONOTONE: ("Monotone", _monotone),
    Source.AGREEMENT: ("Two networks agree", _agreement),
    Source.CONDITIONS: ("Conditions", _conditions),
}
"""The title and the fields of each."""
