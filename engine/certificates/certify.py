"""Turns a finished trace into a certificate. The trace gives the tree, and the kernels the numbers.

The checker works out each bound as it is written, so a leaf that it would reject is refined further instead.
"""

import gzip
from collections.abc import Callable
from functools import cached_property
from itertools import chain

import numpy as np
import torch

from ..cancellation import CancelCheck, never_cancel
from ..checker.bounds import Claim
from ..checker.checking import Task
from ..checker.records import Header, Line, Linear
from ..cores import available_cores, using_cores
from ..domains.deepz import DEEPZ
from ..domains.subproblem import SubProblem
from ..errors import InputError, expect
from ..formats.onnx.graph import OnnxNetwork
from ..graph.network import Network
from ..kernels.bisecting import Bisector, suits_boxes
from ..kernels.ranges import MOST_ROUNDS
from ..kernels.splitting import Splitter
from ..proofs.snapshot import TreeSnapshot, Verdict
from ..proofs.tree import ProofTree
from ..specs.problem import Problem
from ..specs.property import Condition, Property, Region
from ..threads import one_thread
from .branches import Branches
from .files import Statement, statement_of
from .leaves import Leaves, checked_bounds, slope_bytes
from .numbering import Numbering
from .parts import Guide, Part, Unproved
from .ranges import ProvingTightener

_FURTHER_ROUNDS = 3
_OWN_SPLITS = 64
"""Below a leaf, for one condition, before it is tightened again. Each round allows four times as many."""
_INHERITING = 8
"""A box with so many nodes below it has its ranges narrowed, which leaves fewer for its leaves."""


@one_thread()
@np.errstate(all="ignore")
def certify(
    trace: ProofTree,
    check_cancelled: CancelCheck = never_cancel,
    progress: Callable[[float], None] = lambda share: None,
    *,
    cores: int | None = None,
) -> bytes:
    """The certificate of a trace that records `unsat`. `progress` is told the share that is done.

    Raises:
        Unproved: a leaf is open or has a counterexample, or no proof of it is found. It is an InputError,
            with the leaf's number as `node`.
        InputError: the checker cannot take the network or the property.
    """
    expect("the trace", trace, ProofTree)
    trace = trace.prefix(trace.fixes)
    snapshot, statement = TreeSnapshot.latest(trace), statement_of(trace.problem)
    if trace.refutation:
        raise Unproved(trace.refutation.node, "it has a counterexample, so the property is false")
    if snapshot.verdict is not Verdict.UNSAT:
        raise Unproved(
            snapshot.open_nodes[0], "it is still open, and only a finished proof has a certificate"
        )
    with using_cores(min(available_cores(), cores or available_cores())):
        roots = _Certifier(snapshot, statement, check_cancelled, progress).roots()
    header = Header(zonoscope_certificate=1, roots=[root.node for root in roots])
    lines = chain([header.model_dump_json().encode("ascii")], *(root.preorder() for root in roots), [b""])
    return gzip.compress(b"\n".join(lines), compresslevel=4, mtime=0)


class _Certifier:
    def __init__(
        self,
        snapshot: TreeSnapshot,
        statement: Statement,
        check_cancelled: CancelCheck,
        progress: Callable[[float], None],
    ) -> None:
        self._trace, self._sizes, self._statement = snapshot.trace, snapshot.tree_index.size, statement
        self._check_cancelled, self._progress, self._done = check_cancelled, progress, 0
        self._layers = list(range(len(statement.network.layers)))

    def roots(self) -> list[Part]:
        (source,), roots = self._trace.problem.networks, []
        # The trace's own network may lack a final ReLU, or have neurons merged.
        network = source.graph.whole if isinstance(source, OnnxNetwork) else source
        for box in self._statement.boxes:
            task = Task.of(self._root_around(box.lower, box.upper), self._statement.network, box)
            numbering = Numbering.of(network, task.region)
            if len(numbering.layers) < len(network.activations):
                raise InputError("the checker and the engine do not read the same neurons in this network")
            guide = Guide(self._trace, Numbering.of(self._trace.problem.network, task.region))
            roots.append(part := guide.part(task.node))
            prover = _Prover(network, numbering, guide, task, self._check_cancelled)
            self._walk(prover, guide, part, task._replace(node=part.node))
        return roots

    def _root_around(self, lower: np.ndarray, upper: np.ndarray) -> int:
        """The root whose box fits best. A group of alternatives is one root, and a box for each."""

        def misfit(region: Region) -> tuple[float, float]:
            gaps = np.stack([lower - region.lower.numpy(), region.upper.numpy() - upper])
            return round(-gaps.clip(max=0).sum(), 9), gaps.sum()

        regions = self._trace.problem.property.regions
        return min(range(len(regions)), key=lambda root: misfit(regions[root]))

    def _walk(self, prover: "_Prover", guide: Guide, part: Part, task: Task) -> None:
        waiting = [(part, task)]
        while waiting:
            self._check_cancelled()
            part, task = waiting.pop()
            decision, size = guide.decision(part.node), int(self._sizes[part.node])
            if task.region.is_empty(task.path):
                left = []
            elif decision and (decision.fix.kind == "bisect" or decision.fix.branches > 2):
                left = guide.divide(
                    part, self._narrowed(part, task) if size > _INHERITING else task, decision
                )
            elif (
                decision is None and not (task := prover.at_once(part, self._narrowed(part, task))).conditions
            ):
                left = []
            else:
                left = prover.settle(part, task)
            self._done += size - sum(int(self._sizes[each.node]) for each, _ in left)
            self._progress(min(self._done / len(self._sizes), 1.0))
            waiting += left

    def _narrowed(self, part: Part, task: Task) -> Task:
        region = task.region.under(task.path)
        for layer in self._layers:
            self._check_cancelled()
            region = region.narrowed(layer)
        part.write(Line(node=part.node, layers=self._layers))
        return task._replace(region=region)


class _Prover:
    """Proves the parts of one box, on a `network` that has the checker's neurons."""

    def __init__(
        self, network: Network, numbering: Numbering, guide: Guide, root: Task, check_cancelled: CancelCheck
    ) -> None:
        self._network, self._numbering, self._guide = network, numbering, guide
        self._root, self._check_cancelled = root, check_cancelled

    def at_once(self, part: Part, task: Task) -> Task:
        """Prove what needs no tuning by the slower kernels. Returns the task with the other conditions."""
        lower, upper = task.region.ranges
        neurons = np.flatnonzero((lower < 0) & (upper > 0))
        chords, listed = (upper / (upper - lower))[neurons], neurons.tolist()
        choices = (
            self._bisector
            and self._bisector.under(self._numbering.sides(task.path)).explain(
                *task.region.box[:, self._bisector.whole.free.numpy()]
            )[1]
        )
        claims = []
        for number, rows in task.conditions.items():
            slopes, weights = np.full(len(lower), np.nan), np.eye(len(rows.middle))[0]
            if choices:
                weights = np.nan_to_num(choices[number].weights).clip(min=0)
                for layer, own in choices[number].slopes.items():
                    slopes[(start := self._numbering.starts[layer]) : start + len(own)] = own.numpy()
            chosen = slope_bytes(np.where(np.isnan(slopes[neurons]), chords, slopes[neurons]))
            claims.append(
                Claim(rows, task.path, listed, Linear(slopes=chosen.tobytes(), weights=weights.tolist()))
            )
        bounds = checked_bounds(task.region, task.region.network.output, claims)
        proved = {
            k: claim.leaf
            for k, claim, bound in zip(task.conditions, claims, bounds, strict=True)
            if bound > 0
        }
        part.prove(listed, {number: [leaf] for number, leaf in proved.items()})
        return task._replace(conditions={k: rows for k, rows in task.conditions.items() if k not in proved})

    def settle(self, part: Part, task: Task) -> list[tuple[Part, Task]]:
        """Tighten as the trace does, and then more, until at most some parts below this one are left."""
        first = self._guide.rounds(part.node)
        for round in range(first, min(max(first, 1) + _FURTHER_ROUNDS, MOST_ROUNDS + 1)):
            problem, tightener = self._problem(task), ProvingTightener(task, self._numbering, round)
            sub = SubProblem(splits=self._numbering.sides(task.path))
            state = tightener.propagate(problem, sub, None, self._check_cancelled, to_the_end=True)
            for line in tightener.lines:
                part.write(line)
            task = task._replace(region=tightener.region)
            if task.region.is_empty(task.path):
                return []
            splitter = Splitter.of(state, problem.property.regions[0].conditions, self._check_cancelled)
            leaves = Leaves(splitter.tuner.reduced, self._numbering)
            left = Branches(
                splitter, leaves, self._guide, _OWN_SPLITS * 4**round, self._check_cancelled
            ).prove(part, task)
            if not left or left[0][0] is not part:
                return left
            task = left[0][1]
        raise Unproved(part.node, f"no proof of its condition {min(task.conditions)} was found")

    @cached_property
    def _bisector(self) -> Bisector | None:
        problem = self._problem(self._root)
        if not suits_boxes(self._network, region := problem.property.regions[0]):
            return None
        whole = DEEPZ.propagate(problem, SubProblem(), None, self._check_cancelled)
        return Bisector.of(whole, region.conditions, self._check_cancelled)

    def _problem(self, task: Task) -> Problem:
        lower, upper = torch.from_numpy(task.region.box)
        rows = (torch.from_numpy(each.middle) for each in task.conditions.values())
        conditions = (
            Condition(each[:, :-1], each[:, -1], torch.zeros(len(each), dtype=torch.bool)) for each in rows
        )
        return Problem(self._network, Property((Region(lower, upper, tuple(conditions)),)))
