"""Saving and opening traces: as a file, as bytes, or as two halves of which only one ever changes."""

from ..errors import InputError, expect
from ..formats.atomic import write_atomically
from ..formats.files import AnyPath, naming, read_bytes
from ..proofs.tree import ProofTree
from ..search.options import Options
from ..search.verify import Result
from ..specs.problem import Problem
from ..threads import one_thread
from .archive import MAX_TRACE_BYTES, Archive, pack
from .bookmarks import Detached
from .problems import problem_digest, problem_members, read_problem
from .saved import Ending, Saved
from .trees import read_tree, tree_members

SUFFIX = ".zono"


def save_trace(trace: ProofTree | Result, path: AnyPath, options: Options | None = None) -> None:
    """Write one self-contained file, atomically. Given a result, the file also says how the run ended.

    Raises:
        InputError: if the file cannot be written.
    """
    write_atomically(path, trace_bytes(trace, options))


@one_thread()
def load_trace(path: AnyPath) -> Saved:
    """A file's `trace`, `options` (or None) and `result`. None of it is proved until `check` has run.

    Raises:
        InputError: the file is no trace, is damaged or too large, or has a newer format.
    """
    with naming(path):
        return read_trace(read_bytes(path, MAX_TRACE_BYTES))


def trace_bytes(
    trace: ProofTree | Result, options: Options | None = None, detached: Detached | None = None
) -> bytes:
    tree, ending = _apart(trace)
    return pack(problem_members(tree.problem) | tree_members(tree, options, ending, detached or {}))


def read_trace(data: bytes) -> Saved:
    archive = Archive(data)
    return read_tree(archive, *read_problem(archive))


def problem_bytes(problem: Problem) -> bytes:
    """The half that stays the same as a trace grows."""
    return pack(problem_members(problem), problem=problem_digest(problem))


def read_problem_bytes(data: bytes) -> Problem:
    return read_problem(Archive(data))[0]


def tree_bytes(
    trace: ProofTree | Result, options: Options | None = None, detached: Detached | None = None
) -> bytes:
    """The half that changes. It holds none of the network's weights."""
    tree, ending = _apart(trace)
    return pack(tree_members(tree, options, ending, detached or {}), problem=problem_digest(tree.problem))


def read_parts(problem_bytes: bytes, tree_bytes: bytes) -> Saved:
    problem, tree = Archive(problem_bytes), Archive(tree_bytes)
    if problem.header.text("problem") != tree.header.text("problem"):
        raise InputError("the saved tree belongs to another problem")
    return read_tree(tree, *read_problem(problem))


def _apart(trace: ProofTree | Result) -> tuple[ProofTree, Ending | None]:
    if isinstance(trace, Result):
        return trace.trace, Ending(trace.verdict, trace.reason, trace.seconds)
    expect("the trace", trace, ProofTree)
    return trace, None
