"""`zonoscope radius`: how far each input can move before its class is no longer proved."""

import math
import time
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Annotated

import typer

from ...engine.errors import InputError, Interrupted
from ...engine.search.options import PAPER_SECONDS
from ..session.fields import real_number, real_numbers
from . import arguments
from .advice import past_limit
from .run_options import RunOptions, time_limit, with_run_options
from .signals import finishing
from .threads import limit_threads

_MOST_SECONDS = 600.0
_TRIES_AN_INPUT = 3
"""With time for so many radii to time out, it is --timeout that holds the search back."""
_LEAST_SECONDS_AN_INPUT = 5.0
"""With more inputs than the time allows, the first are searched properly, and not all of them in vain."""


@with_run_options
def run(
    given: RunOptions,
    network_file: arguments.NetworkFile,
    inputs_file: Annotated[
        Path,
        typer.Argument(metavar="INPUTS", help="One input or many: a .npy array, a CSV file or an image."),
    ],
    norm: arguments.Norm = "inf",
    clip: arguments.Clip = None,
    step: Annotated[
        str, typer.Option(metavar="X", help="Radii are multiples of this, such as 1/255.")
    ] = "0.001",
    mean: arguments.Mean = "0",
    deviation: arguments.Deviation = "1",
    bgr: arguments.Bgr = False,
    total_timeout: Annotated[
        str | None,
        typer.Option(
            metavar="S|none",
            help="The time limit for all inputs together. --timeout is for each radius tried.",
            show_default=f"{PAPER_SECONDS:g} for each input, up to {_MOST_SECONDS:g}; none with --timeout",
        ),
    ] = None,
    as_json: arguments.Json = False,
    normalised: arguments.Normalised = False,
) -> None:
    """Find the largest radius verified around each input, and the smallest at which an attack succeeds."""
    options = given.read()
    stride = real_number(step, "--step")
    if stride <= 0:
        raise InputError(f"--step is {step}: expected a number above 0")
    total = None if total_timeout is None else time_limit(total_timeout, "--total-timeout")

    from ...engine.formats.files import naming, read_bytes
    from ...engine.formats.load import load_network
    from ...engine.forms.centres import Examples, Units, read_examples
    from ...engine.forms.radius import RadiusSearch
    from ...engine.forms.robustness import Preparation, Robustness
    from ...engine.graph.network import Network
    from .loading import load_in_time, loading_was_cut
    from .progress import ProgressLine
    from .radius_report import RadiusReport

    limit_threads()
    preparation = Preparation(real_numbers(mean, "--mean"), real_numbers(deviation, "--deviation"), clip, bgr)

    def form_of(network: Network, examples: Examples, index: int) -> Robustness:
        centre = examples.centre(index, Units.PIXELS, preparation, network)
        return Robustness(centre, 0, 0, preparation, norm=math.inf if norm == "inf" else int(norm))

    def load() -> tuple[Network, Examples]:
        network = load_network(network_file, normalised)
        with naming(inputs_file):
            examples = read_examples(read_bytes(inputs_file), inputs_file.name, network)
            for index in range(
                len(examples.values)
            ):  # A fault in any input shows before the long work starts.
                form_of(network, examples, index).property(network)
        return network, examples

    strategy, domain = (given.strategy or [options.tactic.strategy])[0], (given.domain or ["deepz"])[0]
    report = RadiusReport(strategy, domain, norm, stride, as_json)
    loading = min((limit for limit in (options.timeout, total) if limit is not None), default=None)
    try:
        with ProgressLine() as line:
            line.prepare(options)
            started = time.monotonic()
            line.begin("loading")
            network, examples = load_in_time(load, started, loading)
    except Interrupted:
        report.end(loading_was_cut(loading), past_limit("total_timeout" if loading == total else "timeout"))
        return
    inputs, search = len(examples.values), None
    if total_timeout is None and given.timeout is None:
        total = min(PAPER_SECONDS * inputs, _MOST_SECONDS)
    deadline = math.inf if total is None else started + total
    report.begin(inputs_file.name, examples.remarks)
    try:
        for index in takewhile(lambda _: time.monotonic() < deadline, range(inputs)):
            form, left = form_of(network, examples, index), deadline - time.monotonic()
            form = replace(form, label=form.predicted(network))
            share = min(max(left / (inputs - index), _LEAST_SECONDS_AN_INPUT), left)
            with ProgressLine() as line:
                line.begin(f"input {index + 1} of {inputs}")
                search = RadiusSearch(network, form, options, stride, line.follow, seconds=share)
                radii, search = search.run(), None
            report.add(radii)
    except KeyboardInterrupt:
        with finishing():
            if search is not None:
                report.add(search.so_far())
            report.end("the search was interrupted", None)
        raise
    roomy = total is None or (
        options.timeout is not None and total > _TRIES_AN_INPUT * inputs * options.timeout
    )
    report.finish(inputs, "timeout" if roomy else "total_timeout")
