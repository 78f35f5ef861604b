"""What another verifier says of the nodes of an imported tree. No verdict rests on any of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

Kind = Literal["bound", "proved", "missing"]
"""The tool gives a number, says only that the margin is above 0, or leaves the branch out."""


class Claim(NamedTuple):
    """The margin is at least `bound` throughout the node: that of `condition`, or with None of them all."""

    node: int
    condition: int | None
    kind: Kind
    bound: float = 0.0


class Unsound(NamedTuple):
    """A real input of the claim's node, whose `margin` is below the claim."""

    claim: Claim
    margin: float
    inputs: tuple[float, ...]


@dataclass(frozen=True)
class Claims:
    tool: str
    claims: tuple[Claim, ...]
    unsound: tuple[Unsound, ...] = ()
    """The deepest violation first."""

    def at(self, node: int) -> Sequence[Claim]:
        return self._by_node.get(node, ())

    def among(self, nodes: int) -> "Claims":
        """Those of the first so many nodes."""
        if self._last < nodes:
            return self
        claims = tuple(claim for claim in self.claims if claim.node < nodes)
        return replace(self, claims=claims, unsound=tuple(u for u in self.unsound if u.claim.node < nodes))

    @cached_property
    def missing(self) -> list[int]:
        return sorted({claim.node for claim in self.claims if claim.kind == "missing"})

    @cached_property
    def _last(self) -> int:
        return max(self._by_node, default=0)

    @cached_property
    def _by_node(self) -> dict[int, list[Claim]]:
        found: dict[int, list[Claim]] = {}
        for claim in self.claims:
            found.setdefault(claim.node, []).append(claim)
        return found


def own_bound(claim: Claim, bounds: Sequence[float]) -> float:
    """Ours for the same conditions, from the node's `bounds`."""
    return min(bounds) if claim.condition is None else bounds[claim.condition]
