"""The moves of a challenge: what counts as one fix. The page, the search for par and grading all go by it."""

from collections.abc import Iterator
from enum import StrEnum

from ..domains.abstractions import Abstractions
from ..domains.subproblem import SubProblem
from ..ops import Rectifier
from ..proofs.fixes import Fix, Split, Tighten
from ..search.ranking import splits_exactly
from ..specs.problem import Problem


class Move(StrEnum):
    SPLIT = "split"
    BISECT = "bisect"
    TIGHTEN = "tighten"


Moves = frozenset[Move]
USUAL_MOVES: Moves = frozenset({Move.SPLIT, Move.BISECT})

_WORDS = {
    Move.SPLIT: "split one neuron at 0",
    Move.BISECT: "bisect one input at its middle",
    Move.TIGHTEN: "tighten by one round",
}


def describe(moves: Moves) -> str:
    """Such as "split one neuron at 0, or bisect one input at its middle"."""
    return ", or ".join(_WORDS[move] for move in Move if move in moves)


def foul(moves: Moves, fix: Fix, sub: SubProblem, problem: Problem) -> str | None:
    """What the fix does that is none of the moves, such as "tightens". None if it is one of them."""
    if len(fix.splits) > 1:
        return f"splits {len(fix.splits)} neurons at once"
    if not fix.splits:
        return None if Move.TIGHTEN in moves else "tightens"
    (split,) = fix.splits
    exact = splits_exactly(problem.network, split)
    if exact and Move.SPLIT in moves:
        return None
    if split.layer:
        return "splits a neuron" if exact else "splits a neuron other than a ReLU at 0"
    if Move.BISECT not in moves:
        return "bisects an input"
    lower, upper = (float(end[split.position]) for end in sub.box(problem.property))
    return None if split.at == lower / 2 + upper / 2 else "cuts an input away from its middle"


def on_offer(moves: Moves, sub: SubProblem, state: Abstractions) -> Iterator[Fix]:
    """Every move that applies: the splits by layer and position, then the bisections, then tightening."""
    for layer, relaxation in state.relaxations.items():
        if Move.SPLIT in moves and isinstance(state.network.activations[layer], Rectifier):
            yield from (Split(layer, position) for position in relaxation.relaxed.tolist())
    if Move.BISECT in moves:
        yield from (Split.bisecting(state, position) for position in state.divisible.tolist())
    if Move.TIGHTEN in moves and Tighten.allowed(sub):
        yield Tighten()
