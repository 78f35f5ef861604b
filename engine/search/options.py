"""The options of a run. They are passed around, never global, as two browser tabs share one process."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ..errors import InputError, expect
from ..proofs.settings import MOST_NEURONS_A_FIX, Author, Search, check_count
from .own import Strategy, UserStrategy

if TYPE_CHECKING:  # The command line reads its options before it imports torch.
    from ..domains.domain import Domain

DOMAINS = ("box", "deepz", "deeppoly")
STRATEGIES = ("deepz", "surgeon", "random", "gradient", "auto")
MOST_LAYERS_BACK = 3
PAPER_FIXES, PAPER_SECONDS = 256, 120.0
CHECK_SECONDS = 300.0
"""A check may take half as long again as the run did, and the trace of any default run should fit."""
DEFAULT_MEGABYTES = 2048

_UNSET: Any = object()


@dataclass(frozen=True, init=False)
class Tactic:
    """A strategy and its settings. `surgeon` splits `k` neurons, `beta` layers before the root cause.

    A user's strategy is given as an object. A name never imports anything, so it may come from anywhere.
    """

    strategy: str = "surgeon"
    k: int = 1
    beta: int = 0
    own: UserStrategy | None = field(default=None, repr=False)
    """What goes with the name of a user's strategy."""

    def __init__(
        self,
        strategy: str | Strategy = "surgeon",
        k: int = 1,
        beta: int = 0,
        *,
        own: UserStrategy | None = None,
    ) -> None:
        if not isinstance(strategy, str):
            own = UserStrategy.of(strategy)
            strategy = own.name
        elif strategy in STRATEGIES:
            own = None
        elif own is None or own.name != strategy:
            raise InputError(
                f"unknown strategy {strategy!r}: expected one of {', '.join(STRATEGIES)}, or your own "
                "(--strategy module:Name or file.py:Name, and in Python an object or load_strategy(name))"
            )
        check_count("k", k, 1, MOST_NEURONS_A_FIX)
        check_count("beta", beta, 0, MOST_LAYERS_BACK)
        vars(self).update(strategy=strategy, k=k, beta=beta, own=own)

    @staticmethod
    def of(author: Author) -> "Tactic":
        """The tactic that made a decision. Any name but a shipped strategy's is a user's."""
        return Tactic(author.name, author.k, author.beta, own=author.code or UserStrategy(author.name))

    def author(self, by_hand: bool = False) -> Author:
        """How a tree records it."""
        return Author(self.strategy, self.k, self.beta, by_hand, self.own if self.loaded else None)

    @property
    def loaded(self) -> bool:
        """Whether it can rank. A user's strategy that is only named by a file cannot."""
        return self.own is None or self.own.code is not None


@dataclass(frozen=True)
class Options:
    """A limit of None is no limit. `timeout` is in seconds, and `memory` in megabytes that the run may add.

    Unless it is given, `max_fixes` is the paper's 256, and None for `auto`. The tactic is `auto` by default,
    the time limit 120 s and the memory 2,048 MB. `tactic` is a `Tactic`, and not a name.
    """

    tactic: Tactic = field(default_factory=lambda: AUTO)
    search: Search = field(default_factory=Search)
    max_fixes: int | None = _UNSET
    timeout: float | None = PAPER_SECONDS
    memory: int | None = DEFAULT_MEGABYTES
    domain: "str | Domain" = "deepz"
    """The name "box", "deepz" or "deeppoly", or a `Domain` of one's own."""

    def __post_init__(self) -> None:
        expect("the tactic", self.tactic, Tactic)
        expect("the search", self.search, Search)
        if self.domain not in DOMAINS:
            from ..domains.catalogue import as_domain

            object.__setattr__(self, "domain", as_domain(self.domain))
        if self.max_fixes is _UNSET:
            object.__setattr__(self, "max_fixes", None if self.tactic.strategy == "auto" else PAPER_FIXES)
        if self.memory is not None and not self.memory >= 1:
            raise InputError(f"the memory budget is {self.memory}: expected 1 or more megabytes")
        if self.max_fixes is not None and (not self.max_fixes >= 0 or self.max_fixes % 1 > 0):
            raise InputError(f"the fix limit is {self.max_fixes}: expected 0 or more whole fixes")
        check_time_limit(self.timeout)


def check_time_limit(seconds: float | None) -> None:
    if seconds is not None and not seconds >= 0:
        raise InputError(f"the time limit is {seconds}: expected 0 or more seconds")


AUTO: Tactic = Tactic("auto")
