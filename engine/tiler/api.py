"""Tiler from Python: a scene and a torch module in, and an xarray Dataset out."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from os import PathLike
from pathlib import Path
from typing import Literal

import numpy as np
import torch
import xarray

from ..errors import InputError, expect
from ..formats.files import AnyPath, read_head
from ..formats.load import load_network
from ..formats.torch_module import network_from_module
from ..graph.network import Network
from ..threads import one_thread
from ..workers import open_pool
from .dataset import from_dataset, to_dataset
from .description import describe_scene
from .guard import guarded
from .job import Job, Request
from .result_file import ResultFile
from .scene import Scene
from .spot_check import check_sizes
from .storage import is_tiling, load_tiling
from .training_data import STATES, WorstStates, worst_of

_SECONDS_BETWEEN_SAVES = 10


@one_thread()
def tile(
    scene: Scene | type[Scene],
    network: torch.nn.Module | Network | AnyPath,
    *,
    gap: float | None = None,
    cell: float | Sequence[float] | None = None,
    enclosure: Literal["box", "correlated"] | None = None,
    max_tiles: int | None = None,
    timeout: float | None = None,
    seed: int | None = None,
    out: AnyPath | None = None,
    overwrite: bool = False,
    jobs: int = 1,
    input_shape: Sequence[int] | None = None,
    progress: Callable[[float], object] | None = None,
) -> xarray.Dataset:
    """Bound a network's error in every state of a scene, as `zonoscope tile` does.

    With no `gap`, `cell` or `max_tiles`, it refines for up to 20 s. The result has the variables of a result
    file. Its `bound` is certified and its `sampled` is real, so the worst error lies between their maxima.

    Args:
        scene: a scene, or a class of them that takes no arguments.
        network: a torch module, a `Network`, or the path of a network's file.
        gap: refine until each bound is within this of an error seen. For a classifier, until the undecided
            share of the states is at most this.
        cell: one width, or one for each variable. Alone it asks for a fixed grid, and with `gap` it sets the
            first one.
        enclosure: how a tile's observations are enclosed.
        max_tiles: where a refinement gives up.
        timeout: seconds after which the map is returned as it is, or `math.inf`.
        seed: of the sampled states.
        out: a file that is saved as the work goes on, and on Ctrl-C. A later call goes on from it.
        overwrite: start afresh, whatever run `out` holds.
        jobs: processes on this machine. A script that uses them needs `if __name__ == "__main__":`.
        input_shape: what a module is called with, batch axis included. By default the scene's shape, or that
            with a channel axis, or flat: the first that suits.
        progress: is called with a number that rises to 1 as the gap is reached.

    Raises:
        InputError: the scene is unsound, or does not suit the other arguments, or `out` has another run.
    """
    if enclosure not in (None, "box", "correlated"):
        raise InputError(f"the enclosure is {enclosure!r}: expected 'box' or 'correlated'")
    widths = None if cell is None else tuple(map(float, np.ravel(cell)))
    request = Request(widths, gap, enclosure and enclosure == "correlated", seed, max_tiles, timeout)
    scene, file = (
        _made(scene),
        ResultFile(None if out is None else _writable(Path(out)), _SECONDS_BETWEEN_SAVES),
    )
    job = Job(scene, _network(network, scene, input_shape), request, file, overwrite)
    name = Path(network).name if isinstance(network, str | PathLike) else ""
    with ExitStack() as stack:
        pool = stack.enter_context(closing(open_pool(jobs))) if jobs > 1 else None
        stack.callback(job.save)
        return to_dataset(job.run(lambda now: progress and progress(now.progress), name, pool=pool))


@one_thread()
def worst_states(
    scene: Scene | type[Scene], result: xarray.Dataset | AnyPath, count: int = STATES
) -> WorstStates:
    """Up to `count` states with great errors, spread over a map's worst parts, as data to train on.

    `result` is what `tile` returned for this scene, or the path of a result file.
    """
    scene = _made(scene)
    tiling = from_dataset(result) if isinstance(result, xarray.Dataset) else load_tiling(result)
    if not describe_scene(scene).matches(tiling.scene):
        raise InputError(
            f"the result is of the scene {tiling.scene.name}, but this is another or has changed"
        )
    return worst_of(tiling, scene, count)


def _made(scene: Scene | type[Scene]) -> Scene:
    made = scene() if isinstance(scene, type) and issubclass(scene, Scene) else scene
    expect("the scene", made, Scene)
    return guarded(made)


def _writable(path: Path) -> Path:
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"{path} cannot be written: expected the name of a file in a folder that exists")
    if path.is_file() and (head := read_head(path, 4)) and not is_tiling(head):
        raise InputError(f"{path} is not a Tiler result, so it is not replaced: name another file")
    return path


def _network(
    model: torch.nn.Module | Network | AnyPath, scene: Scene, shape: Sequence[int] | None
) -> Network:
    if isinstance(model, str | PathLike):
        return load_network(model)
    if isinstance(model, Network):
        return model
    expect("the network", model, torch.nn.Module)
    shapes = [tuple(shape)] if shape else [(1, *scene.shape), (1, 1, *scene.shape), (1, scene.inputs)]
    faults = []
    for each in dict.fromkeys(shapes):
        try:
            check_sizes(scene, network := network_from_module(model, each))
        except InputError as error:
            faults.append(f"As {each}: {error}")
        else:
            return network
    raise InputError(f"the module does not suit the scene {scene.name}. " + ". ".join(faults))
