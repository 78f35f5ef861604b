"""The dialogs: the samples, the whole property, and the list of everything that can be split."""

from dataclasses import dataclass

import htpy as h
import numpy as np

from ....engine.domains.bounds import blame, input_blame
from ....engine.graph.network import Neuron
from ....sample_models.catalogue import SAMPLES, Sample
from ....views.claim import preparation, region_claim, requirement, without_premise
from ....views.debug.models.node import BoundedNode, SelectedNode
from ....views.markup import as_button, dialog_heading, note, number_field, on_change, on_click, on_submit
from ....views.names import abstraction
from ....views.numbers import count, number, span
from ...session.history import SampleChoice

PAGE = 40
_MOST_RANGES = 800


@dataclass(frozen=True)
class Samples:
    current: SampleChoice | None

    def render(self, scene: SelectedNode) -> h.Node:
        return [dialog_heading("Samples"), h.div(".samples")[map(self._sample, SAMPLES)]]

    def _sample(self, sample: Sample) -> h.Element:
        chosen = self.current if self.current and self.current.name == sample.name else sample
        fields = []
        if chosen.digit is not None:
            digits = [h.option(value=digit, selected=digit == chosen.digit)[digit] for digit in range(10)]
            fields = [
                h.label["digit", h.select(name="digit")[digits]],
                h.label(title="How far each pixel may move, on a scale of 0 to 1")[
                    "radius", h.input(name="radius", value=f"{chosen.radius:g}", size=6, inputmode="decimal")
                ],
            ]
        return h.form(on_submit("open_sample", sample.name))[
            h.button(".sample", aria_label=sample.title)[h.b[sample.title], h.span[sample.summary]], fields
        ]


@dataclass(frozen=True)
class WholeProperty:
    def render(self, scene: SelectedNode) -> h.Node:
        names, regions, network = scene.names.given, scene.problem.property.stated.regions, scene.network
        sections = []
        for index, region in enumerate(regions[:8]):
            listed = _MOST_RANGES // len(regions[:8])
            ends = zip(region.lower[:listed].tolist(), region.upper[:listed].tolist(), strict=True)
            ranges = [h.li[f"{names.neuron(Neuron(0, k))} in {span(*end)}"] for k, end in enumerate(ends)]
            plain, premise = without_premise(names, region)
            wanted = [h.li[requirement(names, condition)] for condition in plain.conditions[:24]]
            for items, total in ((ranges, len(region.lower)), (wanted, len(region.conditions))):
                items += [h.li(".muted")[f"and {total - len(items):,} more"]] * (total > len(items))
            sections += [
                h.h3[f"Box {index + 1}: " if len(regions) > 1 else None, region_claim(names, region)],
                h.div(".columns")[
                    h.div["Whenever", h.ul(".scroll.ranges-list")[ranges], premise and f"and {premise},"],
                    h.div["all of these must hold:", h.ul[wanted]],
                ],
            ]
        sizes = (
            count(network.size(0), "input"),
            count(scene.problem.property.given.outputs - names.extras, "output"),
        )
        hidden = count(sum(network.size(layer + 1) for layer in network.activations), "activation")
        return [
            dialog_heading("The property"),
            note(f"{scene.problem.name}: {sizes[0]}, {hidden} and {sizes[1]}."),
            note(preparation(names.form)) if names.form else None,
            [note(text) for text in network.notes],
            sections,
            note(f"and {count(len(regions) - 8, 'more box', 'more boxes')}") if len(regions) > 8 else None,
            h.div(".buttons")[
                h.button(on_click("edit_property"))["Change it…" if len(regions) == 1 else "Make another…"],
                h.button(data_local="download", data_what="property")["Save as VNN-LIB"],
                h.button(data_local="download", data_what="network")["Save the network"],
            ],
        ]


@dataclass(frozen=True)
class Picker:
    """A layer's undecided neurons, or the inputs that vary, the most blamed first unless hints are hidden."""

    layer: int
    page: int = 0

    def render(self, scene: BoundedNode) -> h.Node:
        state, bound = scene.state, scene.bound
        if state is None or bound is None or state.empty:
            return [dialog_heading("Choose a fix"), note("Nothing can be divided here.")]
        offered = {0: state.free} | {layer: state.splittable(layer) for layer in state.relaxations if layer}
        unstable = all(len(state.unstable(layer)) >= len(offered[layer]) for layer in offered if layer)
        noun = "undecided neuron" if unstable else "neuron"
        ranges = state.relaxations[self.layer] if self.layer else state
        shares = blame(state, bound, self.layer) if self.layer else input_blame(state, bound)
        positions = offered.get(self.layer, state.free[:0]).numpy()
        ordered = (
            positions if scene.hidden else positions[np.argsort(-shares[positions], kind="stable")]
        ).tolist()
        first = self.page * PAGE
        rows = [
            h.tr(as_button("pick_fix", self.layer, k))[
                h.td[scene.names.neuron(Neuron(self.layer, k))],
                h.td[span(float(ranges.lower[k]), float(ranges.upper[k]))],
                None if scene.hidden else h.td[number(shares[k])],
            ]
            for k in ordered[first : first + PAGE]
        ]
        layers = [
            h.option(value=layer, selected=layer == self.layer)[
                f"{abstraction(layer)}: {count(len(listed), noun if layer else 'input')}"
            ]
            for layer, listed in offered.items()
            if len(listed)
        ]
        verb = "Choose" if scene.hidden else "Preview"
        limits = number_field(scene.network.size(self.layer) - 1)
        head = h.tr[
            h.th["neuron" if self.layer else "input"],
            h.th["range"],
            None if scene.hidden else h.th["costs the margin"],
        ]
        return [
            dialog_heading("Choose a neuron to split" if self.layer else "Choose an input to bisect"),
            h.form(".buttons", on_submit("pick_fix_number", self.layer))[
                h.select(on_change("show_picker"), aria_label="Layer")[layers],
                h.label["or number", h.input(limits, name="position", required=True)],
                h.button[verb],
            ],
            h.div(".scroll.picker")[h.table(".ranking")[h.thead[head], h.tbody[rows]]],
            pager(self.page, len(ordered), "turn_page", self.layer),
            note(f"Click one to {verb.lower()} it. Nothing changes until you apply the fix."),
        ]


def pager(page: int, total: int, action: str, *arguments: int) -> h.Node:
    """The page's number is sent after the action's arguments."""
    first, last = page * PAGE, min((page + 1) * PAGE, total)
    if total <= PAGE:
        return None
    return h.div(".buttons")[
        h.button(on_click(action, *arguments, page - 1), disabled=not first)["Previous"],
        h.span(".muted")[f"{first + 1:,} to {last:,} of {total:,}"],
        h.button(on_click(action, *arguments, page + 1), disabled=last == total)["Next"],
    ]
