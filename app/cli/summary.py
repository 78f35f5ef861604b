"""A result as readable lines that end with the verdict, or as JSON."""

import math
from collections.abc import Mapping, Sequence

from ...engine.domains.forms import Array
from ...engine.proofs.counterexample import Counterexample
from ...engine.proofs.execution import RoundingCover
from ...engine.search.verify import Result
from ...engine.specs.property import TIE, Property
from .advice import past_limit
from .console import finite_or_none, say, say_json, say_labelled

_NUMBERS_SHOWN = 10


def print_unloaded(
    problem: str, reason: str, seconds: float, as_json: bool, facts: Mapping[str, object] | None = None
) -> None:
    """The result of a run whose time was up before it had a problem."""
    way_on = past_limit("timeout")
    if as_json:
        nothing = {"fixes": 0, "bound": None, "critical": None, "counterexample": None, "rounding": None}
        told = {"result": "timeout", "reason": reason, "advice": way_on, "problem": problem}
        say_json({**told, **nothing, "seconds": round(seconds, 6), **(facts or {})})
    else:
        say_labelled(
            {"problem": problem, "seconds": f"{seconds:.2f}", "reason": reason, "to go on": way_on}.items()
        )
        say("timeout")


def print_result(
    result: Result,
    as_json: bool,
    facts: Mapping[str, object] | None = None,
    lines: Mapping[str, str] | None = None,
) -> None:
    """A command's own `facts` join the JSON object, and its own `lines` the text."""
    if as_json:
        say_json({**_facts(result), **(facts or {})})
    else:
        say_labelled({**_lines(result), **(lines or {})}.items())
        say(result.verdict.value)


def _facts(result: Result) -> dict[str, object]:
    found = result.counterexample
    return {
        "result": result.verdict.value,
        "reason": result.reason,
        "advice": result.limit and past_limit(result.limit),
        "problem": result.trace.problem.name,
        "fixes": result.fixes,
        "bound": finite_or_none(result.bound),
        "seconds": round(result.seconds, 6),
        "critical": result.critical,
        "counterexample": found and _counterexample_facts(found, result.trace.problem.property),
        "rounding": result.rounding and _rounding_facts(result.rounding),
    }


def _rounding_facts(cover: RoundingCover) -> dict[str, object]:
    figures = {"bound": finite_or_none(cover.bound), "rounding": finite_or_none(cover.rounding)}
    return {
        "type": cover.type,
        "covered": cover.covered,
        **figures,
        "before_activation": cover.before_activation,
    }


def _rounding_line(cover: RoundingCover) -> str:
    amount = f"up to {cover.rounding:.3g}" if math.isfinite(cover.rounding) else "any amount"
    text = (
        f"it can move the margin by {amount}, and the bound is {0 if cover.bound == TIE else cover.bound:.3g}"
    )
    text += ", before the final activation" * cover.before_activation
    return (
        f"covered: {text}" if cover.covered else f"not covered, so this is proved in real arithmetic: {text}"
    )


def _counterexample_facts(found: Counterexample, property: Property) -> dict[str, object]:
    inputs, outputs = property.declared(found.inputs, found.outputs)
    return {
        "region": found.region,
        "condition": found.condition,
        "inputs": inputs.tolist(),
        "outputs": outputs.tolist(),
    }


def _lines(result: Result) -> dict[str, str]:
    lines = {
        "problem": result.trace.problem.name,
        "bound": "none" if result.bound == -math.inf else f"{result.bound:.6g}",
        "fixes": str(result.fixes),
        "critical abstraction": "none found or sought" if result.critical is None else f"a_{result.critical}",
        "seconds": f"{result.seconds:.2f}",
        "reason": result.reason,
    }
    if cover := result.rounding:
        lines[f"{cover.type} rounding"] = _rounding_line(cover)
    if result.limit:
        lines["to go on"] = past_limit(result.limit)
    if found := result.counterexample:
        inputs, outputs = result.trace.problem.property.declared(found.inputs, found.outputs)
        lines |= {"counterexample": numbers(inputs), "its outputs": numbers(outputs)}
    return lines


def numbers(values: Array | Sequence[float]) -> str:
    shown = ", ".join(f"{value:.6g}" for value in values[:_NUMBERS_SHOWN])
    return shown if len(values) <= _NUMBERS_SHOWN else f"{shown}, ... ({len(values):,} in all)"
