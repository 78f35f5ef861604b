"""The domains by name: the shipped ones, and a user's own. Only `load_domain` imports any code."""

import reprlib

import torch
from torch import Tensor

from ..cancellation import CancelCheck
from ..errors import InputError, expect
from ..ops import Activation
from ..own_code import Origin, UserCodeError, reporting_failure
from .abstractions import Abstractions
from .box import Box
from .deeppoly import DeepPoly
from .deepz import DEEPZ
from .domain import Domain, Ranges, Slopes

SHIPPED = {domain.name: domain for domain in (Box(), DEEPZ, DeepPoly())}
LOADED: dict[str, Domain] = {}
"""By `module:Name`. A file counts as the module of the same name."""


class UserDomain(Domain):
    """A user's domain under its recorded name. One that only a trace names has no code, and no origin."""

    def __init__(self, name: str, code: Domain | None = None, origin: Origin | None = None) -> None:
        self._name, self._code, self._origin = name, code, origin

    def __repr__(self) -> str:
        return f"<Domain {self.name}>"

    @property
    def name(self) -> str:
        return self._name

    @property
    def missing(self) -> bool:
        return self._code is None and self._origin is None

    def loaded(self) -> Domain:
        """The user's object. Raises UserCodeError if it is missing."""
        if self._code is None and self._origin is not None:
            self._code = self._origin.load(Domain)  # type: ignore[type-abstract]
        if self._code is None:
            raise UserCodeError(
                f"the trace was made with the domain {self.name}, and code that a file names is never run: "
                "give a domain of that name with --domain, or in Python with load_domain"
            )
        return self._code

    def slopes(self, activation: Activation, lower: Tensor, upper: Tensor) -> Slopes:
        """The user's, as float64 tensors of the right shape. Raises UserCodeError if the code fails."""

        def checked(slope: object) -> Tensor:
            found = torch.as_tensor(slope, dtype=torch.float64).detach().broadcast_to(lower.shape).clone()
            if (~found.isfinite() & (lower < upper) & (upper - lower).isfinite()).any():
                raise InputError("slopes() returned a number that is not finite")
            return found.nan_to_num(0, 0, 0)

        code = self.loaded()
        with reporting_failure(f"the domain {self.name}", UserCodeError):
            found = code.slopes(activation, lower.clone(), upper.clone())
            if not isinstance(found, tuple | list) or len(found) != 2:
                raise InputError(
                    f"slopes() returned {reprlib.repr(found)}: expected the lower and the upper slope"
                )
            low, high = found
            return None if low is None else checked(low), None if high is None else checked(high)

    def ranges(
        self, state: Abstractions, layer: int, lower: Tensor, upper: Tensor, check_cancelled: CancelCheck
    ) -> Ranges:
        """Intervals for a subclass of `Box`. No user's code supplies a range, so none can be unsound."""
        engine = Box() if isinstance(self.loaded(), Box) else DEEPZ
        return engine.ranges(state, layer, lower, upper, check_cancelled)

    def __reduce__(self) -> tuple[object, tuple[object, ...]]:
        """Another process imports a named one again, so the user's object need not be picklable."""
        return UserDomain, (self.name, None if self._origin else self._code, self._origin)


def load_domain(name: str) -> Domain:
    """Import the domain `module:Name` or `path/to/file.py:Name`. Traces that name it can use it from now on.

    Raises:
        InputError: there is no such domain, or its code fails.
    """
    origin = Origin.named(name, "domain")
    domain = UserDomain(origin.name, None, origin)
    domain.loaded()
    LOADED[domain.name.replace(".py:", ":")] = domain
    return domain


def recorded_domain(name: str) -> Domain:
    """The domain that a trace names. A user's that has not been loaded can bound nothing."""
    return SHIPPED.get(name) or LOADED.get(name.replace(".py:", ":")) or UserDomain(name)


def as_domain(domain: str | Domain) -> Domain:
    """The domain to compute with, for a shipped one's name or for any `Domain` object."""
    if isinstance(domain, str):
        if domain not in SHIPPED:
            raise InputError(
                f"unknown domain {domain!r}: expected one of {', '.join(SHIPPED)}, or your own "
                "(--domain module:Name or file.py:Name, and in Python an object or load_domain(name))"
            )
        return SHIPPED[domain]
    expect("the domain", domain, Domain)
    if isinstance(domain, UserDomain):
        return domain
    return SHIPPED.get(name := Domain.name.fget(domain)) or UserDomain(name, domain)  # type: ignore[attr-defined]
