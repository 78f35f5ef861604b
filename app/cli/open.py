"""`zonoscope open`: the debugger, in a browser."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from ...engine.debugging.options import Search, Tactic
from ...engine.errors import InputError
from .arguments import (
    BETA_HELP,
    DEFAULTS,
    K_HELP,
    SCENE_HELP,
    SEED_HELP,
    STRATEGY_HELP,
    Normalised,
    SceneNetwork,
    strategy_named,
)
from .sniffing import holds_results, holds_tiling, holds_trace
from .threads import limit_threads


def run(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="NETWORK PROPERTY | FILE…",
            help="A network and its property, a trace, a Tiler result, traces to compare, or results of "
            "batch. With none, the worked example.",
        ),
    ] = None,
    sample: Annotated[str | None, typer.Option(metavar="NAME", help="Open a sample, not files.")] = None,
    digit: Annotated[int | None, typer.Option(metavar="N", help="The digit of an MNIST sample.")] = None,
    radius: Annotated[float | None, typer.Option(metavar="X", help="The radius of an MNIST sample.")] = None,
    scene: Annotated[str | None, typer.Option(metavar="NAME", help=f"Open Tiler. {SCENE_HELP}")] = None,
    network: SceneNetwork = None,
    normalised: Normalised = False,
    port: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=65535, help="The port to listen on.")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    strategy: Annotated[str | None, typer.Option(metavar="NAME", help=STRATEGY_HELP)] = None,
    k: Annotated[int | None, typer.Option("--k", metavar="N", help=K_HELP)] = None,
    beta: Annotated[int | None, typer.Option(metavar="N", help=BETA_HELP)] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help=SEED_HELP)] = None,
) -> None:
    """Open the debugger in a browser. Ctrl-C stops it."""
    files = files or []
    settings: dict[str, Any] = {"strategy": strategy, "k": k, "beta": beta}
    others = {"sample": sample, "digit": digit, "radius": radius, "normalised": normalised or None}
    if scene is not None or network is not None or (len(files) == 1 and holds_tiling(files[0])):
        _refuse_options(others | settings | {"seed": seed}, "a scene or a Tiler result")
        _open_tiler(files, scene, network, port, browser=not no_browser)
        return
    given = {name: value for name, value in settings.items() if value is not None}
    if strategy is not None:
        given["strategy"] = strategy_named(strategy)
    tactic, search = Tactic(**given), DEFAULTS.search if seed is None else Search(seed)
    if files and all(holds_results(file) or holds_trace(file) for file in files):
        traces = [file for file in files if not holds_results(file)]
        if len(files) > 1 or not traces:
            _refuse_options(others | {"seed": seed}, "files to compare")
            _open_compare(
                traces, [file for file in files if file not in traces], tactic, port, not no_browser
            )
            return
    if files and (sample, digit, radius) != (None, None, None):
        raise InputError("--sample, --digit and --radius choose a sample, so they cannot go with files")
    if len(files) > 2:
        raise InputError(f"expected a network and a property, or only traces, but found {len(files)} files")
    if len(files) == 1 and seed is not None:
        raise InputError("a saved trace keeps its own seed, so --seed cannot go with it")
    if len(files) != 2 and normalised:
        raise InputError("--normalised goes with a network and a property")

    from ...engine.debugging.trace import Trace
    from ...engine.formats.load import load_problem
    from ...engine.traces import load_trace
    from ...sample_models.catalogue import SAMPLES, find_sample

    limit_threads()
    chosen = None
    if len(files) == 2:
        trace = Trace(load_problem(files[0], files[1], normalised), search)
    elif files:
        _refuse_half_a_problem(files[0])
        saved = load_trace(files[0])
        trace, tactic = saved.trace, replace((saved.options or DEFAULTS).tactic, **given)
    else:
        found = SAMPLES[0] if sample is None else find_sample(sample)
        trace = Trace(found.problem(digit, radius), search)
        digit, radius = found.digit if digit is None else digit, found.radius if radius is None else radius
        chosen = found.name, digit, radius

    from ..server import SampleChoice, serve

    choice = SampleChoice(*chosen) if chosen else None
    serve(trace, tactic, sample=choice, unchecked=len(files) == 1, port=port, browser=not no_browser)


def _refuse_options(options: dict[str, Any], opened: str) -> None:
    for name, value in options.items():
        if value is not None:
            raise InputError(f"--{name} is for the debugger, so it cannot go with {opened}")


def _open_compare(
    traces: list[Path], tables: list[Path], tactic: Tactic, port: int | None, browser: bool
) -> None:
    from ..compare.files import CompareStart, open_runs, open_tables

    limit_threads()
    start = CompareStart(open_runs(traces), open_tables(tables, in_place=True))

    from ..server import serve_compare

    serve_compare(start, tactic, port=port, browser=browser)


def _open_tiler(
    files: list[Path], name: str | None, network_file: Path | None, port: int | None, browser: bool
) -> None:
    if len(files) > 1 or (files and not holds_tiling(files[0])):
        raise InputError(
            "--scene and --network open Tiler, so the only file that goes with them is its result"
        )
    if files and network_file is not None:
        raise InputError("a Tiler result keeps its own network, so --network cannot go with it")

    from .scenes import open_result, open_scene

    limit_threads()
    result = None
    if files:
        scene, result = open_result(files[0], name)
        network = result.network
    elif name is not None:
        scene, network = open_scene(name, network_file)
    else:
        raise InputError("--network goes with --scene. To debug a network, name it and then its property")

    from ..server import TilerStart, serve_tiler

    serve_tiler(TilerStart(scene, network, result), port=port, browser=browser)


def _refuse_half_a_problem(file: Path) -> None:
    if file.name.lower().removesuffix(".gz").endswith((".onnx", ".nnet", ".vnnlib")):
        raise InputError(f"{file.name}: expected both a network and a property, or else a saved trace")
