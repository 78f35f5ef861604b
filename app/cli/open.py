"""`zonoscope open`: the debugger, in a browser."""

from pathlib import Path
from typing import Annotated

import typer

from ...engine.debugging.options import Search, Tactic
from ...engine.errors import InputError
from .arguments import BETA_HELP, DEFAULTS, K_HELP, SEED_HELP, STRATEGY_HELP
from .threads import limit_threads


def run(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[NETWORK PROPERTY]", help="With none, the worked example."),
    ] = None,
    sample: Annotated[str | None, typer.Option(metavar="NAME", help="Open a sample, not files.")] = None,
    digit: Annotated[int | None, typer.Option(metavar="N", help="The digit of an MNIST sample.")] = None,
    radius: Annotated[float | None, typer.Option(metavar="X", help="The radius of an MNIST sample.")] = None,
    port: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=65535, help="By default, a free one.")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    strategy: Annotated[str, typer.Option(metavar="NAME", help=STRATEGY_HELP)] = DEFAULTS.tactic.strategy,
    k: Annotated[int, typer.Option("--k", metavar="N", help=K_HELP)] = DEFAULTS.tactic.k,
    beta: Annotated[int, typer.Option(metavar="N", help=BETA_HELP)] = DEFAULTS.tactic.beta,
    seed: Annotated[int, typer.Option(metavar="N", help=SEED_HELP)] = DEFAULTS.search.seed,
) -> None:
    """Open the debugger in a browser. Ctrl-C stops it."""
    tactic, search = Tactic(strategy, k, beta), Search(seed)
    if files and (sample, digit, radius) != (None, None, None):
        raise InputError("--sample, --digit and --radius choose a sample, so they cannot go with files")
    if files and len(files) != 2:
        raise InputError(f"expected a network and a property, but found {', '.join(map(str, files))}")

    from ...engine.debugging.trace import Trace
    from ...engine.formats.load import load_problem
    from ...sample_models.catalogue import SAMPLES, find_sample

    limit_threads()
    chosen = None
    if files:
        problem = load_problem(files[0], files[1])
    else:
        found = SAMPLES[0] if sample is None else find_sample(sample)
        problem = found.problem(digit, radius)
        chosen = (
            found.name,
            found.digit if digit is None else digit,
            found.radius if radius is None else radius,
        )

    from ..server import SampleChoice, serve

    choice = SampleChoice(*chosen) if chosen else None
    serve(Trace(problem, search), tactic, sample=choice, port=port, browser=not no_browser)
