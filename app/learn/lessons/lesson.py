"""A lesson with all that its steps name loaded, so that a fault shows when the course opens, not in class."""

from dataclasses import dataclass
from math import prod
from pathlib import Path

from ....engine.errors import InputError
from ....engine.formats.files import naming
from ....engine.formats.load import load_problem
from ....engine.formats.toml import named_file, read_toml
from ....engine.proofs.tree import ProofTree
from ....engine.sketches.witness import WitnessSketch
from ....engine.tiler.description import describe_scene
from ....engine.tiler.grid import grid_shape
from ....engine.tiler.plan import Plan
from ....engine.traces import load_trace
from ....sample_models.catalogue import find_sample
from ....sample_models.scenes import SCENES
from ....views.learn.prose import literal
from ....views.numbers import count
from ...quotas.limits import Limits
from .format import LessonFile, Step
from .settings import Debug, Posed, Tiler, Witness

_MOST_BYTES = 1 << 20

Material = ProofTree | WitnessSketch | None
"""What a step works on. Every session shares it, so a trace is copied before it is used."""


@dataclass(frozen=True, eq=False)
class Lesson:
    title: str
    summary: str
    steps: tuple[Step, ...]
    materials: tuple[Material, ...]


def load_lesson(path: Path) -> Lesson:
    file, materials = read_toml(path, LessonFile, _MOST_BYTES), list[Material]()
    traces: dict[tuple[object, ...], ProofTree] = {}
    with naming(path):
        for number, step in enumerate(file.step, start=1):
            try:
                materials.append(_material(step, path.parent, traces))
            except InputError as error:
                raise InputError(f"step {number}: {error}") from None
    return Lesson(file.title, file.summary, file.step, tuple(materials))


def load_tour(path: Path) -> Lesson:
    """A saved trace as a lesson, with one step for each of its bookmarks."""
    trace = load_trace(path).trace
    stops = sorted(trace.bookmarks.items()) or [(0, "")]
    steps = tuple(
        Step(
            title=f"Sub-problem {node}" if node >= trace.roots else "The whole problem",
            text=literal(note) or "Look around, or step through the trace.",
            debug=Debug(trace=path.name, node=node),
        )
        for node, note in stops
    )
    sizes = f"{count(trace.fixes, 'fix', 'fixes')} and {count(len(trace.bookmarks), 'bookmark')}"
    return Lesson(path.stem, literal(f"{trace.problem.name}, with {sizes}."), steps, (trace,) * len(steps))


def _material(step: Step, folder: Path, traces: dict[tuple[object, ...], ProofTree]) -> Material:
    settings = step.settings
    if isinstance(settings, Tiler):
        _check_tiler(settings)
    if not isinstance(settings, Posed):
        return None
    key = tuple(getattr(settings, name) for name in Posed.model_fields)
    trace = traces[key] = traces.get(key) or _trace(settings, folder)
    if isinstance(settings, Witness):
        return WitnessSketch(trace.problem, settings.layer)
    if isinstance(settings, Debug):
        _check_debug(settings, trace)
    return trace


def _trace(posed: Posed, folder: Path) -> ProofTree:
    def file(name: str) -> Path:
        return named_file(folder.parent, name, folder.name)

    if posed.trace is not None:
        return load_trace(file(posed.trace)).trace
    if posed.network is not None and posed.property is not None:
        return ProofTree(load_problem(file(posed.network), file(posed.property)))
    return ProofTree(find_sample(posed.sample or "").problem(posed.digit, posed.radius))


def _check_debug(settings: Debug, trace: ProofTree) -> None:
    limits = {"layer": trace.problem.network.depth, "node": trace.size(trace.fixes) - 1}
    for name, last in limits.items():
        if (getattr(settings, name) or 0) > last:
            raise InputError(f"{name} is {getattr(settings, name)}: expected 0 to {last}")
    if settings.tool == "shift" and (settings.sample is None or find_sample(settings.sample).digit is None):
        raise InputError("the tool shift moves a digit, so it needs an MNIST sample")


def _check_tiler(settings: Tiler) -> None:
    if settings.scene not in SCENES:
        raise InputError(f"there is no scene {settings.scene!r}: expected one of {', '.join(SCENES)}")
    scene = SCENES[settings.scene]
    for width in filter(None, (settings.cell, *settings.cells)):
        cell = Plan((width,)).settled(scene).cell or ()
        if (tiles := prod(grid_shape(describe_scene(scene), cell))) > Limits.tiles:
            raise InputError(
                f"the cell {width:g} makes {tiles:,} tiles: expected at most {Limits.tiles:,} in a lesson"
            )
