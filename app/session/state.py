"""Everything that decides what a tab shows, as one immutable value that threads can hand to each other."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

from ...engine.challenges.moves import Move, Moves
from ...engine.diagnosis.projection.axes import Axes
from ...engine.domains.catalogue import LOADED, SHIPPED
from ...engine.domains.domain import Domain
from ...engine.graph.blocks import Block
from ...engine.graph.network import Neuron
from ...engine.proofs.bound_cache import BoundCache
from ...engine.proofs.snapshot import TreeSnapshot
from ...engine.search.options import Tactic
from ...engine.store import Store
from ...views.debug.models.node import HiddenHints
from ...views.debug.overview.choices import Overview
from ...views.debug.tree import Folds
from ...views.names import Names
from .bookmarks import carry_bookmarks
from .history import Moment
from .tile_origin import TileOrigin


class Detail(StrEnum):
    """What the panel beside the large projection shows."""

    ACTIVATION = "activation"
    MAP = "map"
    INPUT = "input"
    COUNTEREXAMPLE = "counterexample"


@dataclass(frozen=True)
class Selection:
    """What a person has chosen. A choice that is None follows the engine's suggestion."""

    node: int = 0
    condition: int | None = None
    layer: int | None = None
    step: int | None = None
    neuron: Neuron | None = None
    detail: Detail | None = None
    axes: dict[int, Axes] = field(default_factory=dict)
    unfolded: frozenset[tuple[int, ...]] = frozenset()
    opened: frozenset[Block] = frozenset()
    advice: bool = False
    """Whether advice was asked for. It is measured unasked only where the work is stuck."""
    folds: Folds = field(default_factory=Folds)
    overview: Overview = field(default_factory=Overview)
    intervals: bool = False
    comparing: bool = False
    """Whether the other domains are drawn over the large projection."""


@dataclass(frozen=True)
class SessionState:
    moment: Moment
    snapshot: TreeSnapshot
    cache: BoundCache
    names: Names
    tactic: Tactic
    selection: Selection
    end: TreeSnapshot | None = None
    """The stage at the moment's end, which is kept while the cursor moves behind it."""
    hidden: HiddenHints = HiddenHints.NONE
    moves: Moves | None = None
    """The only fixes that a person may make. The rule and the hiding end when another problem is opened."""

    @property
    def whole(self) -> TreeSnapshot:
        """The trace to its end, wherever the cursor is."""
        return self._stage_at_end(self.moment)

    @property
    def domains(self) -> tuple[Domain, ...]:
        """Those on offer: the shipped ones, those that the command line has loaded, and the trace's."""
        every = *SHIPPED.values(), *LOADED.values(), self.cache.domain
        return tuple({domain.name: domain for domain in every}.values())

    @property
    def may_finish(self) -> bool:
        return self.moves is None or Move.TIGHTEN in self.moves

    def _stage_at_end(self, moment: Moment) -> TreeSnapshot:
        for snapshot in (self.snapshot, self.end):
            if snapshot and snapshot.trace is moment.trace and snapshot.fixes == moment.length:
                return snapshot
        return TreeSnapshot(moment.trace, moment.length)

    @staticmethod
    def of(moment: Moment, tactic: Tactic, node: int | None = None) -> "SessionState":
        problem, snapshot = moment.trace.problem, moment.snapshot()
        moment = replace(moment, tile=moment.tile or TileOrigin.of(problem))
        selection = Selection(most_urgent(snapshot, 0) if node is None else node)
        names = Names(problem, subject=moment.tile.subject()) if moment.tile else Names.of(problem)
        return SessionState(moment, snapshot, _cache_of(moment), names, tactic, selection)

    def choosing(self, selection: Selection) -> "SessionState":
        return replace(self, selection=selection)

    def at(self, node: int) -> "SessionState":
        """Select another node. The layer and the axes stay, and the condition if it is open there."""
        old, trace = self.selection, self.snapshot.trace
        if node == old.node:
            return self
        same_box = (
            old.node < len(trace.bound) and trace.subproblem(old.node).region == trace.subproblem(node).region
        )
        keeps = same_box and old.condition is not None and trace.outcome(node).bounds[old.condition] <= 0
        return self.choosing(
            replace(
                old,
                node=node,
                condition=old.condition if keeps else None,
                neuron=None,
                advice=False,
                detail=None if old.detail is Detail.COUNTEREXAMPLE else old.detail,
                axes=old.axes if same_box else {},
            )
        )

    def moved(self, moment: Moment, node: int | None = None) -> "SessionState":
        """Show another moment, at `node` or else where the work goes on."""
        new, present, old = moment.trace, self.moment.trace, self.selection
        if new.problem is not present.problem or new.domain is not present.domain:
            fresh = SessionState.of(moment, self.tactic, node)
            kept = replace(fresh.selection, intervals=old.intervals)
            if new.problem is present.problem:
                kept = replace(
                    kept, layer=old.layer, axes=old.axes, comparing=old.comparing, opened=old.opened
                )
            return fresh.choosing(kept)
        moment = carry_bookmarks(self.moment, moment)
        snapshot = moment.snapshot()
        if node is None and moment.upcoming and not snapshot.refutation:
            node = moment.upcoming.node
        elif node is None:
            newest = moment.trace.decision(moment.cursor - 1).children if moment.cursor else [0]
            node = most_urgent(snapshot, min(newest, key=moment.trace.bound.__getitem__))
        # Node numbers may mean other nodes in another moment, so the move starts from the old node's root.
        root = self.snapshot.trace.subproblem(old.node).region
        condition = old.condition if node != root or old.node == root else None
        start = replace(old, node=root, neuron=None, condition=condition)
        end = self._stage_at_end(moment) if moment.cursor < moment.length else None
        # What was worked out from a file's ranges must not outlive that file's trace, as after a check.
        doubtful = self.moment.unchecked and self.cache.ranges
        same = new.ranges is self.cache.ranges
        cache = (
            self.cache
            if same
            else _cache_of(moment, None if doubtful or moment.unchecked else self.cache.store)
        )
        return replace(self, moment=moment, snapshot=snapshot, cache=cache, selection=start, end=end).at(node)


def _cache_of(moment: Moment, store: Store | None = None) -> BoundCache:
    """It believes the trace's ranges, as the page does its bounds. A file's leave the moment `unchecked`."""
    cache = replace(BoundCache.of(moment.trace), believes=True)
    return replace(cache, store=store) if store else cache


def most_urgent(snapshot: TreeSnapshot, otherwise: int) -> int:
    """The node with the counterexample, or else the open one with the worst bound."""
    if snapshot.refutation:
        return snapshot.refutation.node
    return snapshot.open_nodes[0] if snapshot.open_nodes else otherwise
