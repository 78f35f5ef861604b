"""What follows the # in the page's URL: the page, the sample and the selection.

A sub-problem is named by the fixes that lead to it, so a link means the same in a trace that lacks them.
"""

from urllib.parse import urlencode

from ...engine.domains.deepz import DEEPZ
from ...engine.proofs.tree import ProofTree
from ...engine.traces import network_digest, problem_digest
from ...engine.traces.routes import route_to, write_route
from ...sample_models.scenes import is_shipped
from ...views.numbers import short_digest
from ..learn.guide import Guide
from ..pages.tiler.state import TilerState
from ..session.state import SessionState

MOST_FIXES = 200
"""Of a deeper sub-problem, a link names the ancestor at this depth."""


def address(page: str, state: SessionState, tiler: TilerState | None, guide: Guide | None = None) -> str:
    """`tiler` is given if that is the page."""
    moment, chosen = state.moment, state.selection
    problem = moment.trace.problem
    fields: dict[str, object] = {"page": page}
    if guide or page == "learn":
        fields = {"page": "learn"} | (guide.link() if guide else {})
    elif tiler is not None:
        point = tiler.selected and "_".join(map(repr, tiler.selected))
        network = tiler.tiling.network
        digest = None if is_shipped(tiler.tiling.scene.name, network) else network_digest(network)
        fields |= {"scene": tiler.label, "digest": short_digest(digest)}
        fields |= {"output": tiler.output or None, "state": point}
    else:
        fields |= (
            {"sample": moment.sample.name, "digit": moment.sample.digit, "radius": moment.sample.radius}
            if moment.sample
            else {"problem": problem.name, "digest": short_digest(problem_digest(problem))}
        )
        fields |= {
            "domain": None if moment.trace.domain is DEEPZ else moment.trace.domain.name,
            "fix": moment.cursor if moment.cursor < moment.length else None,
            "node": _written(moment.trace, chosen.node) if state.snapshot.size > 1 else None,
            "condition": chosen.condition,
            "layer": chosen.layer,
            "neuron": chosen.neuron and f"{chosen.neuron.layer}.{chosen.neuron.position}",
        }
    return urlencode({name: value for name, value in fields.items() if value is not None}, errors="replace")


def _written(trace: ProofTree, node: int) -> str:
    route = route_to(trace, node)
    return write_route(route._replace(turns=route.turns[:MOST_FIXES]))
