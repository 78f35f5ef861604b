"""The Compare page's form: which strategies to run, and within what limits."""

from collections.abc import Mapping
from dataclasses import dataclass

from ...engine.debugging.options import PAPER_FIXES, PAPER_SECONDS, STRATEGIES, Options, Search, Tactic
from ...engine.debugging.trace import Author
from ...engine.errors import InputError
from ...views.decision import author_name
from ..fields import real_number, whole_number

_USUAL = {
    "use surgeon": "on",
    "use gradient": "on",
    "fixes": str(PAPER_FIXES),
    "seconds": f"{PAPER_SECONDS:g}",
}
PRESENT = "use present"
"""The field for the Debug page's strategy, where that is a user's own or has settings of its own."""


@dataclass(frozen=True)
class Settings:
    present: Tactic
    """The Debug page's strategy."""
    typed: Mapping[str, str] | None
    """The form's fields, if a person has changed any. A box that is not ticked has none."""

    @property
    def offered(self) -> dict[str, Tactic]:
        """By the name of its field."""
        tactics = {f"use {name}": Tactic(name) for name in STRATEGIES}
        return tactics if label(self.present) in STRATEGIES else tactics | {PRESENT: self.present}

    @property
    def fields(self) -> Mapping[str, str]:
        return (
            _USUAL | {PRESENT: "on", f"use {label(self.present)}": "on"} if self.typed is None else self.typed
        )

    def options(self, search: Search) -> dict[str, Options]:
        """For each ticked strategy, by its label. An empty limit is no limit."""
        fixes, seconds = (self.fields.get(name, "").strip() for name in ("fixes", "seconds"))
        max_fixes = whole_number(fixes, "the fix limit", 0, 10**9) if fixes else None
        timeout = real_number(seconds, "the time limit") if seconds else None
        ticked = [tactic for name, tactic in self.offered.items() if name in self.fields]
        if not ticked:
            raise InputError("tick at least one strategy")
        return {label(tactic): Options(tactic, search, max_fixes, timeout) for tactic in ticked}


def label(tactic: Tactic) -> str:
    return author_name(Author(tactic))
