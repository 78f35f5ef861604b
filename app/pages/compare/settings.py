"""The Compare page's form: which strategies to run, and within what limits."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from ....engine.errors import InputError
from ....engine.proofs.tree import ProofTree
from ....engine.search.options import PAPER_FIXES, PAPER_SECONDS, STRATEGIES, Options, Tactic
from ....views.names import author_name
from ...session.fields import real_number, whole_number


@dataclass(frozen=True)
class Settings:
    first: Tactic
    """The strategy that the tab started with. Only that can be a user's own with its code."""
    latest: Tactic
    """The last of the Debug page's strategies that was not simply one of `STRATEGIES`, or else `first`."""
    fields: Mapping[str, str]
    """As typed. A box that is not ticked has none."""

    @staticmethod
    def usual(first: Tactic) -> "Settings":
        ticked = {box(tactic): "on" for tactic in (Tactic("surgeon"), Tactic("gradient"), first)}
        return Settings(first, first, ticked | {"fixes": str(PAPER_FIXES), "seconds": f"{PAPER_SECONDS:g}"})

    @property
    def offered(self) -> dict[str, Tactic]:
        """By their labels."""
        tactics = {name: Tactic(name) for name in STRATEGIES}
        for tactic in (self.first, self.latest):
            tactics.setdefault(label(tactic), tactic)
        return tactics

    def offering(self, tactic: Tactic) -> "Settings":
        """With the Debug page's strategy. It is ticked if it is new, and stays when that page changes."""
        if label(tactic) in self.offered:
            return self
        return replace(self, latest=tactic, fields={**self.fields, box(tactic): "on"})

    def options(self, like: ProofTree) -> dict[str, Options]:
        """By each ticked strategy's label, with the settings of `like`. An empty limit is no limit."""
        fixes, seconds = (self.fields.get(name, "").strip() for name in ("fixes", "seconds"))
        max_fixes = whole_number(fixes, "the fix limit", 0, 10**9) if fixes else None
        timeout = real_number(seconds, "the time limit") if seconds else None
        ticked = {name: tactic for name, tactic in self.offered.items() if box(tactic) in self.fields}
        if not ticked:
            raise InputError("tick at least one strategy")
        return {
            name: Options(tactic, like.search, max_fixes, timeout, domain=like.domain)
            for name, tactic in ticked.items()
        }

    def ranker(self, recorded: Tactic) -> Tactic:
        """What ranks for a recorded decision. A file only names a user's strategy."""
        same = recorded.strategy == self.first.strategy
        return replace(self.first, k=recorded.k, beta=recorded.beta) if same else recorded


def label(tactic: Tactic) -> str:
    return author_name(tactic.author())


def box(tactic: Tactic) -> str:
    """The name of its field."""
    return f"use {label(tactic)}"
