"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from ...engine.own_code import names_code
from ...engine.search import own
from ...engine.search.options import MOST_LAYERS_BACK, MOST_NEURONS_A_FIX, STRATEGIES, Options, Tactic

DEFAULTS = Options(Tactic())
"""With the page's strategy, for a trace that records none. A command that runs one chooses its own."""
STRATEGY_HELP = f"One of {', '.join(STRATEGIES)}, or your own as module:Name or file.py:Name."
K_HELP = f"How many neurons surgeon splits in one fix, from 1 to {MOST_NEURONS_A_FIX}."
BETA_HELP = f"How many ReLU layers before the root cause surgeon splits, from 0 to {MOST_LAYERS_BACK}."
SEED_HELP = "The seed of every random choice."
SCENE_HELP = "A shipped scene (road, lidar), or your own as module:Name or file.py:Name."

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


def strategy_named(name: str) -> str | own.Strategy:
    """What `--strategy` names. This imports a user's own, so the name must come from the command line."""
    return own.load_strategy(name) if names_code(name) else name
