"""The run options of `verify`, `batch`, `radius` and `evaluate`. They are declared and read here alone."""

import inspect
import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, wraps
from itertools import product
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...engine.errors import InputError
from ...engine.proofs.settings import Search
from ...engine.search.options import PAPER_FIXES, PAPER_SECONDS, Options, Tactic, check_time_limit
from .arguments import (
    BETA_HELP,
    DEFAULTS,
    DOMAIN_HELP,
    K_HELP,
    OPERATOR_HELP,
    SEED_HELP,
    STRATEGY_HELP,
    domain_named,
    register_operators,
    strategy_named,
)

if TYPE_CHECKING:
    from ...engine.domains.domain import Domain

_NO_LIMIT = "none"
_MOST_VARIANTS = 1000
_option = partial(typer.Option, metavar="N", rich_help_panel="Run options")


@dataclass(frozen=True)
class RunOptions:
    """As they were typed. None stands for an option that was not given."""

    strategy: Annotated[
        list[str] | None,
        _option(metavar="NAME", help=STRATEGY_HELP, show_default="auto, or surgeon with --k or --beta"),
    ] = None
    domain: Annotated[list[str] | None, _option(metavar="NAME", help=DOMAIN_HELP, show_default="deepz")] = (
        None
    )
    operator: Annotated[list[str] | None, _option(metavar="NAME", help=OPERATOR_HELP)] = None
    timeout: Annotated[
        str | None,
        _option(
            metavar="S|none",
            help="The time limit in seconds, loading included.",
            show_default=f"{PAPER_SECONDS:g}",
        ),
    ] = None
    max_fixes: Annotated[
        str | None,
        _option(
            metavar="N|none",
            help="The limit on fixes.",
            show_default=f"none for auto; {PAPER_FIXES} for the others",
        ),
    ] = None
    memory: Annotated[str, _option(metavar="MB|none", help="The megabytes of memory that a run may add.")] = (
        str(DEFAULTS.memory)
    )
    seed: Annotated[list[str] | None, _option(help=SEED_HELP, show_default=str(DEFAULTS.search.seed))] = None
    k: Annotated[int | None, _option("--k", help=K_HELP)] = None
    beta: Annotated[int | None, _option(help=BETA_HELP)] = None
    starts: Annotated[int, _option(help="Random starts of each search for a witness.")] = (
        DEFAULTS.search.starts
    )
    steps: Annotated[int, _option(help="Steps of each search for a witness.")] = DEFAULTS.search.steps
    step_size: Annotated[float, _option(metavar="X", help="The length of each of those steps.")] = (
        DEFAULTS.search.step_size
    )

    @property
    def code_names(self) -> list[str]:
        """The names that may be of the user's own code."""
        return [*_listed(self.strategy), *_listed(self.domain), *(self.operator or ())]

    def read(self) -> Options:
        """For a command that makes one kind of run."""
        for option in ("strategy", "domain", "seed"):
            if (times := len(_listed(getattr(self, option)))) > 1:
                raise InputError(
                    f"--{option} is given {times} times: expected it once. "
                    "Only batch and evaluate take several"
                )
        return self.read_all()[0]

    def read_all(self) -> list[Options]:
        """Each strategy in each domain, for one seed after another. This imports the user's own code."""
        register_operators(self.operator)
        seeds = list(dict.fromkeys(map(_seed, _listed(self.seed)))) or [DEFAULTS.search.seed]
        tactics, domains = self._tactics(), list(map(domain_named, _listed(self.domain) or ["deepz"]))
        if (variants := len(seeds) * len(tactics) * len(domains)) > _MOST_VARIANTS:
            raise InputError(f"there are {variants:,} kinds of run, and the limit is {_MOST_VARIANTS:,}")
        return [self._options(*variant) for variant in product(seeds, tactics, domains)]

    def _options(self, seed: int, tactic: Tactic, domain: "str | Domain") -> Options:
        """A limit that was not given is the strategy's."""
        usual, search = Options(tactic), Search(seed, self.starts, self.steps, self.step_size)
        fixes = usual.max_fixes if self.max_fixes is None else _whole_limit(self.max_fixes, "--max-fixes")
        seconds = usual.timeout if self.timeout is None else time_limit(self.timeout, "--timeout")
        return Options(tactic, search, fixes, seconds, _whole_limit(self.memory, "--memory"), domain)

    def _tactics(self) -> list[Tactic]:
        """With no strategy named it is `auto`, unless a setting is given that only `surgeon` has."""
        settings: dict[str, Any] = {"k": self.k, "beta": self.beta}
        given = {name: value for name, value in settings.items() if value is not None}
        names = _listed(self.strategy) or ["surgeon" if given else "auto"]
        return [Tactic(strategy_named(name), **given) for name in names]


def with_run_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of the command's first parameter, a `RunOptions`, as further options."""
    first, *own = inspect.signature(command).parameters.values()
    fields = inspect.signature(first.annotation).parameters

    @wraps(command)
    def spread(**given: Any) -> None:
        command(first.annotation(**{name: given.pop(name) for name in fields}), **given)

    spread.__signature__ = inspect.Signature([*own, *fields.values()])  # type: ignore[attr-defined]
    return spread


def _listed(given: list[str] | None) -> list[str]:
    """An option may be repeated, or have commas between its values. So may the name of a user's file."""
    parts = ([text] if _names_one_file(text) else text.split(",") for text in given or ())
    return list(dict.fromkeys(part.strip() for each in parts for part in each))


def _names_one_file(text: str) -> bool:
    file, _, name = text.rpartition(":")
    return "," not in name and os.path.isfile(file)  # noqa: PTH113 (it allows any text)


def _seed(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise InputError(f"--seed is {text!r}: expected a whole number") from None


def _whole_limit(text: str, option: str) -> int | None:
    try:
        return None if text.lower() == _NO_LIMIT else int(text)
    except ValueError:
        raise InputError(f"{option} is {text!r}: expected a whole number, or {_NO_LIMIT}") from None


def time_limit(text: str, option: str) -> float | None:
    try:
        seconds = math.inf if text.lower() == _NO_LIMIT else float(text)
    except ValueError:
        raise InputError(f"{option} is {text!r}: expected a number of seconds, or {_NO_LIMIT}") from None
    check_time_limit(seconds)
    return None if seconds == math.inf else seconds
