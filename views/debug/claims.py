"""Another verifier's claims in an imported tree: of this node, the furthest from ours, and the false ones."""

import htpy as h

from ...engine.proofs.claims import Claim, Claims, Unsound, own_bound
from ..claim import requirement
from ..markup import heading, note, on_click
from ..numbers import brief, count, number
from .models.node import SelectedNode

_INPUTS_SHOWN, _LINKS_SHOWN = 6, 3


def claims(scene: SelectedNode) -> h.Node:
    if (told := scene.snapshot.trace.claims) is None:
        return None
    told = told.among(scene.snapshot.size)
    own = [claim for claim in told.at(scene.node) if claim.condition in (None, scene.condition)]
    return [
        heading(f"What {told.tool} claims", "not taken on trust"),
        _unsound(scene, told),
        [h.p[_here(scene, claim)] for claim in own[:1]] or note(_silent(scene, told)),
        _gaps(scene),
        note(f"It leaves out {count(len(told.missing), 'branch', 'branches')}: ", _links(told.missing))
        if told.missing
        else None,
    ]


def _silent(scene: SelectedNode, told: Claims) -> str:
    trace = scene.snapshot.trace
    if scene.node >= trace.roots and trace.decision(trace.made_by[scene.node]).author.name != told.tool:
        return f"The selected sub-problem is ours, and not one of {told.tool}'s."
    if not any(claim.condition in (None, scene.condition) for claim in told.claims):
        return "It says nothing of this condition anywhere."
    return "It gives no bound for this condition here."


def _subject(scene: SelectedNode, claim: Claim) -> str:
    conditions = scene.problem.property.regions[scene.snapshot.trace.root_of(claim.node)].conditions
    if claim.condition is None or len(conditions) == 1:
        return ""
    return f" for “{requirement(scene.names, conditions[claim.condition])}”"


def _here(scene: SelectedNode, claim: Claim) -> h.Node:
    ours = h.b[scene.margin(own_bound(claim, scene.outcome.bounds))]
    said: h.Node = {
        "missing": "Its tree leaves this branch out",
        "proved": "It calls this leaf proved",
        "bound": ["Its bound here is ", h.b[scene.margin(claim.bound)]],
    }[claim.kind]
    return [said, ". Our bound is ", ours, "."]


def _unsound(scene: SelectedNode, told: Claims) -> h.Node:
    if not told.unsound:
        return None
    shown: Unsound = next((each for each in told.unsound if each.claim.node == scene.node), told.unsound[0])
    claim, margin, inputs = shown
    said = "is called proved" if claim.kind == "proved" else f"is given the bound {number(claim.bound)}"
    point = ", ".join(brief(value, max(map(abs, inputs))) for value in inputs[:_INPUTS_SHOWN])
    others = list(dict.fromkeys(each.claim.node for each in told.unsound if each.claim.node != claim.node))
    return h.p[
        h.b(".bad")["Unsound. "],
        "This sub-problem" if claim.node == scene.node else ["Sub-problem ", _links([claim.node])],
        f" {said}{_subject(scene, claim)}, but the real input ",
        h.span(title=", ".join(map(repr, inputs[:1000])))[
            f"({point}{', …' * (len(inputs) > _INPUTS_SHOWN)})"
        ],
        f" in it has the margin {number(margin)}.",
        [" Also refuted: ", _links(others), "."] if others else None,
    ]


def _gaps(scene: SelectedNode) -> h.Node:
    if not (gaps := scene.snapshot.widest_gaps):
        return None
    rows = (
        h.tr[h.td[_links([claim.node])], h.td[scene.margin(claim.bound)], h.td[scene.margin(ours)]]
        for claim, ours in gaps
    )
    head = h.tr[h.th["widest gaps, at sub-problem"], h.th["its bound"], h.th["ours"]]
    return h.table(".ranking.gaps")[h.thead[head], h.tbody[rows]]


def _links(nodes: list[int]) -> h.Node:
    links = [h.button(".link", on_click("select_node", node))[f"{node}"] for node in nodes[:_LINKS_SHOWN]]
    return [links[0], [[", ", link] for link in links[1:]], ", …" * (len(nodes) > _LINKS_SHOWN)]
