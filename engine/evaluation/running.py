"""Fills in an evaluation: a screening of every input, then one run of `verify` for each that is left."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..cancellation import CancelCheck, never_cancel
from ..domains.forms import Array
from ..errors import InputError
from ..formats.load import pose
from ..formats.onnx import read_onnx
from ..formats.saving import onnx_of
from ..graph.network import Network
from ..ops.registry import ORIGINS, register_operator
from ..own_code import Origin
from ..proofs.bound_cache import BoundCache
from ..proofs.snapshot import Verdict
from ..proofs.steps import bound_roots
from ..proofs.tree import Decision, ProofTree
from ..search.options import Options
from ..search.refine import refine
from ..search.verify import verify
from ..threads import one_thread
from ..workers import KILLED, Pool, Supply, Task
from ..workers.code import Code
from .data_set import DataSet
from .record import Evaluation
from .screening import Screened, batch_size, screen

_HOPELESS_SHARE = 0.2
"""Of the time limit, at a radius above one that ran out of time. Only an attack can be expected there."""


class Progress(NamedTuple):
    stage: str
    done: int
    total: int

    def __str__(self) -> str:
        return f"{self.stage}: {self.done:,} of {self.total:,}"


Follower = Callable[[Progress], None]


class _Order(NamedTuple):
    data: DataSet
    radii: Sequence[float]
    options: Options
    cores: int | None
    attack: bool
    """A method that makes no fixes leaves that to a later one, as all share their counterexamples."""


class _Refined(NamedTuple):
    fixes: dict[float, int]
    proved: float
    broken: tuple[float, Array] | None


class Runner:
    """`options` go with the evaluation's methods. `code` is the user's, for workers that cannot see it."""

    def __init__(
        self,
        evaluation: Evaluation,
        options: Sequence[Options],
        pool: Pool | None = None,
        code: Code | None = None,
        cores: int | None = None,
    ) -> None:
        self._evaluation, self._options, self._pool, self._code = evaluation, options, pool, code
        self._cores = 1 if pool else cores
        self._supplies: dict[str, Supply] = {}

    @one_thread()
    def run(self, follow: Follower, check_cancelled: CancelCheck = never_cancel) -> None:
        """The evaluation is consistent whenever `follow` is called, and after any interruption."""
        evaluation, before = self._evaluation, self._evaluation.seconds - time.monotonic()
        stages = [self._screen(name, check_cancelled) for name in evaluation.networks]
        for method in range(len(self._options)):
            stages += [self._refine(name, method, check_cancelled) for name in evaluation.networks]
        try:
            for stage in stages:
                for progress in stage:
                    evaluation.seconds = before + time.monotonic()
                    follow(progress)
        finally:
            evaluation.seconds = before + time.monotonic()

    def _screen(self, name: str, check_cancelled: CancelCheck) -> Iterator[Progress]:
        evaluation, data, found = self._evaluation, self._evaluation.data, self._evaluation.of(name)
        left, size = (
            evaluation.correct(name) & ~found.screened,
            batch_size(found.network, len(evaluation.radii)),
        )
        classes = (np.flatnonzero(left & (data.labels == label)) for label in np.unique(data.labels[left]))
        batches = [own[start : start + size] for own in classes for start in range(0, len(own), size)]
        zonotopes = [k for k, each in enumerate(evaluation.methods) if each.domain == "deepz"]
        orders = ((data.part(batch), evaluation.radii, bool(zonotopes)) for batch in batches)
        done, total = 0, int(left.sum())
        if batches:
            yield Progress(f"{name}, first bounds and attacks", 0, total)
        for number, screened in self._map(name, _screen, orders, check_cancelled):
            batch = batches[number]
            for method in zonotopes:
                found.proved[method, batch] = np.maximum(found.proved[method, batch], screened.proved)
            for place, broken in screened.broken.items():
                found.falsify(int(batch[place]), *broken)
            found.screened[batch], done = True, done + len(batch)
            yield Progress(f"{name}, first bounds and attacks", done, total)

    def _refine(self, name: str, method: int, check_cancelled: CancelCheck) -> Iterator[Progress]:
        evaluation, found = self._evaluation, self._evaluation.of(name)
        waiting, radii = evaluation.waiting(name, method), np.array(evaluation.radii)
        inputs, stage = np.flatnonzero(waiting.any(axis=1)), f"{name}, {evaluation.methods[method].name}"
        options, last = self._options[method], method == len(self._options) - 1
        attack = last or options.tactic.strategy != "deepz"
        orders = (
            _Order(
                evaluation.data.part(np.array([k])), radii[waiting[k]].tolist(), options, self._cores, attack
            )
            for k in inputs
        )
        if len(inputs):
            yield Progress(stage, 0, len(inputs))
        for done, (number, refined) in enumerate(self._map(name, _refine, orders, check_cancelled), start=1):
            index = int(inputs[number])
            found.proved[method, index] = max(found.proved[method, index], refined.proved)
            if refined.broken:
                found.falsify(index, *refined.broken)
            for radius, fixes in refined.fixes.items():
                found.fixes[method, index, evaluation.radii.index(radius)] = fixes
            yield Progress(stage, done, len(inputs))

    def _map(
        self, name: str, work: Callable[..., object], orders: Iterable[object], check_cancelled: CancelCheck
    ) -> Iterator[tuple[int, Any]]:
        network = self._evaluation.of(name).network
        if self._pool is None:
            yield from enumerate(work(network, order, check_cancelled) for order in orders)
            return
        if name not in self._supplies:
            self._supplies[name] = Supply.of(_network, onnx_of(network), tuple(ORIGINS), self._code)
        tasks = (Task(work, (self._supplies[name],), order) for order in orders)
        for number, result in self._pool.run(tasks, check_cancelled):
            if result is KILLED:
                raise KILLED
            yield number, result


def _network(onnx: bytes, operators: Sequence[Origin], code: Code | None) -> Network:
    if code is not None:
        code.install()
    for operator in set(operators) - set(ORIGINS):
        register_operator(operator)
    return read_onnx(onnx)


def _screen(
    network: Network, order: tuple[DataSet, Sequence[float], bool], check_cancelled: CancelCheck
) -> Screened:
    return screen(network, *order, check_cancelled)


def _refine(network: Network, order: _Order, check_cancelled: CancelCheck) -> _Refined:
    """One input at its open radii, from the least up to the first that is broken."""
    (data, radii, options, cores, attack), fixes, proved = order, dict[float, int](), -1.0
    limit = math.inf if options.timeout is None else options.timeout
    for radius in radii:
        check_cancelled()
        problem, how = pose(network, data.form(0, radius).spec(network)), refine if attack else _bound_only
        result = verify(problem, options, cores=cores, stop=check_cancelled, refine_with=how)
        if result.interrupted:
            check_cancelled()
            raise KeyboardInterrupt
        if result.failed:
            raise InputError(result.reason)
        fixes[radius] = result.fixes
        if found := result.counterexample:
            inputs, _ = result.trace.problem.property.declared(found.inputs, found.outputs)
            return _Refined(fixes, proved, (radius, inputs))
        if result.verdict is Verdict.UNSAT:
            proved = radius
        elif result.limit == "timeout":
            options = replace(options, timeout=limit * _HOPELESS_SHARE)
    return _Refined(fixes, proved, None)


def _bound_only(trace: ProofTree, cache: BoundCache, *_: object) -> Iterator[Decision]:
    bound_roots(trace, cache)
    return iter(())
