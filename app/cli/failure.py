"""Why an undecided trace fails: its worst open sub-problem, diagnosed as on the Debug page."""

import time
from typing import NamedTuple

import numpy as np

from ...engine.cancellation import until
from ...engine.diagnosis.critical import diagnose
from ...engine.domains.bounds import blame
from ...engine.errors import InputError, Interrupted
from ...engine.graph.network import Neuron
from ...engine.proofs.bound_cache import BoundCache
from ...engine.proofs.snapshot import TreeSnapshot, Verdict
from ...engine.threads import one_thread
from ...views.claim import requirement
from ...views.names import Names
from .console import finite_or_none

_SECONDS, _NEURONS_NAMED = 10.0, 3


class Failure(NamedTuple):
    facts: dict[str, object]
    lines: dict[str, str]


@one_thread()
def failure_of(snapshot: TreeSnapshot) -> Failure | None:
    """What cannot be worked out within some seconds is left out, with a line that says so."""
    if snapshot.verdict is not Verdict.UNKNOWN or not snapshot.open_nodes:
        return None
    trace, node = snapshot.trace, snapshot.open_nodes[0]
    names, condition = Names.of(trace.problem), trace.worst_condition(node)
    cache, bound = BoundCache.of(trace, until(time.monotonic() + _SECONDS)), float(snapshot.bounds[node])
    wanted = requirement(names, cache.conditions(trace.subproblem(node))[condition])
    failure = Failure(
        {"node": node, "condition": condition, "bound": finite_or_none(bound), "critical": None, "blame": []},
        {"why it fails": f"in sub-problem {node}, {wanted} is not proved: its bound is {bound:.3g}"},
    )
    try:
        _diagnose(failure, cache, names, snapshot, node)
    except Interrupted:
        failure.lines["diagnosis"] = f"it takes over {_SECONDS:g} s here; 'zonoscope open' has it"
    except InputError as error:
        failure.lines["diagnosis"] = str(error)
    return failure


def _diagnose(failure: Failure, cache: BoundCache, names: Names, snapshot: TreeSnapshot, node: int) -> None:
    sub, condition = snapshot.trace.subproblem(node), snapshot.trace.worst_condition(node)
    if (state := cache.abstractions(sub)).empty:
        return
    bound = cache.bounds(sub)[condition]
    blames = {layer: np.nan_to_num(blame(state, bound, layer), posinf=0) for layer in state.relaxations}
    if total := sum(float(each.sum()) for each in blames.values()):
        layer = max(blames, key=lambda each: float(blames[each].sum()))
        failure.lines["relaxations cost"] = (
            f"{total:.3g} of the margin, {blames[layer].sum() / total:.0%} of it in "
            + names.place(layer + 1).removeprefix("after ").removeprefix("in ")
        )
        worst = (
            Neuron(k, at) for k, own in blames.items() for at in np.argsort(-own)[:_NEURONS_NAMED].tolist()
        )
        costs = sorted(((float(blames[it.layer][it.position]), it) for it in worst), reverse=True)
        named = [(cost, neuron) for cost, neuron in costs[:_NEURONS_NAMED] if cost > 0]
        failure.facts["blame"] = [neuron._asdict() | {"blame": cost} for cost, neuron in named]
        failure.lines["most blamed"] = ", ".join(
            f"{names.neuron(it)} ({cost / total:.0%})" for cost, it in named
        )
    failure.facts["critical"] = critical = diagnose(cache, sub, condition).critical
    if critical is None:
        failure.lines["diagnosis"] = "the search found no violation in any abstraction"
    elif critical == 0:
        failure.lines["diagnosis"] = "the input box itself seems to hold a violation"
    else:
        failure.lines["diagnosis"] = (
            f"a_{critical} ({names.place(critical)}) is the first to hold a spurious violation"
        )
