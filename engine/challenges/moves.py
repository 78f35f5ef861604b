"""The moves of a challenge: what counts as one fix. The page, the search for par and grading all go by it."""

from collections.abc import Iterator
from enum import StrEnum

from ..domains.abstractions import Abstractions
from ..domains.subproblem import SubProblem
from ..graph.network import Neuron
from ..proofs.fixes import Bisection, Fix, Split, Tighten
from ..specs.property import Property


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


def foul(moves: Moves, fix: Fix, sub: SubProblem, of: Property) -> str | None:
    """What the fix does that is none of the moves, such as "tightens"."""
    match fix:
        case Tighten():
            return None if Move.TIGHTEN in moves else "tightens"
        case Split(neurons) if len(neurons) > 1:
            return f"splits {len(neurons)} neurons at once"
        case Split():
            return None if Move.SPLIT in moves else "splits a neuron"
        case Bisection(position, at):
            lower, upper = (float(end[position]) for end in sub.box(of))
            if Move.BISECT not in moves:
                return "bisects an input"
            return None if at == lower / 2 + upper / 2 else "cuts an input away from its middle"


def on_offer(moves: Moves, sub: SubProblem, state: Abstractions) -> Iterator[Fix]:
    """Every move that applies: the splits by layer and position, then the bisections, then tightening."""
    for layer, relaxation in state.relaxations.items():
        if Move.SPLIT in moves and state.network.activations[layer].splittable:
            yield from (Split((Neuron(layer, position),)) for position in relaxation.unstable.tolist())
    if Move.BISECT in moves:
        divisible = ((state.lower < state.centre) & (state.centre < state.upper)).nonzero()[:, 0]
        yield from (Bisection.of(state, position) for position in divisible.tolist())
    if Move.TIGHTEN in moves and Tighten.allowed(sub):
        yield Tighten()
