"""Trace files: one zip that holds a problem and the tree of its refinement. See docs/reference/traces.md.

Opening a file checks its form. Its bounds and its counterexample stay claims until `check` confirms them.
"""

from .archive import FORMAT, MAX_TRACE_BYTES, is_trace
from .problems import network_digest, problem_digest
from .saved import Ending, Saved
from .storage import (
    SUFFIX,
    load_trace,
    problem_bytes,
    read_parts,
    read_problem_bytes,
    read_trace,
    save_trace,
    trace_bytes,
    tree_bytes,
)

__all__ = [
    "FORMAT",
    "MAX_TRACE_BYTES",
    "SUFFIX",
    "Ending",
    "Saved",
    "is_trace",
    "load_trace",
    "network_digest",
    "problem_bytes",
    "problem_digest",
    "read_parts",
    "read_problem_bytes",
    "read_trace",
    "save_trace",
    "trace_bytes",
    "tree_bytes",
]
