"""The files that a page can save."""

import tomllib
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ...engine.certificates.files import SUFFIX as CERTIFICATE_SUFFIX
from ...engine.challenges.reading import SUFFIX as CHALLENGE_SUFFIX
from ...engine.errors import InputError
from ...engine.evaluation import storage as evaluations
from ...engine.formats.saving import onnx_of, vnnlib_of
from ...engine.search.options import Options
from ...engine.specs.problem import Problem
from ...engine.tiler import storage
from ...engine.tiler.regions import with_regions
from ...engine.tiler.training_data import worst_of
from ...engine.traces import SUFFIX, trace_bytes
from ...views.numbers import count
from ...views.tiler.network import map_stem
from ..export.experiments import evaluation_export
from ..learn.playground.guide import playground_of
from ..pages.evaluate import keeping
from ..pages.evaluate.actions import on_screen
from ..pages.tiler.kept_maps import map_work
from ..session.actions import DOWNLOADS, Download, file_name
from .store import AppStore


def _trace(store: AppStore) -> Download:
    """The whole trace, wherever the cursor is."""
    state = store.debug.state
    trace = state.moment.trace.prefix(state.moment.length)
    data = trace_bytes(trace, Options(state.tactic, trace.search), state.moment.detached)
    store.recovery.withdraw(state.moment.work)
    return Download(file_name(trace.problem.name, SUFFIX), data)


def _hand_in(store: AppStore) -> Download:
    title, student = store.debug.state.moment.trace.problem.name, store.learning.student
    name, data = file_name(f"{student} {title}", SUFFIX), _trace(store).data
    store.debug.tell(
        f"Your solution is saved as {name}, among your downloads. Send that file to your teacher."
    )
    return Download(name, data)


def _certificate(store: AppStore) -> Download:
    if (made := store.debug.certificate) is None:
        raise InputError("there is no certificate yet: press Certify")
    return Download(file_name(made.snapshot.trace.problem.name, CERTIFICATE_SUFFIX), made.data)


def _vnnlib(problem: Problem) -> Download:
    return Download(file_name(problem.name, ".vnnlib"), vnnlib_of(problem.property))


def _draft(store: AppStore) -> Download:
    if store.draft is None:
        raise InputError("no property is being made")
    return _vnnlib(store.draft.problem(store.uploads))


def _tiling(store: AppStore) -> Download:
    if (state := store.tiler().state) is None:
        raise InputError("there is no map to save yet")
    tiling, work = state.tiling, map_work(state.tiling, state.tiling.plan, state.recorded)
    data = storage.tiling_bytes(with_regions(tiling, state.scene))
    if not state.live:
        store.recovery.withdraw(work)
    return Download(file_name(map_stem(tiling), storage.SUFFIX), data)


def _worst_states(store: AppStore) -> Download:
    if (state := store.tiler().state) is None or state.scene is None:
        raise InputError("the worst states need a map, and the code of its scene")
    name = file_name(f"{map_stem(state.tiling)} worst states", ".npz")
    return Download(name, worst_of(state.tiling, state.scene).npz())


def _evaluation(store: AppStore, suffix: str = evaluations.SUFFIX) -> Download:
    shown = on_screen(store)
    evaluation, name = shown.evaluation, file_name(keeping.title(shown.evaluation), suffix)
    if suffix == evaluations.SUFFIX:
        return Download(name, evaluations.evaluation_bytes(evaluation))
    return Download(name, evaluation_export(evaluation, Path(name), shown.selection.method))


def _report(store: AppStore) -> Download:
    title, data = store.exporter.collect()
    return Download(file_name(title, ".html"), data)


def _onnx(problem: Problem) -> Download:
    if len(problem.networks) > 1:
        raise InputError("this problem has several networks, so there is no one file to save")
    return Download(file_name(problem.name, ".onnx"), onnx_of(problem.networks[0]))


def _design_challenge(store: AppStore) -> Download:
    playground = playground_of(store.learning)
    maker = playground.maker

    def wanted() -> bool:
        return store.dialog is maker and store.learning.guide is playground

    data = maker.make(playground.problem(), wanted, store.changed)
    made = tomllib.loads(data.decode("utf-8"))
    if wanted():
        store.dialog = None
    par = count(made["par"], "fix", "fixes")
    store.debug.tell(f"The challenge is to {made['goal']} the property, and par is {par}.")
    return Download(file_name(made["title"], CHALLENGE_SUFFIX), data)


_MAKERS: dict[str, Callable[[AppStore], Download]] = {
    "trace": _trace,
    "certificate": _certificate,
    "hand_in": _hand_in,
    "property": lambda store: _vnnlib(store.debug.state.moment.trace.problem),
    "network": lambda store: _onnx(store.debug.state.moment.trace.problem),
    "draft": _draft,
    "tiling": _tiling,
    "worst_states": _worst_states,
    "evaluation": _evaluation,
    "outcomes": partial(_evaluation, suffix=".csv"),
    "accuracy_table": partial(_evaluation, suffix=".tex"),
    "accuracy_figure": partial(_evaluation, suffix=".pdf"),
    "report": _report,
    "design_network": lambda store: _onnx(playground_of(store.learning).problem()),
    "design_property": lambda store: _vnnlib(playground_of(store.learning).problem()),
    "design_challenge": _design_challenge,
}
DOWNLOADS.update(_MAKERS)
