"""A user's own strategy, and what a tactic holds of it. Only `load_strategy` imports one by its name."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, SupportsFloat

from ..errors import InputError
from ..own_code import Origin, class_name

if TYPE_CHECKING:  # The command line reads its options before it imports torch.
    from .inspection import Node


class Strategy(ABC):
    """A branching heuristic. It only scores the fixes that the engine offers, so any strategy is sound."""

    @abstractmethod
    def score(self, node: "Node") -> Iterable[SupportsFloat]:
        """One number for each of `node.fixes`. The highest is made, and -∞ rules a fix out."""


@dataclass(frozen=True, eq=False)
class UserStrategy:
    """A user's strategy under the name that a trace records. One that a file names has no `code`."""

    name: str
    code: Strategy | None = None

    @staticmethod
    def of(code: object) -> "UserStrategy":
        if isinstance(code, _Imported):
            return UserStrategy(code.name, code)
        if not isinstance(code, Strategy):
            raise InputError(f"the strategy is {code!r}: expected a name, or an instance of a Strategy")
        return UserStrategy(class_name(code), code)

    def __eq__(self, other: object) -> bool:
        """A user's class need not be hashable, and two of its objects may score differently."""
        return isinstance(other, UserStrategy) and self.name == other.name and self.code is other.code

    def __hash__(self) -> int:
        return hash(self.name)


def load_strategy(name: str) -> Strategy:
    """The strategy `module:Name` or `path/to/file.py:Name`. This runs the user's code.

    Raises:
        InputError: there is no such strategy, or its code fails.
    """
    imported = _Imported(Origin.named(name, "strategy"))
    imported.load()
    return imported


class _Imported(Strategy):
    """Another process imports it again at its first use, so the strategy itself need not be picklable."""

    def __init__(self, origin: Origin) -> None:
        self.name, self._origin = origin.name, origin
        self._strategy: Strategy | None = None

    def load(self) -> Strategy:
        if self._strategy is None:
            self._strategy = self._origin.load(Strategy)  # type: ignore[type-abstract]
        return self._strategy

    def score(self, node: "Node") -> Iterable[SupportsFloat]:
        return self.load().score(node)

    def __reduce__(self) -> tuple[type["_Imported"], tuple[Origin]]:
        return _Imported, (self._origin,)
