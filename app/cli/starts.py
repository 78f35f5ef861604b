"""What `open` hands to every session, read from the files it names. Importing this loads the whole app."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ...engine.domains.catalogue import UserDomain, as_domain
from ...engine.domains.subproblem import SubProblem
from ...engine.evaluation.storage import load_evaluation
from ...engine.formats.load import load_problem
from ...engine.proofs.tree import ProofTree
from ...engine.search.options import Options, Tactic
from ...engine.specs.problem import Problem
from ...engine.tiler.storage import load_tiling
from ...engine.traces import load_trace
from ...sample_models.catalogue import SAMPLES, find_sample
from ...sample_models.scenes import network_name
from ..learn.course import load_course
from ..pages.compare.files import CompareStart, open_runs, open_tables
from ..pages.tiler.state import TilerStart, check_comparable
from ..session.history import Moment, SampleChoice
from ..session.pages import Page
from ..shell.store import StoreStart
from .arguments import DEFAULTS
from .scenes import open_result, open_scene


def on_sample(name: str | None, digit: int | None, radius: float | None, options: Options) -> StoreStart:
    found = SAMPLES[0] if name is None else find_sample(name)
    choice = SampleChoice(
        found.name, found.digit if digit is None else digit, found.radius if radius is None else radius
    )
    return StoreStart(Moment.at_end(_tree(found.problem(digit, radius), options), choice), options.tactic)


def on_problem(networks: dict[str, Path], property: Path, normalised: bool, options: Options) -> StoreStart:
    return StoreStart(
        Moment.at_end(_tree(load_problem(networks, property, normalised), options)), options.tactic
    )


def on_trace(file: Path, given: dict[str, Any]) -> StoreStart:
    """`given` replaces fields of the trace's own tactic."""
    saved = load_trace(file)
    return StoreStart(
        Moment.of_saved(saved, unchecked=True), replace((saved.options or DEFAULTS).tactic, **given)
    )


def on_comparison(traces: list[Path], tables: list[Path], tactic: Tactic) -> StoreStart:
    """The Debug page has the first run, if any."""
    compare = CompareStart(open_runs(traces), open_tables(tables, in_place=True))
    moment = _unchecked(compare.runs[0].snapshot.trace) if compare.runs else _first_sample()
    return StoreStart(moment, tactic, Page.COMPARE, compare=compare)


def on_evaluation(file: Path, tactic: Tactic) -> StoreStart:
    return StoreStart(_first_sample(), tactic, Page.EVALUATE, evaluation=load_evaluation(file))


def on_scene(name: str, network: Path | None) -> StoreStart:
    scene, loaded = open_scene(name, network)
    tiler = TilerStart(scene, loaded, network_name=network_name(scene, network))
    return StoreStart(_first_sample(), page=Page.TILER, tiler=tiler)


def on_tilings(files: list[Path], scene_name: str | None) -> StoreStart:
    """The last is opened, with any other beside it."""
    scene, result = open_result(files[-1], scene_name)
    earlier = (files[0].name, load_tiling(files[0])) if len(files) > 1 else None
    if earlier:
        check_comparable(earlier[1], result)
    tiler = TilerStart(scene, result.network, result, result.network_name, earlier, files[-1].name)
    return StoreStart(_first_sample(), page=Page.TILER, tiler=tiler)


def with_course(start: StoreStart, folder: Path, alone: bool) -> StoreStart:
    """If the course is all that was named, the session opens on it."""
    return replace(start, course=load_course(folder), page=Page.LEARN if alone else start.page)


def _tree(problem: Problem, options: Options) -> ProofTree:
    """A user's domain that fails does so here, with its message, and not behind an empty page."""
    if isinstance(domain := as_domain(options.domain), UserDomain):
        domain.propagate(problem, SubProblem())
    return ProofTree(problem, options.search, domain)


def _unchecked(trace: ProofTree) -> Moment:
    return replace(Moment.at_end(trace), unchecked=True)


def _first_sample() -> Moment:
    return on_sample(None, None, None, DEFAULTS).moment
