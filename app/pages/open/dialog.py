"""The Open dialog: the dropped files, the three ways to give a property, and the recent work."""

from collections.abc import Mapping, Sequence

import htpy as h

from ....engine.errors import InputError
from ....engine.forms.centres import Units
from ....engine.forms.robustness import Preparation
from ....views.claim import claim, misclassified, odd_radius, preparation
from ....views.debug.scene import Scene
from ....views.images import data_url
from ....views.markup import dialog_heading, note, on_change, on_click, on_submit
from ....views.names import Names
from ....views.numbers import count, subscript
from ...session.recovery import Kept
from ...session.uploads import Role
from ..debug.kept_work import restorable
from .draft import MOST_RANGE_ROWS, Draft, Source

_SOURCES = {
    Source.FILE: "A VNN-LIB file",
    Source.ROBUSTNESS: "Robustness around an input",
    Source.RANGES: "Ranges and conditions",
}
_NORMALISING = (
    "The network takes (pixel − mean) / deviation. Give one number, or one for each of its channels."
)
_UNITS: dict[str, str] = {
    Units.PIXELS: "as they are, to be normalised",
    Units.BYTES: "0 to 255, to be scaled",
    Units.INPUTS: "already normalised",
}


class OpenDialog:
    def __init__(self, draft: Draft, kept: Sequence[Kept]) -> None:
        """The forms are read here, and not with every redraw on the server's own thread."""
        self.draft, self.kept, self._preview = draft, kept, _preview(draft)

    def render(self, scene: Scene) -> h.Node:
        draft = self.draft
        tabs = [
            h.button(
                on_click("choose_source", source.value),
                type="button",
                aria_pressed=str(source is draft.source).lower(),
            )[text]
            for source, text in _SOURCES.items()
        ]
        body = {Source.FILE: _file, Source.ROBUSTNESS: _robustness, Source.RANGES: _ranges}[draft.source](
            draft
        )
        preview, fault = self._preview
        preview = None if draft.fault else preview
        ready = bool(draft.text("property")) if draft.source is Source.FILE else fault is None
        return [
            dialog_heading("Open"),
            h.button(".drop", data_local="browse", type="button")[
                h.b["Drop files here, or click to choose them"],
                h.span[
                    "A network (.onnx and its side file, or .nnet) with a .vnnlib, or a saved trace (.zono)"
                ],
            ],
            h.form(
                ".intake.scroll",
                on_submit("open_draft"),
                on_change("edit_draft"),
                novalidate=True,
                data_revision=draft.revision,
            )[
                h.input(type="hidden", name="revision", value=draft.revision),
                h.div(".row")[h.b["Network"], _network(draft)],
                h.div(".row")[h.b["Property"], h.span(".tabs")[tabs]],
                h.div(f".fields.{draft.source}")[body],
                h.div(".summary")[
                    preview,
                    h.p(".fault", role="alert")[draft.fault]
                    if draft.fault
                    else note(f"Not complete: {fault}.")
                    if fault
                    else None,
                ],
                h.div(".buttons")[
                    h.button(".primary", disabled=not ready)["Open"],
                    h.button(type="button", data_local="download", data_what="draft", disabled=not ready)[
                        "Save as VNN-LIB"
                    ]
                    if draft.source is not Source.FILE
                    else None,
                ],
            ],
            restorable(self.kept) if draft.source is Source.FILE else None,
        ]


def _select(draft: Draft, name: str, options: Mapping[str, str], label: str | None = None) -> h.Element:
    listed = [
        h.option(value=str(value), selected=value == draft.text(name))[text]
        for value, text in options.items()
    ]
    return h.select(name=name, aria_label=label)[listed]


def _input(draft: Draft, name: str, placeholder: str | None = None, label: str | None = None) -> h.Node:
    return h.input(
        name=name,
        value=draft.fields.get(name, ""),
        placeholder=placeholder,
        aria_label=label,
        autocomplete="off",
    )


def _choice(draft: Draft, name: str, role: Role) -> h.Node:
    """The chosen file, or a list if several were dropped."""
    files, chosen = draft.named(role), draft.text(name)
    if files and files != [chosen]:
        return _select(
            draft, name, ({} if chosen in files else {"": "choose…"}) | {file: file for file in files}, name
        )
    return h.span[chosen] if chosen else None


def _network(draft: Draft) -> h.Node:
    network = draft.network
    sizes = (
        f"input {' × '.join(map(str, network.input_shape))}, {count(network.size(network.depth), 'output')}"
    )
    units = {"raw": "property in raw units", "normalised": "property in normalised units"}
    return h.span(".facts")[
        h.span[f"that of the open problem, {draft.network_name}"] if draft.borrowed else None,
        _choice(draft, "network", Role.NETWORK),
        h.span(".muted")[sizes],
        _select(draft, "units", units, "Units") if ".nnet" in draft.text("network").lower() else None,
    ]


def _file(draft: Draft) -> h.Node:
    return h.label["file", _choice(draft, "property", Role.PROPERTY) or h.span(".muted")["none dropped yet"]]


def _robustness(draft: Draft) -> h.Node:
    examples, positions = draft.examples, Preparation().positions(draft.network)
    colour = positions is not None and len(positions) == 3
    flat = sum(side > 1 for side in draft.network.input_shape) == 1
    centre = _choice(draft, "examples", Role.EXAMPLES) or ("that of the open problem" if examples else None)
    return [
        h.div(".wide")[
            h.span(".caption")["centre"],
            centre,
            h.button(type="button", data_local="browse")[
                "Another…" if examples else "Choose an image, .npy or CSV…"
            ],
        ],
        _field(f"row, of {len(examples.values):,}", _input(draft, "row"))
        if examples and len(examples.values) > 1
        else None,
        _field("its values are", _select(draft, "values", _UNITS))
        if examples and not examples.photo
        else None,
        _field(
            "radius", _input(draft, "radius"), "How far each pixel may move, in the units of the pixel range"
        ),
        _field(
            "true label", _input(draft, "label", "the file's, or as predicted"), "A number, or a class name"
        ),
        _field("mean", _input(draft, "mean"), _NORMALISING),
        _field("deviation", _input(draft, "deviation"), _NORMALISING),
        h.div(title="The values of black and white before normalising. Leave both empty for no limits.")[
            h.span(".caption")["value range" if positions is None else "pixel range"],
            _input(draft, "black", label="lowest pixel"),
            "to",
            _input(draft, "white", label="highest pixel"),
        ],
        _field("channel order", _select(draft, "order", {"rgb": "RGB", "bgr": "BGR"})) if colour else None,
        _field("channels are", _select(draft, "layout", {"first": "first", "last": "last"}))
        if colour and flat
        else None,
        h.label(".wide")[
            h.span(".caption")["class names"], _input(draft, "classes", "optional: cat, dog, …")
        ],
    ]


def _field(caption: str, control: h.Node, hint: str | None = None) -> h.Element:
    return h.label(title=hint)[h.span(".caption")[caption], control]


def _ranges(draft: Draft) -> h.Node:
    size, outputs = draft.network.size(0), draft.network.size(draft.network.depth)
    if size <= MOST_RANGE_ROWS:
        rows = [
            h.tr[
                h.td[f"x{subscript(k)}"],
                h.td[_input(draft, f"low{k}", label=f"lower end of x{k}")],
                h.td[_input(draft, f"high{k}", label=f"upper end of x{k}")],
            ]
            for k in range(size)
        ]
        table = h.table[h.thead[h.tr[h.th["input"], h.th["from"], h.th["to"]]], h.tbody[rows]]
    else:
        table = h.label(".stacked")[
            f"A line “lower, upper” for each of the {size:,} inputs, or one for all",
            h.textarea(name="ranges", rows=7, spellcheck="false")[draft.fields.get("ranges", "")],
        ]
    conditions = h.label(".stacked")[
        f"What must hold of the outputs y0 to y{outputs - 1}, one condition a line",
        h.textarea(
            name="conditions", rows=7, spellcheck="false", placeholder="y0 > y1\ny0 <= 3.5 or 2 * y1 - y0 > 0"
        )[draft.fields.get("conditions", "")],
    ]
    return [table, conditions]


def _preview(draft: Draft) -> tuple[h.Node, str | None]:
    """The form's property in plain words, or else what is missing from it."""
    if draft.source is Source.FILE:
        return None, None
    try:
        problem = draft.sketch()
        names = Names(problem, draft.robustness() if draft.source is Source.ROBUSTNESS else None)
    except InputError as error:
        return None, str(error)
    words = [h.p["It says: ", h.b[claim(names, problem.property)], "."]]
    if names.form is None:
        return h.div[words], None
    words.append(h.p[preparation(names.form)])
    warning = misclassified(names) or odd_radius(names.form)
    remarks = draft.examples.remarks if draft.examples else ()
    words.append(
        h.p(".fault")[warning]
        if warning
        else note(f"The network classifies the centre as {names.label(names.form.label)}.")
    )
    picture = h.img(src=data_url(names.image.pixels(names.centre)), alt="The centre") if names.image else None
    return [picture, h.div[words, note(" ".join(remarks)) if remarks else None]], None
