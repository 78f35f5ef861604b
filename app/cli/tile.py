"""`zonoscope tile`: a certified map of a network's errors over the states of a scene."""

from contextlib import closing
from enum import Enum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ...engine.errors import InputError
from ...engine.workers import WorkersFailed
from . import arguments
from .console import complain
from .destinations import Destination, check_destinations, code_files, network_files
from .output_kinds import Output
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
        typer.Option(metavar="W[,W...]", help="A fixed grid: one width, or one for each state variable."),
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
            help="By default correlated with --gap, if the scene has one, else box.",
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.nc", help="Save the result, or resume the run saved there.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the run that --out holds.")] = False,
    save_every: Annotated[
        float, typer.Option(metavar="S", min=0, help="The least seconds between saves during the run.")
    ] = 10,
    max_tiles: Annotated[
        int | None, typer.Option(metavar="N", help="End a refinement before it has more tiles than this.")
    ] = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The seed of the sampled states.")] = 0,
    as_json: arguments.Json = False,
) -> None:
    """Bound a network's error on every tile of a scene's states."""
    if cell is not None and gap is not None:
        raise InputError("--cell asks for a fixed grid and --gap for refinement: expected one of them")
    if max_tiles is not None and gap is None:
        raise InputError("--max-tiles limits a refinement, so it goes with --gap")
    if overwrite and out is None:
        raise InputError("--overwrite goes with --out")
    check_workers(jobs, scheduler)
    widths = None if cell is None else _widths(cell)
    inputs = [*code_files(name), *(network_files(network_file) if network_file else ())]
    check_destinations([Destination("--out", out, Output.TILING, overwrite)], inputs)

    from ...engine.tiler.description import describe_scene
    from ...engine.tiler.plan import MAX_TILES, Plan
    from ...engine.tiler.run import run_tiles
    from ...engine.workers.code import gather_code
    from ...sample_models.scenes import find_scene, network_name
    from .progress import ProgressLine
    from .scenes import network_for, sent_scene
    from .tile_file import ResultFile
    from .tile_summary import print_tiling, standing

    limit_threads()
    correlated = None if enclosure is None else enclosure is Enclosure.CORRELATED
    plan = Plan(widths, gap, correlated, seed, MAX_TILES if max_tiles is None else max_tiles)
    scene = find_scene(name)
    network, plan = network_for(scene, network_file), plan.settled(scene)
    file = ResultFile(out, save_every)
    description = describe_scene(scene)
    tiling = None if overwrite else file.resume(description, network, plan)
    remake = None if scheduler is None else partial(sent_scene, gather_code(name))
    with (
        hired(jobs, scheduler) as pool,
        closing(
            run_tiles(scene, network, plan, tiling, reference=name, pool=pool, remake=remake)
        ) as snapshots,
    ):
        try:
            with ProgressLine() as line:
                line.begin("checking the scene")
                for snapshot in snapshots:
                    tiling = snapshot.named(network_name(scene, network_file))
                    line.begin(standing(tiling))
                    file.keep(tiling)
        except (KeyboardInterrupt, WorkersFailed):
            if out is not None and tiling is not None:
                with finishing():
                    file.save(tiling)
                complain(f"interrupted: {out} has {tiling.done:,} tiles, and the same command goes on")
            raise
    assert tiling is not None  # A run ends with its result.
    print_tiling(tiling, as_json)


def _widths(text: str) -> tuple[float, ...]:
    try:
        return tuple(map(float, text.split(",")))
    except ValueError:
        raise InputError(f"--cell is {text!r}: expected a number, or numbers with commas between") from None
