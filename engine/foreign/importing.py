"""Other verifiers' proofs and logs as one trace. Its verdict rests on their splits and our bounds."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from ..cancellation import CancelCheck, never_cancel
from ..errors import InputError, Interrupted, expect
from ..formats.files import AnyPath, naming, read_text
from ..kernels.warming import warm_up
from ..proofs.bound_cache import BoundCache
from ..proofs.snapshot import TreeSnapshot, Verdict
from ..proofs.steps import bound_roots, note_real_cause
from ..proofs.tree import ProofTree
from ..search.auto.run import finish
from ..search.options import CHECK_SECONDS, DEFAULT_MEGABYTES, check_time_limit
from ..search.verify import REASONS, Result
from ..specs.problem import Problem
from ..threads import one_thread
from .aptp import read_aptp
from .grafting import Grafter
from .log import Log
from .refuting import with_unsound
from .trees import ForeignTree

SUFFIXES = ".aptp", ".jsonl"


class Importer:
    """The files are proofs in APTP, branching logs, or folders of them. A log may still be growing."""

    def __init__(
        self, problem: Problem, files: Sequence[AnyPath], check_cancelled: CancelCheck = never_cancel
    ) -> None:
        expect("the problem", problem, Problem)
        self._problem, self._check_cancelled, self._deadline = problem, check_cancelled, math.inf
        self._files = [each for file in files for each in _listed(Path(file))]
        self._read: dict[Path, ForeignTree | Log] = {}
        self._cache = BoundCache.of(ProofTree(problem), self._in_time)
        self._grafter = Grafter(self._cache, self._in_time)

    @property
    def ended(self) -> bool:
        """Whether every file is a proof, or a log with its last line."""
        read = (self._read.get(file) for file in self._files)
        return all(each and (not isinstance(each, Log) or each.ended) for each in read)

    def read(self, growing: bool = False) -> bool:
        """Take in what is new, and say whether anything was. A `growing` file may not be begun yet."""
        news = False
        for file in self._files:
            known = self._read.get(file)
            if isinstance(known, ForeignTree) or (growing and not (file.exists() and file.stat().st_size)):
                continue
            with naming(file):
                text = read_text(file)
                if known or text.lstrip().startswith("{"):
                    self._read[file] = log = known or Log(self._problem)
                    before = log.lines
                    log.read(text)
                    news |= log.lines > before
                    if not (growing or log.trees):
                        raise InputError("the log has no node")
                else:
                    self._read[file], news = read_aptp(text, self._problem), True
        return news

    @one_thread()
    def result(
        self,
        timeout: float | None = CHECK_SECONDS,
        proving: bool = True,
        progress: Callable[[ProofTree], None] = lambda trace: None,
    ) -> Result:
        """The trees so far with our bounds. If `proving`, `auto` then works on the tool's closed leaves."""
        check_time_limit(timeout)
        started, trace = time.monotonic(), ProofTree(self._problem)
        trace.ranges, self._deadline = self._cache.ranges, math.inf
        trees = [
            tree for each in self._read.values() for tree in (each.trees if isinstance(each, Log) else [each])
        ]
        bound_roots(trace, self._cache, intervals=range(trace.roots))
        self._deadline = started + (math.inf if timeout is None else timeout)
        closed, theirs = self._grafter.graft(trace, trees, progress), trace.fixes
        trace.claims = trace.claims and with_unsound(trace, trace.claims, self._cache)
        if proving and not trace.refutation and (leaves := list(filter(trace.is_open, closed))):
            paused = time.monotonic()
            warm_up()
            self._deadline += time.monotonic() - paused
            with suppress(Interrupted):
                for _ in finish(trace, self._cache, math.inf, DEFAULT_MEGABYTES, only=leaves):
                    progress(trace)
            if trace.refutation and trace.claims:
                trace.claims = with_unsound(trace, trace.claims, self._cache)
        self._check_cancelled()
        note_real_cause(trace)
        verdict, seconds = TreeSnapshot.latest(trace).verdict, time.monotonic() - started
        if verdict is Verdict.UNKNOWN and time.monotonic() > self._deadline:
            reason = f"the time limit of {timeout:g} s was reached"
            return Result(Verdict.TIMEOUT, reason, seconds, trace, computed=True, limit="timeout")
        return Result(verdict, _reason(trace, trace.fixes - theirs), seconds, trace, computed=True)

    def _in_time(self) -> None:
        self._check_cancelled()
        if time.monotonic() > self._deadline:
            raise Interrupted


def import_run(problem: Problem, files: Sequence[AnyPath], timeout: float | None = CHECK_SECONDS) -> Result:
    """The result of another verifier's APTP proofs or branching logs, with none of their claims believed.

    Raises:
        InputError: a file cannot be read, or is of another problem.
    """
    importer = Importer(problem, [files] if isinstance(files, str | Path) else files)
    importer.read()
    return importer.result(timeout)


def _listed(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = (file for file in path.iterdir() if file.name.lower().removesuffix(".gz").endswith(SUFFIXES))
    if found := sorted(file for file in files if not file.name.startswith(".")):
        return found
    raise InputError(f"{path.name}: the folder has no {' or '.join(SUFFIXES)} file")


def _reason(trace: ProofTree, own_fixes: int) -> str:
    snapshot = TreeSnapshot.latest(trace)
    if snapshot.verdict is Verdict.UNSAT and own_fixes:
        return (
            f"every sub-problem is proved, after {own_fixes:,} further {'fix' if own_fixes == 1 else 'fixes'}"
        )
    if snapshot.verdict in REASONS:
        return REASONS[snapshot.verdict]
    count = len(snapshot.open_nodes)
    missing = sum(snapshot.subtree_bounds[node] <= 0 for node in trace.claims.missing) if trace.claims else 0
    cause = f", and the tool's tree leaves out {missing:,} of them" if missing else ""
    return f"{count:,} {'sub-problem is' if count == 1 else 'sub-problems are'} open{cause}"
