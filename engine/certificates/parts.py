"""A certificate's tree while it is being made, and the splits of a trace that it follows."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ..checker.checking import Task
from ..checker.records import Line, Linear, Split
from ..errors import InputError
from ..proofs import fixes
from ..proofs.tree import NONE, Decision, ProofTree
from .numbering import Numbering


class Unproved(InputError):
    """A trace's sub-problem `node` has no proof that the checker accepts."""

    def __init__(self, node: int, why: str) -> None:
        super().__init__(f"sub-problem {node} cannot be certified: {why}")
        self.node = node


@dataclass(eq=False)
class Part:
    """One node, with its lines so far. `split` comes after them."""

    node: int
    lines: list[bytes] = field(default_factory=list)
    split: Split | None = None
    branches: tuple["Part", ...] = ()

    def write(self, line: Line) -> None:
        self.lines.append(line.model_dump_json(exclude_defaults=True).encode("ascii"))

    def prove(self, neurons: list[int], proofs: dict[int, list[int | Linear]]) -> None:
        if proofs:
            self.write(Line(node=self.node, neurons=neurons, conditions=proofs))

    def preorder(self) -> Iterator[bytes]:
        waiting = [self]
        while waiting:
            part = waiting.pop()
            if part.split or not part.lines:
                part.write(Line(node=part.node, split=part.split))
            yield from part.lines
            waiting += part.branches[::-1]


@dataclass(frozen=True)
class Guide:
    """A trace's tree in the checker's numbers. A node stands for the last of its run of tightenings."""

    trace: ProofTree
    numbering: Numbering

    def decision(self, node: int) -> Decision | None:
        """The node's splits, if a certificate can state them."""
        if (number := self.trace.divided_by[node]) == NONE:
            return None
        decision = self.trace.decision(number)
        known = all(
            not s.layer or (s.layer in self.numbering.starts and not s.at) for s in decision.fix.splits
        )
        return decision if known else None

    def part(self, node: int) -> Part:
        while (decision := self.decision(node)) and not decision.fix.splits:
            node = decision.children[0]
        return Part(node)

    def rounds(self, node: int) -> int:
        """How many tightenings in a row made the node."""
        count = 0
        while (parent := self.trace.parent(node)) is not None and not self.trace.decision(
            self.trace.made_by[node]
        ).fix.splits:
            node, count = parent, count + 1
        return count

    def divide(self, part: Part, task: Task, decision: Decision) -> list[tuple[Part, Task]]:
        """Give the part the decision's splits, unless it has them, and return its branches."""
        level, splits = [(part, task)], decision.fix.splits
        for depth, split in enumerate(splits, start=1):
            children, below = iter(decision.children), list[tuple[Part, Task]]()
            for each, own in level:
                if not each.split:
                    last = depth == len(splits)
                    each.branches = tuple(
                        self.part(next(children)) if last else Part(part.node) for _ in "01"
                    )
                    each.split = self._split(split, (each.branches[0].node, each.branches[1].node))
                below += zip(each.branches, own.branches(each.split), strict=True)
            level = below
        return level

    def _split(self, split: fixes.Split, branches: tuple[int, int]) -> Split:
        if split.layer:
            return Split(branches=branches, neuron=self.numbering.starts[split.layer] + split.position)
        return Split(branches=branches, input=split.position, at=split.at)
