"""The ways of verifying that an evaluation compares, as it records them."""

import math
import uuid
from collections.abc import Iterable
from dataclasses import astuple, dataclass, replace

from ..domains.catalogue import as_domain
from ..errors import InputError
from ..proofs.settings import variant_names
from ..search.options import DOMAINS, Options, Tactic

SECONDS = 5.0
"""The time limit for one input at one radius, unless another is given."""


@dataclass(frozen=True)
class Method:
    """Outcomes can be reused wherever `settings`, which hold all but the limits, are the same."""

    name: str
    strategy: str
    domain: str
    settings: str
    limits: tuple[float | None, float | None, float | None]
    """Of seconds, fixes and megabytes."""

    def within(self, other: "Method") -> bool:
        """Whether the other is this one with limits that are no lower."""
        pairs = (
            [math.inf if it is None else it for it in pair]
            for pair in zip(self.limits, other.limits, strict=True)
        )
        return self.settings == other.settings and all(own <= theirs for own, theirs in pairs)


def bounds_alone(like: Options) -> list[Options]:
    """One for each shipped domain, with no refinement."""
    return [replace(like, tactic=Tactic("deepz"), domain=domain) for domain in DOMAINS]


def methods_of(listed: Iterable[Options], code: str | None = None) -> dict[Method, Options]:
    """`code` is a digest of any code of the user's. Without one, what that code found is never reused."""
    distinct: dict[tuple[object, ...], Options] = {}
    for each in listed:
        tactic = each.tactic
        key = tactic.strategy, as_domain(each.domain).name, tactic.k, tactic.beta, *astuple(each.search)
        distinct[key] = each
    if not distinct:
        raise InputError("there is no method to evaluate with: expected a strategy or a domain")
    names = variant_names([(str(key[0]), str(key[1]), each.search.seed) for key, each in distinct.items()])
    methods = {}
    for name, (key, each) in zip(names, distinct.items(), strict=True):
        own = each.tactic.own is not None or key[1] not in DOMAINS
        settings = repr((*key, (code or uuid.uuid4().hex) if own else ""))
        name += f", k = {each.tactic.k}, β = {each.tactic.beta}" * (names.count(name) > 1)
        limits = (
            None if it is None or it == math.inf else float(it)
            for it in (each.timeout, each.max_fixes, each.memory)
        )
        methods[
            Method(name, str(key[0]), str(key[1]), settings, (next(limits), next(limits), next(limits)))
        ] = each
    return methods
