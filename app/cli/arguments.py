"""The arguments and options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ...engine.errors import InputError
from ...engine.formats.network_lists import named_paths, network_paths
from ...engine.own_code import names_code
from ...engine.proofs.settings import MOST_NEURONS_A_FIX
from ...engine.search import own
from ...engine.search.options import DOMAINS, MOST_LAYERS_BACK, STRATEGIES, Options, Tactic

if TYPE_CHECKING:
    from ...engine.domains.domain import Domain

DEFAULTS = Options(Tactic())
"""With the page's strategy, for a trace that records none. A command that runs one chooses its own."""
STRATEGY_HELP = f"One of {', '.join(STRATEGIES)}, or your own as module:Name or file.py:Name."
DOMAIN_HELP = f"One of {', '.join(DOMAINS)}, or your own as module:Name or file.py:Name."
OPERATOR_HELP = "An activation of your own, as module:Name or file.py:Name. Give it once for each."
K_HELP = f"How many neurons surgeon splits in one fix, from 1 to {MOST_NEURONS_A_FIX}."
BETA_HELP = f"How many ReLU layers before the root cause surgeon splits, from 0 to {MOST_LAYERS_BACK}."
SEED_HELP = "The seed of every random choice."
SAVED_HELP = "A saved trace, Tiler result or evaluation, or the table of a batch."
SCENE_HELP = "A shipped scene (road, lidar, lidar-far), or your own as module:Name or file.py:Name."

NetworkFile = Annotated[Path, typer.Argument(metavar="NETWORK", help="The network's file.")]
NAMED_NETWORK_HELP = "In place of NETWORK: a file for each network that the property declares."
SceneNetwork = Annotated[
    Path | None,
    typer.Option("--network", metavar="FILE", help="The scene's network. A shipped scene has its own."),
]
Cores = Annotated[
    int | None, typer.Option(metavar="N", min=1, help="Use at most so many cores. By default, all.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object, and nothing else.")]
Normalised = Annotated[
    bool,
    typer.Option("--normalised", help="The property is in a .nnet network's normalised units, not raw ones."),
]
Norm = Annotated[
    Literal["inf", "2", "1"], typer.Option(metavar="inf|2|1", help="The norm that distance is measured in.")
]
Clip = Annotated[
    tuple[float, float] | None, typer.Option(metavar="LOW HIGH", help="The range that no value leaves.")
]
Mean = Annotated[str, typer.Option(metavar="X[,X…]", help="One number, or one for each channel.")]
Deviation = Annotated[
    str, typer.Option(metavar="X[,X…]", help="The network gets (value - mean) / deviation.")
]
Bgr = Annotated[bool, typer.Option("--bgr", help="The network takes an image's channels as BGR.")]
Operators = Annotated[list[str] | None, typer.Option("--operator", metavar="NAME", help=OPERATOR_HELP)]
TraceDomain = Annotated[
    str | None,
    typer.Option("--domain", metavar="NAME", help="Your own domain, if the trace was made with one."),
]


def problem_files(files: list[str], named: list[str] | None) -> tuple[dict[str, Path], Path]:
    """The networks by name and the property, from `NETWORK PROPERTY` or `--network NAME=FILE… PROPERTY`."""
    if len(files) != (1 if named else 2):
        expected = "only PROPERTY beside --network" if named else "NETWORK and PROPERTY"
        hint = ". Give several networks as --network NAME=FILE" * (len(files) > 2 and not named)
        raise InputError(f"expected {expected}, but found {len(files)} file{'s' * (len(files) != 1)}{hint}")
    paths = named_paths(each.partition("=")[::2] for each in named) if named else network_paths(files[0])
    return {name: Path(path) for name, path in paths.items()}, Path(files[-1])


def domain_named(name: str) -> "str | Domain":
    """What `--domain` names. This imports a user's own, so the name must come from the command line."""
    if not names_code(name):
        return name
    from ...engine.domains.catalogue import load_domain

    return load_domain(name)


def register_operators(names: list[str] | None) -> None:
    """Import and register what `--operator` names."""
    for name in names or ():
        from ...engine.ops.registry import register_operator

        register_operator(name)


def load_for_trace(domain: str | None, operators: list[str] | None) -> None:
    """Import the user's code that a saved trace needs."""
    register_operators(operators)
    if domain is not None and isinstance(domain_named(domain), str):
        raise InputError(f"a trace keeps its own domain, so --domain {domain} cannot go with it")


def strategy_named(name: str) -> str | own.Strategy:
    """What `--strategy` names. This imports a user's own, so the name must come from the command line."""
    return own.load_strategy(name) if names_code(name) else name
