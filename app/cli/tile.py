"""`zonoscope tile`: a certified map of a network's errors over the states of a scene."""

import math
from enum import Enum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ...engine.errors import InputError
from ...engine.formats.atomic import write_atomically
from ...engine.workers import WorkersFailed
from . import arguments
from .console import complain
from .destinations import Destination, check_destinations, code_files, network_files
from .output_kinds import Output
from .run_options import time_limit
from .signals import finishing
from .threads import limit_threads
from .workers import Jobs, Scheduler, check_workers, hired


class Enclosure(Enum):
    BOX = "box"
    CORRELATED = "correlated"


def run(
    name: Annotated[str, typer.Argument(metavar="SCENE", help=arguments.SCENE_HELP)],
    network_file: arguments.SceneNetwork = None,
    cell: Annotated[
        str | None,
        typer.Option(
            metavar="W[,W...]",
            help="One width, or one for each state variable: a fixed grid, or with --gap the first.",
        ),
    ] = None,
    gap: Annotated[
        float | None,
        typer.Option(
            metavar="G",
            help="Refine until each bound is within G of an error seen, or the undecided share is at most G.",
        ),
    ] = None,
    enclosure: Annotated[
        Enclosure | None,
        typer.Option(
            metavar="box|correlated",
            help="By default correlated, but for a fixed grid of a hand-written enclosure.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE.nc", help="Save the result, or go on from the run saved there."),
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the run that --out holds.")] = False,
    save_every: Annotated[
        float, typer.Option(metavar="S", min=0, help="The least seconds between saves during the run.")
    ] = 10,
    max_tiles: Annotated[
        int | None, typer.Option(metavar="N", help="End a refinement before it has more tiles than this.")
    ] = None,
    timeout: Annotated[
        str | None,
        typer.Option(
            metavar="S|none", help="Stop after S seconds. Without --cell, --gap or --max-tiles, 20."
        ),
    ] = None,
    worst: Annotated[
        Path | None, typer.Option(metavar="FILE.npz", help="Save the worst states, as data to train on.")
    ] = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="The seed of the sampled states.")] = None,
    as_json: arguments.Json = False,
) -> None:
    """Bound a network's error on every tile of a scene's states."""
    if overwrite and out is None:
        raise InputError("--overwrite goes with --out")
    check_workers(jobs, scheduler)
    widths = None if cell is None else _widths(cell)
    inputs = [*code_files(name), *(network_files(network_file) if network_file else ())]
    seconds = None if timeout is None else time_limit(timeout, "--timeout")
    seconds = math.inf if timeout is not None and seconds is None else seconds
    check_destinations(
        [Destination("--out", out, Output.TILING, overwrite), Destination("--worst", worst, Output.STATES)],
        inputs,
    )

    from ...engine.tiler.job import Job, Request
    from ...engine.tiler.result_file import ResultFile
    from ...engine.tiler.training_data import worst_of
    from ...engine.workers.code import gather_code
    from ...sample_models.scenes import find_scene, network_name
    from .progress import ProgressLine
    from .scenes import network_for, sent_scene
    from .tile_summary import print_tiling, standing

    limit_threads()
    correlated = None if enclosure is None else enclosure is Enclosure.CORRELATED
    request = Request(widths, gap, correlated, seed, max_tiles, seconds)
    scene = find_scene(name)
    job = Job(scene, network_for(scene, network_file), request, ResultFile(out, save_every), overwrite)
    remake = None if scheduler is None else partial(sent_scene, gather_code(name))
    with hired(jobs, scheduler) as pool:
        try:
            with ProgressLine() as line:
                line.begin("checking the scene")
                tiling = job.run(
                    lambda now: line.begin(standing(now)),
                    network_name(scene, network_file),
                    name,
                    pool,
                    remake,
                )
        except (KeyboardInterrupt, WorkersFailed):
            if out is not None and job.latest is not None:
                with finishing():
                    job.save()
                complain(f"interrupted: {out} has {job.latest.done:,} tiles, and the same command goes on")
            raise
    print_tiling(tiling, as_json, saved=out is not None)
    if worst is not None:
        write_atomically(worst, worst_of(tiling, scene).npz())


def _widths(text: str) -> tuple[float, ...]:
    try:
        return tuple(map(float, text.split(",")))
    except ValueError:
        raise InputError(f"--cell is {text!r}: expected a number, or numbers with commas between") from None
