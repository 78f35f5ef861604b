"""Reads a branching log: a JSON object for each node of a search. docs/how-to/importing.md has its form."""

import json
import math
from typing import Annotated, Literal

from pydantic import BaseModel, Field, FiniteFloat, NonNegativeInt, ValidationError

from ..errors import InputError
from ..proofs.fixes import Split
from ..specs.problem import Problem
from .trees import Branch, ForeignTree, file_layers

_TOOL = "another tool"


class _Side(BaseModel):
    layer: NonNegativeInt
    index: NonNegativeInt
    at: FiniteFloat = 0.0
    side: Literal["below", "above"]


class _Line(BaseModel):
    node: int | str | None = None
    parent: int | str | None = None
    split: _Side | None = None
    bound: float | None = None
    box: NonNegativeInt = 0
    condition: NonNegativeInt | None = None
    tool: Annotated[str, Field(pattern=r"^[^\p{C}\p{Zl}\p{Zp}]{1,60}$")] | None = None
    end: bool = False


class Log:
    """`read` may be given the same file again as it grows."""

    def __init__(self, problem: Problem) -> None:
        self.ended, self.lines = False, 0
        self._problem, self._layers = problem, [0, *file_layers(problem.network)]
        self._tool, self._roots = _TOOL, list[tuple[int, int | None, Branch]]()
        self._nodes: dict[int | str, tuple[int | str | None, _Side | None, Branch]] = {}

    @property
    def trees(self) -> list[ForeignTree]:
        return [ForeignTree(self._tool, *root) for root in self._roots]

    def read(self, text: str) -> None:
        """Take the lines that are new. The last may be half written, and is then left for the next time."""
        *lines, last = text.split("\n")
        for number, line in enumerate([*lines, last][self.lines :], start=self.lines + 1):
            try:
                if line.strip():
                    self._take(_Line.model_validate(json.loads(line)))
                elif number > len(lines):
                    return
            except (json.JSONDecodeError, RecursionError):
                if number > len(lines):
                    return
                raise InputError(f"line {number:,} is not JSON: expected one object on each line") from None
            except ValidationError as error:
                first = error.errors()[0]
                field = " ".join(map(str, first["loc"][:2])) or "it"
                raise InputError(f"line {number:,}: {field}: {first['msg']}") from None
            except ValueError as error:
                raise InputError(f"line {number:,}: {error}") from None
            self.lines = number

    def _take(self, line: _Line) -> None:
        self._tool, self.ended = " ".join((line.tool or "").split()) or self._tool, self.ended or line.end
        if line.node is None:
            if not (line.tool or line.end):
                raise InputError("expected a node, a tool or an end")
            return
        if line.node not in self._nodes:
            branch = self._root(line) if line.parent is None else self._child(line, line.parent)
            self._nodes[line.node] = line.parent, line.split, branch
        parent, split, branch = self._nodes[line.node]
        if line.parent not in (None, parent) or line.split not in (None, split):
            raise InputError(f"the node {line.node!r} came before, with another parent or split")
        if line.bound is not None and not math.isnan(line.bound):
            branch.kind, branch.bound = "bound", line.bound

    def _root(self, line: _Line) -> Branch:
        regions = self._problem.property.regions
        if line.split:
            raise InputError(f"the node {line.node!r} has a split, but no parent")
        if line.box >= len(regions):
            raise InputError(
                f"box {line.box} does not exist: the property has {len(regions):,}, counted from 0"
            )
        if (line.condition or 0) >= (count := len(regions[line.box].conditions)):
            raise InputError(
                f"condition {line.condition} does not exist: its box has {count:,}, counted from 0"
            )
        self._roots.append((line.box, line.condition, root := Branch()))
        return root

    def _child(self, line: _Line, name: int | str) -> Branch:
        if name not in self._nodes or (side := line.split) is None:
            raise InputError(
                f"the node {line.node!r} needs a split, and its parent {name!r} on an earlier line"
            )
        if side.layer >= len(self._layers):
            raise InputError(f"layer {side.layer} does not exist: expected 0 to {len(self._layers) - 1}")
        if side.index >= (size := self._problem.network.size(layer := self._layers[side.layer])):
            raise InputError(f"index {side.index} does not exist: layer {side.layer} has {size:,} elements")
        parent, split = self._nodes[name][2], Split(layer, side.index, side.at)
        if parent.split is None:
            parent.split, parent.branches = split, (Branch("missing"), Branch("missing"))
        branch = parent.branches[side.side == "above"]
        if parent.split != split or branch.kind != "missing":
            raise InputError(f"the branches of the node {name!r} must be the two sides of one split")
        branch.kind = None
        return branch
