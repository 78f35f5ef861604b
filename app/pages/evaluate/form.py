"""The Evaluate page's set-up card, and what the page shows before there is an evaluation."""

import time
from collections.abc import Sequence
from pathlib import Path

import htpy as h

from ....engine.forms.robustness import NORMS
from ....views.markup import heading, note, on_change, on_click, on_submit, own_name
from .keeping import KeptEvaluation
from .setup import Setup


def setup_card(setup: Setup, running: bool, remarks: Sequence[str], clearable: bool) -> h.Node:
    def entry(name: str, caption: str, hint: str, empty: str = "") -> h.Element:
        field = h.input(name=name, value=setup.fields.get(name, ""), placeholder=empty, autocomplete="off")
        return h.label(title=hint)[caption, field]

    norms = [
        h.option(value=f"{it:g}", selected=setup.fields.get("norm") == f"{it:g}")[NORMS[it]] for it in NORMS
    ]
    reading = [
        entry("first", "first", "Take only so many inputs", "all"),
        entry("clip", "clip to", "The range that no value leaves, such as 0, 1 for pixels", "such as 0, 1"),
        entry("mean", "mean", "The network gets (value − mean) / deviation. One, or one a channel.", "0"),
        entry("deviation", "deviation", "One number, or one for each channel", "1"),
        h.label["norm", h.select(name="norm")[norms]],
    ]
    from_file = isinstance(setup.inputs, Path)
    form = h.form(
        on_submit("run_evaluation"),
        on_change("edit_evaluation"),
        data_revision=f"{setup.revision} {from_file}",
    )[
        entry("radii", "radii", "In the units of the inputs, such as 0.01, 0.02 or 2/255"),
        entry("seconds", "seconds", "The time limit for one input at one radius", "no limit"),
        reading if from_file else None,
        h.label(".tick", title="Also bound with box, deepz and deeppoly alone")[
            h.input(type="checkbox", name="domains", checked="domains" in setup.fields), "each domain too"
        ],
        h.button(".go", on_click("stop"), type="button", title="Stop (Esc)", aria_label="Stop")["■ Stop"]
        if running
        else h.button(".go.primary", disabled=bool(setup.lacking), aria_label="Run")["Run ▸▸"],
    ]
    clear = h.button(".link", on_click("clear_evaluation"), title="Start again, or open an earlier one")[
        "Clear"
    ]
    return [
        heading("Set-up", clear if clearable else None),
        _files(setup),
        form,
        [note(it) for it in remarks],
    ]


def _files(setup: Setup) -> h.Element:
    def named(name: str, *more: h.Node) -> h.Element:
        return h.dd(title=name)[own_name(name), more]

    def wanted(words: str) -> h.Element:
        return h.dd[h.button(".link", data_local="browse")[words]]

    networks = [
        named(
            name, h.button(".link", on_click("leave_out_network", name), aria_label=f"Leave out {name}")["✕"]
        )
        for name in setup.networks
    ]
    labels = named(setup.labels.name) if setup.labels else wanted("open, if they are apart…")
    return h.dl(".files")[
        h.dt["networks" if networks[1:] else "network"],
        networks or wanted("open…"),
        h.dt["inputs"],
        named(setup.inputs.name) if setup.inputs is not None else wanted("open…"),
        [h.dt["labels"], labels] if isinstance(setup.inputs, Path) or setup.labels else None,
    ]


def intro(kept: Sequence[KeptEvaluation]) -> h.Node:
    def way(title: str, *content: h.Node) -> h.Element:
        return h.section(".card")[h.h2[title], content]

    earlier = [
        h.li[
            h.button(".link", on_click("reopen_evaluation", each.work))[own_name(each.file.stem)],
            h.span(".muted")[time.strftime("%d %b, %H:%M", time.localtime(each.time))],
        ]
        for each in kept
    ]
    return [
        way(
            "Evaluate your own classifier",
            h.p[
                "Drop one network or several here, with a test set: .npy files of inputs and of labels, "
                "an .npz, a CSV, or a .zip with a folder of images for each class. Then press Run. "
                "You get its certified accuracy at each radius, and the inputs worth debugging."
            ],
        ),
        way(
            "See what robust training changes",
            h.p["Two MNIST networks of one shape, trained plainly and against an attack, on 100 digits."],
            h.button(".primary", on_click("evaluate_sample"))["Try the sample"],
        ),
        way(
            "Open a saved evaluation",
            h.p["Drop the .zeval file that ", h.code["zonoscope evaluate --out"], " or Save wrote."],
            h.ul(".earlier")[earlier] if earlier else None,
        ),
    ]
