"""A Tiler result as readable lines, or as JSON."""

from collections.abc import Iterator
from decimal import ROUND_CEILING, Context

import numpy as np

from ...engine.tiler.header import region_json
from ...engine.tiler.regions import with_regions
from ...engine.tiler.scene import Array
from ...engine.tiler.tiles import Status, statuses
from ...engine.tiler.tiling import Tiling
from ...engine.traces import network_digest
from ...views.tiler.network import network_words
from ...views.tiler.region_words import error_words, place_words, slack_words
from ...views.tiler.verdict import advised_gap
from .console import finite_or_none, say_json, say_labelled

_DIGITS = 6


def print_tiling(tiling: Tiling, as_json: bool, saved: bool = True) -> None:
    tiling, advice = with_regions(tiling, None), _advice(tiling, saved)
    if as_json:
        say_json(_facts(tiling) | {"regions": list(map(region_json, tiling.regions)), "advice": advice})
    else:
        say_labelled([*_lines(tiling), *([("to go on", advice)] if advice else [])])


def _advice(tiling: Tiling, saved: bool) -> str | None:
    plan = tiling.plan
    if plan.gap is None and tiling.complete:
        gap = advised_gap(tiling)
        return None if gap is None else f"--gap {gap:g} refines where the bounds are loose"
    if not tiling.complete:
        how = (
            f"--gap {plan.gap:g} runs until that is reached" if plan.gap else "a longer --timeout finishes it"
        )
    elif tiling.converged:
        how = "a smaller --gap tightens it"
    elif tiling.limited:
        how = "give a higher --max-tiles"
    else:
        return None
    return f"{how}. " + (
        "The same --out goes on from here" if saved else "With --out FILE.nc, no work is repeated"
    )


def _region_lines(tiling: Tiling) -> Iterator[tuple[str, str]]:
    scene = tiling.scene
    for k, quantity in enumerate(scene.errors):
        of = f"for {quantity.name}: " * (len(scene.errors) > 1)
        for number, region in enumerate((it for it in tiling.regions if it.output == k), 1):
            yield f"region {number}", of + place_words(scene, region)
            yield f"error in region {number}", error_words(scene, region)
            if words := slack_words(scene, region):
                yield f"slack in region {number}", words


def standing(tiling: Tiling) -> str:
    """A few words on a run in progress."""
    if tiling.done < tiling.tiles or tiling.plan.gap is None:
        return f"{tiling.done:,} of {tiling.tiles:,} tiles"
    if tiling.scene.classes:
        return f"{tiling.tiles:,} tiles, {tiling.shares[Status.UNDECIDED]:.2%} undecided"
    bounds, seen = (" / ".join(f"{x:.4g}" for x in errors) for errors in (tiling.highest, tiling.lower))
    return f"{tiling.tiles:,} tiles, bound {bounds}, seen {seen}"


def _facts(tiling: Tiling) -> dict[str, object]:
    scene, plan, upper = tiling.scene, tiling.plan, tiling.upper
    return {
        "scene": scene.name,
        "network": tiling.network_name or None,
        "network_sha256": network_digest(tiling.network),
        "variables": [variable.name for variable in scene.variables],
        "outputs": scene.output_names,
        "certified": scene.certified,
        "enclosure": _enclosure(tiling),
        "cell": plan.cell,
        "gap": plan.gap,
        "seed": plan.seed,
        "tiles": tiling.tiles,
        "done": tiling.done,
        "bounded": tiling.bounded,
        "seconds": round(tiling.seconds, 6),
        "complete": tiling.complete,
        "converged": tiling.converged,
        "reason": _reason(tiling),
        "upper": None if upper is None else list(map(finite_or_none, upper.tolist())),
        "lower": list(map(finite_or_none, tiling.lower.tolist())),
        "witness": [state.tolist() for state in _witnesses(tiling)] or None,
        "shares": _shares(tiling) if scene.classes else None,
    }


def _lines(tiling: Tiling) -> list[tuple[str, str]]:
    scene, upper = tiling.scene, tiling.upper
    count = f"{tiling.tiles:,}" if tiling.done == tiling.tiles else f"{tiling.done:,} of {tiling.tiles:,}"
    lines = [
        ("scene", scene.name),
        ("network", network_words(tiling)),
        ("enclosure", _enclosure(tiling) or "none, so the errors are sampled and not certified"),
        ("tiles", count),
        ("seconds", f"{tiling.seconds:.2f}"),
    ]
    if scene.classes:
        lines += [
            (_label(name), f"{100 * share:.6g}% of the states") for name, share in _shares(tiling).items()
        ]
        if len(failed := np.flatnonzero(tiling.status == Status.FAILED)):
            worst = failed[tiling.sampled[failed, 0].argmax()]
            lines.append(("wrong class at", scene.describe(tiling.witness[worst, 0])))
    else:
        for k, (output, state) in enumerate(zip(scene.outputs, _witnesses(tiling), strict=False)):
            unit = f" {output.unit}".rstrip()
            if upper is None:
                bound = "not certified"
            else:
                bound = (
                    f"at most {_rounded_up(upper[k])}{unit}" if np.isfinite(upper[k]) else "no global bound"
                )
            seen = f"{tiling.lower[k]:.{_DIGITS}g}{unit} seen at {scene.describe(state)}"
            lines.append((f"error in {output.name}", f"{bound}; {seen}"))
    return [*lines, *_region_lines(tiling), ("reason", _reason(tiling))]


def _enclosure(tiling: Tiling) -> str | None:
    return ("correlated" if tiling.plan.correlated else "box") if tiling.scene.certified else None


def _reason(tiling: Tiling) -> str:
    return tiling.reason or "The run is unfinished."


def _label(status: str) -> str:
    return "not certified" if status == "sampled" else status


def _shares(tiling: Tiling) -> dict[str, float]:
    pending = [Status.PENDING] if tiling.done < tiling.tiles else []
    return {status.name.lower(): tiling.shares[status] for status in (*statuses(tiling.scene), *pending)}


def _witnesses(tiling: Tiling) -> list[Array]:
    """For each error, the state in which the greatest was seen."""
    if not tiling.done:
        return []
    return [tiling.witness[np.nanargmax(errors), k] for k, errors in enumerate(tiling.sampled.T)]


def _rounded_up(bound: float) -> str:
    """A short decimal that is still a bound."""
    return f"{Context(_DIGITS, ROUND_CEILING).create_decimal(float(bound)):g}"
