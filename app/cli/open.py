"""`zonoscope open`: the debugger, in a browser."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ...engine.errors import InputError
from ...engine.proofs.settings import Search
from ...engine.search.options import Options, Tactic
from .arguments import (
    BETA_HELP,
    DEFAULTS,
    DOMAIN_HELP,
    K_HELP,
    NAMED_NETWORK_HELP,
    SCENE_HELP,
    SEED_HELP,
    STRATEGY_HELP,
    Normalised,
    Operators,
    domain_named,
    load_for_trace,
    problem_files,
    register_operators,
    strategy_named,
)
from .sniffing import holds_evaluation, holds_results, holds_tiling, holds_trace
from .threads import limit_threads


def run(
    given_files: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="NETWORK PROPERTY | FILE…",
            help="A network and its property, a trace, one or two Tiler results, an evaluation, traces to "
            "compare, or results of batch. With none, the worked example.",
        ),
    ] = None,
    sample: Annotated[str | None, typer.Option(metavar="NAME", help="Open a sample, not files.")] = None,
    digit: Annotated[int | None, typer.Option(metavar="N", help="The digit of an MNIST sample.")] = None,
    radius: Annotated[float | None, typer.Option(metavar="X", help="The radius of an MNIST sample.")] = None,
    scene: Annotated[str | None, typer.Option(metavar="NAME", help=f"Open Tiler. {SCENE_HELP}")] = None,
    networks: Annotated[
        list[str] | None,
        typer.Option(
            "--network",
            metavar="[NAME=]FILE",
            help=f"{NAMED_NETWORK_HELP} With --scene, the scene's network.",
        ),
    ] = None,
    normalised: Normalised = False,
    course: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Your own lessons, challenges and traces.")
    ] = None,
    host: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS", help="Serve a class there, behind a token. 0.0.0.0 is every address."
        ),
    ] = None,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A further name that --host answers to.")
    ] = None,
    port: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=65535, help="The port to listen on.")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    strategy: Annotated[str | None, typer.Option(metavar="NAME", help=STRATEGY_HELP)] = None,
    domain: Annotated[str | None, typer.Option(metavar="NAME", help=DOMAIN_HELP)] = None,
    operators: Operators = None,
    k: Annotated[int | None, typer.Option("--k", metavar="N", help=K_HELP)] = None,
    beta: Annotated[int | None, typer.Option(metavar="N", help=BETA_HELP)] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help=SEED_HELP)] = None,
) -> None:
    """Open the debugger in a browser. Ctrl-C stops it."""
    if allow_host and host is None:
        raise InputError("--allow-host goes with --host")
    files, networks = list(map(Path, given_files or ())), networks or []
    named = scene is None and any("=" in each for each in networks) and not any(map(holds_tiling, files))
    if len(networks) > 1 and not named:
        raise InputError(f"--network is given {len(networks)} times: expected it once, or each as NAME=FILE")
    network = Path(networks[0]) if networks and not named else None
    settings: dict[str, Any] = {"strategy": strategy, "k": k, "beta": beta}
    others = {"sample": sample, "digit": digit, "radius": radius, "normalised": normalised or None}
    tiling = scene is not None or network is not None or any(map(holds_tiling, files))
    tables = [file for file in files if holds_results(file)]
    traces = [file for file in files if file not in tables]
    comparing = not named and bool(tables or len(traces) > 1) and all(map(holds_trace, traces))
    posed = None
    if tiling:
        _refuse_options(others | settings | {"seed": seed, "domain": domain}, "a scene or a Tiler result")
        _check_tiler_files(files, scene, network)
    elif evaluated := len(files) == 1 and holds_evaluation(files[0]):
        _refuse_options(others | {"seed": seed, "domain": domain}, "an evaluation")
    elif comparing:
        _refuse_options(others | {"seed": seed}, "files to compare")
    else:
        if named or len(files) == 2:
            posed = problem_files(given_files or [], networks)
        sampled = (sample, digit, radius) != (None, None, None)
        _check_debug_files(files, posed is not None, sampled, seed, normalised)
    given = {name: value for name, value in settings.items() if value is not None}
    if strategy is not None:
        given["strategy"] = strategy_named(strategy)
    if comparing or (len(files) == 1 and not posed):
        load_for_trace(domain, operators)
    else:
        register_operators(operators)
    search = DEFAULTS.search if seed is None else Search(seed)
    options = Options(Tactic(**given), search, domain=domain_named(domain or "deepz"))

    from ..server.serving import serve
    from . import starts

    limit_threads()
    if tiling:
        start = starts.on_tilings(files, scene) if files else starts.on_scene(str(scene), network)
    elif evaluated:
        start = starts.on_evaluation(files[0], options.tactic)
    elif comparing:
        start = starts.on_comparison(traces, tables, options.tactic)
    elif posed:
        start = starts.on_problem(*posed, normalised, options)
    elif files:
        start = starts.on_trace(files[0], given)
    else:
        start = starts.on_sample(sample, digit, radius, options)
    if course is not None:
        alone = not (tiling or files) and (sample, digit, radius) == (None, None, None)
        start = starts.with_course(start, course, alone)
    serve(start, host=host, further=allow_host or (), port=port, browser=not no_browser)


def _refuse_options(options: dict[str, Any], opened: str) -> None:
    for name, value in options.items():
        if value is not None:
            raise InputError(f"--{name} is for the debugger, so it cannot go with {opened}")


def _check_tiler_files(files: list[Path], scene: str | None, network: Path | None) -> None:
    if len(files) > 2 or not all(map(holds_tiling, files)):
        raise InputError("Tiler opens on its result, or on two to compare, and takes no other file")
    if files and network is not None:
        raise InputError("a Tiler result keeps its own network, so --network cannot go with it")
    if not files and scene is None:
        raise InputError("--network goes with --scene. To debug a network, name it and then its property")


def _check_debug_files(
    files: list[Path], posed: bool, sampled: bool, seed: int | None, normalised: bool
) -> None:
    if files and sampled:
        raise InputError("--sample, --digit and --radius choose a sample, so they cannot go with files")
    if len(files) > 2:
        raise InputError(f"expected a network and a property, or only traces, but found {len(files)} files")
    if files and not posed and seed is not None:
        raise InputError("a saved trace keeps its own seed, so --seed cannot go with it")
    if normalised and not posed:
        raise InputError("--normalised goes with a network and a property")
    if files and not posed:
        _refuse_half_a_problem(files[0])


def _refuse_half_a_problem(file: Path) -> None:
    if file.name.lower().removesuffix(".gz").endswith((".onnx", ".nnet", ".vnnlib")):
        raise InputError(f"{file.name}: expected both a network and a property, or else a saved trace")
    if file.suffix.lower() in (".aptp", ".jsonl", ".zcert"):
        raise InputError(f"{file.name} holds no network: open its problem or trace, and drop it on the page")
