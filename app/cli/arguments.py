"""The arguments and options that several commands share."""

import math
from pathlib import Path
from typing import Annotated

import typer

from ...engine.debugging import own
from ...engine.debugging.options import (
    MOST_LAYERS_BACK,
    MOST_NEURONS_A_FIX,
    PAPER_FIXES,
    PAPER_SECONDS,
    STRATEGIES,
    Options,
    Search,
    Tactic,
)
from ...engine.errors import InputError
from ...engine.own_code import names_code

DEFAULTS = Options()
NO_LIMIT = "none"
STRATEGY_HELP = f"One of {', '.join(STRATEGIES)}, or your own as module:Name or file.py:Name."
K_HELP = f"How many neurons surgeon splits in one fix, from 1 to {MOST_NEURONS_A_FIX}."
BETA_HELP = f"How many ReLU layers before the root cause surgeon splits, from 0 to {MOST_LAYERS_BACK}."
SEED_HELP = "The seed of every random choice."
SCENE_HELP = "A shipped scene (road, lidar), or your own as module:Name or file.py:Name."
_RUN = "Run options"

NetworkFile = Annotated[Path, typer.Argument(metavar="NETWORK", help="The network's file.")]
PropertyFile = Annotated[Path, typer.Argument(metavar="PROPERTY", help="The property, in VNN-LIB.")]
SceneNetwork = Annotated[
    Path | None,
    typer.Option("--network", metavar="FILE", help="The scene's network. A shipped scene has its own."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object, and nothing else.")]
Normalised = Annotated[
    bool,
    typer.Option("--normalised", help="The property is in a .nnet network's normalised units, not raw ones."),
]

Strategy = Annotated[str, typer.Option(metavar="NAME", help=STRATEGY_HELP, rich_help_panel=_RUN)]
AutoStrategy = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help=STRATEGY_HELP,
        show_default="auto, or surgeon with --k or --beta",
        rich_help_panel=_RUN,
    ),
]
Timeout = Annotated[
    str | None,
    typer.Option(
        metavar="S|none",
        help="The time limit in seconds, loading included.",
        show_default=f"none for auto; {PAPER_SECONDS:g} for the others",
        rich_help_panel=_RUN,
    ),
]
MaxFixes = Annotated[
    str | None,
    typer.Option(
        metavar="N|none",
        help="The limit on fixes.",
        show_default=f"none for auto; {PAPER_FIXES} for the others",
        rich_help_panel=_RUN,
    ),
]
Memory = Annotated[
    str,
    typer.Option(metavar="MB|none", help="The megabytes of memory that a run may add.", rich_help_panel=_RUN),
]
Seed = Annotated[int, typer.Option(metavar="N", help=SEED_HELP, rich_help_panel=_RUN)]
K = Annotated[int | None, typer.Option("--k", metavar="N", help=K_HELP, rich_help_panel=_RUN)]
Beta = Annotated[int | None, typer.Option(metavar="N", help=BETA_HELP, rich_help_panel=_RUN)]
Starts = Annotated[
    int, typer.Option(metavar="N", help="Random starts of each search for a witness.", rich_help_panel=_RUN)
]
Steps = Annotated[
    int, typer.Option(metavar="N", help="Steps of each search for a witness.", rich_help_panel=_RUN)
]
StepSize = Annotated[
    float, typer.Option(metavar="X", help="The length of each of those steps.", rich_help_panel=_RUN)
]


def tactic(strategy: str | None, k: int | None, beta: int | None) -> Tactic:
    """With no strategy named it is `auto`, unless a setting is given that only `surgeon` has."""
    if strategy is None:
        strategy = "auto" if k is None and beta is None else "surgeon"
    return Tactic(
        strategy_named(strategy), DEFAULTS.tactic.k if k is None else k, beta or DEFAULTS.tactic.beta
    )


def strategy_named(name: str) -> str | own.Strategy:
    """What `--strategy` names. This imports a user's own, so the name must come from the command line."""
    return own.load_strategy(name) if names_code(name) else name


def run_options(
    tactic: Tactic, search: Search, max_fixes: str | None, timeout: str | None, memory: str
) -> Options:
    """The options with their limits read. A limit that was not given is the strategy's own."""
    usual = Options(tactic)
    fixes = usual.max_fixes if max_fixes is None else _whole_limit(max_fixes, "--max-fixes")
    seconds = usual.timeout if timeout is None else _time_limit(timeout)
    return Options(tactic, search, fixes, seconds, _whole_limit(memory, "--memory"))


def _whole_limit(text: str, option: str) -> int | None:
    try:
        return None if text.lower() == NO_LIMIT else int(text)
    except ValueError:
        raise InputError(f"{option} is {text!r}: expected a whole number, or {NO_LIMIT}") from None


def _time_limit(text: str) -> float | None:
    try:
        seconds = math.inf if text.lower() == NO_LIMIT else float(text)
    except ValueError:
        raise InputError(f"--timeout is {text!r}: expected a number of seconds, or {NO_LIMIT}") from None
    return None if seconds == math.inf else seconds
