"""What a notebook can show: a problem, a run, a result or a trace."""

from dataclasses import replace

from ...engine.proofs.tree import ProofTree
from ...engine.search.options import Tactic
from ...engine.search.stepping import Run
from ...engine.search.verify import Result
from ...engine.specs.problem import Problem
from ..session.history import Moment

Source = Problem | Run | Result | ProofTree


def opening(source: Source) -> tuple[Moment, Tactic]:
    """The end of a copy of its trace, and a run's strategy or else that of the last fix."""
    result = (source if isinstance(source, Run) else Run(source)).result
    trace = result.trace
    last = Tactic.of(trace.decision(trace.fixes - 1).author) if trace.fixes else Tactic()
    moment = replace(Moment.at_end(trace), unchecked=not result.computed)
    return moment, source.tactic if isinstance(source, Run) else last
