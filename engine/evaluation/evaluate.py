"""`evaluate`, from what a Python program has: torch modules, a Dataset, arrays or files."""

import math
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from ..cancellation import CancelCheck, never_cancel
from ..errors import InputError, expect
from ..formats.files import AnyPath, stem
from ..formats.load import load_network
from ..formats.torch_module import network_from_module
from ..forms.centres import examples_in
from ..forms.robustness import Preparation
from ..graph.network import Network
from ..search.options import Options
from ..threads import one_thread
from ..workers import open_pool
from .data_files import read_data_set
from .data_set import MOST_NUMBERS, DataSet, Reading, data_set, label_texts
from .methods import SECONDS, bounds_alone, methods_of
from .progress import progress_bar
from .record import Evaluation, distinct_names
from .resuming import Checkpoint
from .running import Follower, Progress, Runner

Model = torch.nn.Module | Network | AnyPath


@one_thread()
def evaluate(
    networks: Model | Sequence[Model] | Mapping[str, Model],
    inputs: Any,
    radii: float | Sequence[float],
    options: Options | Sequence[Options] | None = None,
    *,
    labels: Any = None,
    timeout: float | None = SECONDS,
    clip: tuple[float, float] | None = None,
    mean: float | Sequence[float] = 0.0,
    deviation: float | Sequence[float] = 1.0,
    norm: float = math.inf,
    first: int | None = None,
    classes: Sequence[str] = (),
    each_domain: bool = False,
    input_shape: Sequence[int] | None = None,
    out: AnyPath | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Follower | None = None,
) -> Evaluation:
    """The certified accuracy of classifiers on a data set, at each radius.

    Ctrl-C returns what has been found so far, with `finished` false.

    Args:
        networks: a torch module, a network or a file; or several, in a list or by name.
        inputs: a torch Dataset of (input, label) pairs, an array or a tensor, or a file or a folder.
        radii: in the units of the inputs, before any `mean` and `deviation`.
        options: one for each method to compare. The default is `auto`.
        timeout: without `options`, the seconds for one input at one radius.
        labels: for inputs that have none of their own.
        clip: the range that no value leaves, such as (0, 1).
        mean: one number, or one for each channel. The network gets (value - mean) / deviation.
        deviation: likewise.
        norm: inf, 2 or 1.
        first: take only so many inputs.
        classes: the names of the classes, in the order of the outputs. By default a Dataset's own.
        each_domain: also bound with box, deepz and deeppoly alone.
        input_shape: what a module is called with. By default a batch of one input.
        out: a file that is saved as the work goes on. The same call later goes on from it.
        jobs: processes on this machine. A script that uses them needs `if __name__ == "__main__":`.
        scheduler: the address of a Dask scheduler whose workers to use instead.
        progress: is called with the `stage`, and how many of its `total` inputs are `done`.
    """
    if options and timeout != SECONDS:
        raise InputError("both options and a timeout are given: put the timeout in the options")
    options = options or Options(timeout=timeout)
    listed = list(options) if isinstance(options, Sequence) else [options]
    for each in listed:
        expect("each of the options", each, Options)
    methods = methods_of([*(bounds_alone(listed[0]) if each_domain else ()), *listed])
    if clip is not None and np.shape(clip) != (2,):
        raise InputError(f"clip is {clip!r}: expected a low end and a high end, such as (0, 1)")
    limits = None if clip is None else (float(clip[0]), float(clip[1]))
    means, deviations = (tuple(_array(each).astype(float).ravel().tolist()) for each in (mean, deviation))
    preparation = Preparation(means, deviations, limits)
    names = tuple(map(str, classes or getattr(inputs, "classes", ())))
    loaded, data = _loaded(networks, inputs, labels, Reading(preparation, norm, first, names), input_shape)
    evaluation = Evaluation.blank(loaded, data, np.ravel(radii).tolist(), list(methods))
    for doubt in evaluation.doubts():
        warnings.warn(doubt, stacklevel=3)
    checkpoint = None if out is None else Checkpoint(evaluation, Path(out))
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        pool = stack.enter_context(closing(open_pool(jobs, scheduler))) if jobs > 1 or scheduler else None
        run_saving(Runner(evaluation, list(methods.values()), pool), checkpoint, progress)
    return evaluation


def run_saving(
    runner: Runner,
    checkpoint: Checkpoint | None,
    progress: Follower | None = None,
    check_cancelled: CancelCheck = never_cancel,
) -> None:
    """With a bar on the terminal, unless `progress` is given. What is found is saved however the run ends."""
    with ExitStack() as stack:
        if checkpoint:
            stack.callback(checkpoint.save)
        show = progress or stack.enter_context(progress_bar())

        def follow(now: Progress) -> None:
            show(now)
            if checkpoint:
                checkpoint.save_if_due()

        runner.run(follow, check_cancelled)


def _loaded(
    networks: Any, inputs: Any, labels: Any, reading: Reading, shape: Sequence[int] | None
) -> tuple[dict[str, Network], DataSet]:
    if not isinstance(networks, Mapping):
        models = list(networks) if isinstance(networks, list | tuple) else [networks]
        names = [stem(each) if isinstance(each, str | PathLike) else "network" for each in models]
        networks = dict(zip(distinct_names(names), models, strict=True))
    if not networks:
        raise InputError("there is no network to evaluate")
    if isinstance(inputs, str | PathLike):
        if not (labels is None or isinstance(labels, str | PathLike)):
            raise InputError("the inputs are a file, so the labels must be one too")
        loaded = {str(name): _network(each, shape) for name, each in networks.items()}
        first = next(iter(loaded.values()))
        return loaded, read_data_set(Path(inputs), Path(labels) if labels else None, first, reading)
    name = type(inputs).__name__ if labels is None else "the given arrays"
    values, labels = _pairs(inputs, reading.first) if labels is None else (_array(inputs), _array(labels))
    loaded = {str(name): _network(each, shape or (1, *values.shape[1:])) for name, each in networks.items()}
    first = next(iter(loaded.values()))
    return loaded, data_set(
        name, replace(examples_in(values, first), labels=label_texts(labels)), first, reading
    )


def _network(model: Any, shape: Sequence[int] | None) -> Network:
    if isinstance(model, str | PathLike):
        return load_network(model)
    if isinstance(model, Network):
        return model
    if shape is None:
        raise InputError("a torch module with inputs from a file needs input_shape, such as (1, 1, 28, 28)")
    return network_from_module(model, shape)


def _pairs(dataset: Any, first: int | None) -> tuple[np.ndarray, np.ndarray]:
    """The inputs and labels of a Dataset, or of a DataLoader's."""
    if isinstance(dataset, np.ndarray | torch.Tensor):
        raise InputError("the inputs are an array, so labels= must give their classes")
    dataset = dataset.dataset if isinstance(dataset, torch.utils.data.DataLoader) else dataset
    sized = hasattr(dataset, "__len__") and not isinstance(dataset, torch.utils.data.IterableDataset)
    if not (sized or isinstance(dataset, Iterable)):
        raise InputError(f"the inputs are a {type(dataset).__name__}: expected a Dataset, an array or a file")
    values, labels = [], []
    for item in islice(map(dataset.__getitem__, range(len(dataset))) if sized else dataset, first):
        if not isinstance(item, tuple | list) or len(item) != 2:
            raise InputError(f"an item of the data set is a {type(item).__name__}: expected (input, label)")
        if isinstance(item[0], Image.Image):
            raise InputError(
                "the data set gives PIL images: give it the transform that the model was trained with"
            )
        values.append(_array(item[0]))
        labels.append(_array(item[1]))
        if values[-1].shape != values[0].shape or len(values) * values[0].size > MOST_NUMBERS:
            raise InputError(f"input {len(values) - 1:,} is of another shape, or one too many: use first=")
    if not values:
        raise InputError("the data set is empty")
    return np.stack(values), np.stack(labels)


def _array(values: Any) -> np.ndarray:
    if isinstance(values, torch.Tensor):
        values = values.detach().cpu()
        return np.asarray((values.double() if values.is_floating_point() else values).numpy())
    array = np.asarray(values)
    return array.astype(str) if array.dtype == object else array
