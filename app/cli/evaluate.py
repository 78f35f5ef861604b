"""`zonoscope evaluate`: certified accuracy over a data set."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...engine.errors import InputError
from ...engine.formats.atomic import is_device, write_atomically
from ...engine.workers import WorkersFailed
from ..session.fields import radii_in, real_numbers
from . import arguments
from .console import complain
from .destinations import Destination, check_destinations, code_files, network_files
from .output_kinds import Output
from .run_options import RunOptions, with_run_options
from .signals import finishing
from .threads import limit_threads
from .workers import Jobs, Scheduler, check_workers, hired

if TYPE_CHECKING:  # The command line reads its options before it imports torch.
    from ...engine.evaluation.record import Evaluation

_FILES_HELP = "One network or several, and then the inputs: .npy, .npz, CSV, or a folder or .zip of images."
_OUT_HELP = (
    "Save it here as it goes, to open or to resume. NAME.csv has each input's outcome and NAME.json the "
    "counts, both beside NAME.zeval."
)


@with_run_options
def run(
    given: RunOptions,
    files: Annotated[list[Path], typer.Argument(metavar="NETWORK… INPUTS", help=_FILES_HELP)],
    radius: Annotated[
        list[str], typer.Option(metavar="R[,R…]", help="The radii, such as 0.01,0.02 or 2/255.")
    ],
    labels: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The class of each input, unless INPUTS has them.")
    ] = None,
    clip: arguments.Clip = None,
    mean: arguments.Mean = "0",
    deviation: arguments.Deviation = "1",
    bgr: arguments.Bgr = False,
    norm: arguments.Norm = "inf",
    first: Annotated[int | None, typer.Option(metavar="N", min=1, help="Take only so many inputs.")] = None,
    classes: Annotated[
        str, typer.Option(metavar="A,B,…", help="The classes' names, in the outputs' order.")
    ] = "",
    each_domain: Annotated[
        bool, typer.Option("--each-domain", help="Also bound with box, deepz and deeppoly alone.")
    ] = False,
    out: Annotated[Path | None, typer.Option(metavar="NAME.zeval", help=_OUT_HELP)] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Start again, whatever --out has already.")] = False,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    cores: arguments.Cores = None,
    as_json: arguments.Json = False,
    normalised: arguments.Normalised = False,
) -> None:
    """Find the certified accuracy of classifiers on a data set, and why the undecided inputs are hard.

    --timeout is for one input at one radius, and is 5 s unless it is given. Several strategies or domains
    are compared if they are given as in --strategy auto,surgeon.
    """
    if len(files) < 2:
        raise InputError("expected a network and then the inputs, but found 1 file")
    *network_paths, inputs = files
    listed, radii = given.read_all(), [each for text in radius for each in radii_in(text, "--radius")]
    check_workers(jobs, scheduler)
    sources = [inputs, *filter(None, [labels]), *code_files(*given.code_names)]
    kept = _checked_out(out, [*sources, *(file for path in network_paths for file in network_files(path))])

    from ...engine.evaluation.data_files import read_data_set
    from ...engine.evaluation.data_set import Reading
    from ...engine.evaluation.evaluate import run_saving
    from ...engine.evaluation.methods import SECONDS, bounds_alone, methods_of
    from ...engine.evaluation.record import Evaluation, distinct_names
    from ...engine.evaluation.resuming import Checkpoint
    from ...engine.evaluation.running import Runner
    from ...engine.formats.files import stem
    from ...engine.formats.load import load_network
    from ...engine.forms.robustness import Preparation
    from ...engine.workers.code import code_of

    limit_threads()
    listed = [replace(each, timeout=SECONDS) for each in listed] if given.timeout is None else listed
    code = code_of(given.code_names)
    methods = methods_of([*(bounds_alone(listed[0]) if each_domain else ()), *listed], code.digest)
    preparation = Preparation(real_numbers(mean, "--mean"), real_numbers(deviation, "--deviation"), clip, bgr)
    names = tuple(re.split(r"\s*,\s*", classes.strip())) if classes else ()
    networks = [load_network(path, normalised) for path in network_paths]
    data = read_data_set(inputs, labels, networks[0], Reading(preparation, float(norm), first, names))
    named = dict(zip(distinct_names(list(map(stem, network_paths))), networks, strict=True))
    evaluation = Evaluation.blank(named, data, radii, list(methods))
    for remark in (*(f"{data.name}: {each}" for each in data.remarks), *evaluation.doubts()):
        complain(remark)
    checkpoint = Checkpoint(evaluation, kept, fresh) if kept else None
    if checkpoint and checkpoint.resumed:
        complain(f"resuming from {kept} (--fresh starts again)")
    if checkpoint and checkpoint.aside:
        complain(f"the earlier {kept} is kept as {checkpoint.aside}")
    try:
        with hired(jobs, scheduler) as pool:
            run_saving(
                Runner(evaluation, list(methods.values()), pool, code if scheduler else None, cores),
                checkpoint,
            )
    except (KeyboardInterrupt, WorkersFailed):
        with finishing():
            complain(
                "interrupted: inputs not yet tried count as unknown"
                + ", and the same command goes on" * bool(kept)
            )
            _report(evaluation, as_json, out, kept, brief=True)
        raise
    _report(evaluation, as_json, out, kept, brief=False)


def _checked_out(out: Path | None, inputs: list[Path]) -> Path | None:
    """Where the whole evaluation is kept."""
    if out is None:
        return None
    kind = Output.named(out, Output.EVALUATION, Output.SUMMARY, Output.COUNTS)
    destinations = [Destination("--out", out, kind)]
    check_destinations(destinations, inputs)
    if is_device(out):
        raise InputError(f"--out {out}: expected an ordinary file, from which the work can resume")
    if kind is Output.EVALUATION:
        return out
    kept = out.with_suffix(Output.EVALUATION.suffixes[0])
    check_destinations([Destination("the evaluation beside --out,", kept, Output.EVALUATION)], inputs)
    return kept


def _report(
    evaluation: "Evaluation", as_json: bool, out: Path | None, kept: Path | None, brief: bool
) -> None:
    from .evaluation_summary import evaluation_facts, print_evaluation

    if out and out != kept:
        as_csv = out.suffix.lower() == ".csv"
        text = evaluation.by_input().csv() if as_csv else json.dumps(evaluation_facts(evaluation))
        write_atomically(out, text.encode("utf-8", "replace"))
    print_evaluation(evaluation, as_json, kept, brief)
