"""What the dialog's fields hold at first: for a new network, and for the open problem."""

from collections.abc import Iterable

from ....engine.forms.agreement import Agreement
from ....engine.forms.box_form import BoxForm
from ....engine.forms.centres import Units
from ....engine.forms.monotone import Monotone
from ....engine.forms.output_range import OutputRange
from ....engine.forms.outputs import numeric_outputs, output_count
from ....engine.forms.ranges import write_conditions
from ....engine.forms.robustness import Robustness
from ....engine.graph.network import Network
from ....engine.graph.pixels import pixel_positions
from ....engine.specs.problem import Problem
from ....views.numbers import pixel_amount
from .forms import EVERY, MOST_RANGE_ROWS

Fields = dict[str, str]

_MOST_PASTED = 4096
_MOST_CONDITIONS = 1000


def default_fields(network: Network) -> Fields:
    image = {"radius": "2/255", "black": "0", "white": "1"} if pixel_positions(network) is not None else {}
    outputs = numeric_outputs(network)
    first = str(min(outputs, default=0))
    compared = EVERY if len(outputs) > 1 else first
    return {
        **{"radius": "0.01", "norm": "inf", "mean": "0", "deviation": "1", "row": "1"},
        **{"input": "0", "output": first, "bounded": first, "compared": compared, "difference": "0.01"},
        **image,
    }


def problem_fields(problem: Problem) -> Fields:
    """Its box and its conditions, as far as they are over the first network's own inputs and outputs."""
    given, network = problem.property.stated, problem.networks[0]
    region, *others = given.regions
    if others or region.groups or given.inputs != network.size(0):
        return {}
    fields = _box_fields(zip(region.lower.tolist(), region.upper.tolist(), strict=True))
    own = problem.property.composition is None and given.outputs == output_count(network)
    if own and len(region.conditions) <= _MOST_CONDITIONS:
        fields["conditions"] = write_conditions(region.conditions)
    return fields


def _box_fields(box: Iterable[tuple[float, float]]) -> Fields:
    ends = [(repr(low), repr(high)) for low, high in box]
    if len(ends) > MOST_RANGE_ROWS:
        lines = ends[:1] if len(set(ends)) == 1 else ends
        return {"ranges": "\n".join(map(", ".join, lines)) if len(lines) <= _MOST_PASTED else ""}
    return {
        f"{side}{k}": end
        for k, pair in enumerate(ends)
        for side, end in zip(("low", "high"), pair, strict=True)
    }


def box_form_fields(form: BoxForm) -> Fields:
    def text(value: float | None, missing: str = "") -> str:
        return missing if value is None else repr(value)

    fields = _box_fields(form.box)
    match form:
        case OutputRange():
            fields.update(bounded=text(form.output, EVERY), least=text(form.low), most=text(form.high))
        case Monotone():
            fields.update(input=text(form.input), output=text(form.output), step=text(form.step))
            fields.update(direction="rising" if form.rising else "falling", tolerance=text(form.tolerance))
        case Agreement():
            fields.update(compared=text(form.output, EVERY), difference=text(form.tolerance))
    return fields


def robustness_fields(form: Robustness) -> Fields:
    preparation = form.preparation
    black, white = map(repr, preparation.pixel_range) if preparation.pixel_range else ("", "")
    return {
        "radius": pixel_amount(form.radius),
        "norm": f"{form.norm:g}",
        "mean": ", ".join(map(repr, preparation.mean)),
        "deviation": ", ".join(map(repr, preparation.deviation)),
        "black": black,
        "white": white,
        "order": "bgr" if preparation.bgr else "rgb",
        "layout": "last" if preparation.flat_channels_last else "first",
        "values": Units.PIXELS,
        "label": str(form.label),
        "classes": ", ".join(form.class_names),
    }
