"""`zonoscope check CHALLENGE.toml`: the goal and par that a teacher's own challenge should state."""

import time
from pathlib import Path

from ...engine.cancellation import until
from ...engine.challenges.par import solve
from ...engine.challenges.reading import read_challenge
from ...engine.challenges.writing import par_lines
from ...engine.errors import InputError, Interrupted
from ...engine.formats.files import naming
from ...views.names import Names
from .advice import past_limit
from .console import say, say_json
from .progress import ProgressLine


def print_par(file: Path, as_json: bool, seconds: float) -> None:
    """What it prints is TOML, to be pasted into the file."""
    with ProgressLine() as line:
        line.begin("searching for par")
        stated, problem = read_challenge(file)
        with naming(file):
            try:
                found = solve(problem, stated.moves, until(time.monotonic() + seconds))
            except Interrupted:
                raise InputError(f"no par was found within {seconds:g} s: {past_limit('timeout')}") from None
    trace, names = found.trace, Names.of(problem)
    agrees = (stated.goal, stated.par, stated.least) == (found.goal, trace.fixes, found.least)
    steps = []
    for made in map(trace.decision, range(trace.fixes)):
        where = ", ".join(names.branch(above.fix, branch) for above, branch in trace.path(made.node))
        box = f" in box {trace.subproblem(made.node).region + 1}" * (trace.roots > 1)
        steps.append(names.fix(made.fix) + box + f", where {where}" * bool(where))
    if as_json:
        say_json(
            {
                "goal": found.goal,
                "par": trace.fixes,
                "least": found.least,
                "agrees": agrees,
                "solution": steps,
            }
        )
        return
    for number, step in enumerate(steps, start=1):
        say(f"# {number}. {step}")
    say(
        "# No shorter way exists." if found.least else "# The search gave up before ruling out a shorter way."
    )
    say("# The file agrees." if agrees else "# Put these lines in the file, above [property]:")
    for text in par_lines(found):
        say(text)
