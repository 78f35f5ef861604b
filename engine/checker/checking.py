"""Walks a certificate's tree. Every branch of every split must follow, and every leaf must be proved."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from pydantic import ValidationError

from .balls import Ball
from .bounds import NUMBERS_AT_ONCE, Claim, Path, Region
from .network import Network
from .quadratic import Forms
from .records import End, Header, Line, Linear, Quadratic, Split
from .vnnlib import Box


class Rejected(Exception):
    """The certificate proves nothing. The property may still hold. `node` is where it failed, if anywhere."""

    def __init__(self, node: int | None, fault: str) -> None:
        super().__init__(fault if node is None else f"sub-problem {node}: {fault}")
        self.node = node


class Task(NamedTuple):
    """No input of the region that meets the splits `path` may meet any of the conditions, by number."""

    node: int
    region: Region
    path: Path
    conditions: dict[int, Ball]

    @staticmethod
    def of(node: int, network: Network, box: Box) -> "Task":
        ranges = np.repeat([[-np.inf], [np.inf]], network.neurons, axis=1)
        return Task(node, Region(network, np.stack(box[:2]), ranges), (), dict(enumerate(box.conditions)))

    def branches(self, split: Split) -> Iterator["Task"]:
        for node, sign in zip(split.branches, (-1, 1), strict=True):
            if split.input is None:
                yield self._replace(node=node, path=(*self.path, (split.neuron, sign)))
            else:
                box, end = self.region.box.copy(), (int(sign < 0), split.input)
                box[end] = sign * max(sign * box[end], sign * split.at)
                yield self._replace(node=node, region=replace(self.region, box=box))


@np.errstate(all="ignore")
def check(
    network: Network,
    boxes: Sequence[Box],
    lines: Iterable[bytes],
    progress: Callable[[], None] = lambda: None,
) -> int:
    """Raise Rejected unless the lines prove that no box has an unsafe input. Returns the number of leaves."""
    lines, claims, node, leaves = iter(lines), _Claims(progress), None, 0
    try:
        roots = Header.model_validate_json(next(lines, b"")).roots
        if len(roots) != len(boxes):
            raise Rejected(None, f"it is for {len(roots)} input boxes, and the property has {len(boxes)}")
        waiting = [Task.of(root, network, box) for root, box in zip(roots, boxes, strict=True)][::-1]
        task = None
        for line in chain(map(_line, lines), [None]):
            progress()
            if task and not (line and line.node == node):
                if task.conditions and not task.region.is_empty(task.path):
                    raise Rejected(node, f"it is a leaf, with no proof of condition {min(task.conditions)}")
                task, leaves = None, leaves + 1
            if not line or not (task or (waiting and waiting[-1].node == line.node)):
                break
            node = line.node
            task = _apply(task or waiting.pop(), line, claims)
            if line.split:
                waiting += reversed(list(task.branches(line.split)))
                task = None
        if waiting:
            raise Rejected(waiting[-1].node, "it is missing")
        claims.settle()
    except ValidationError:
        raise Rejected(None, "it does not start as a certificate of format 1 does") from None
    except (ValueError, IndexError, OverflowError) as error:
        raise Rejected(node, f"its numbers do not fit this network and property: {error}") from None
    return leaves


def _line(text: bytes) -> Line:
    try:
        return Line.model_validate_json(text)
    except ValidationError as error:
        last, named = error.errors()[-1], re.search(rb'"node":\s*(\d{1,9})', text)
        field = next((part for part in last["loc"][::-1] if isinstance(part, str)), "a line")
        raise Rejected(int(named[1]) if named else None, f"{field}: {last['msg']}") from None


def _apply(task: Task, line: Line, claims: "_Claims") -> Task:
    region = task.region.under(task.path) if line.layers or line.ends else task.region
    for layer in line.layers:
        region = region.narrowed(layer)
    forms = cache(lambda: Forms(region, line.neurons))
    for end in line.ends:
        (tensor, row), fault = goal_of(region.network, end), f"an end of neuron {end.neuron} is not proved"
        if not isinstance(end.proof, Quadratic):
            claims.add(task._replace(region=region), tensor, row[None], line.neurons, end.proof, fault)
        elif not forms().proves(tensor, row, end.proof):
            raise Rejected(task.node, fault)
    if line.ends:
        region = region.with_ends([(end.neuron, end.sign, end.least) for end in line.ends])
    task = task._replace(region=region, conditions=dict(task.conditions))
    for number, proof in line.conditions.items():
        if (rows := task.conditions.pop(number, None)) is not None:
            fault = f"condition {number} is not proved"
            claims.add(task, region.network.output, rows, line.neurons, proof, fault)
    return task


def goal_of(network: Network, end: End) -> tuple[int, Ball]:
    """The tensor that holds the end's neuron, and the row for which it claims that row·(tensor, 1) ≥ 0."""
    for step in (network.steps[k] for k in network.layers):
        if step.neurons and end.neuron < step.neurons.stop:
            row = np.zeros(step.size + 1)
            row[end.neuron - step.neurons.start], row[-1] = end.sign, -end.least
            return step.terms[0].source, Ball.exact(row)
    raise IndexError(f"there is no neuron {end.neuron}")


class _Claims:
    """Linear bounds that must be positive. Those of one region and tensor are worked out together."""

    def __init__(self, progress: Callable[[], None]) -> None:
        self._progress, self._waiting = progress, list[tuple[Region, int, Claim, int, str]]()

    def add(
        self,
        task: Task,
        tensor: int,
        rows: Ball,
        neurons: list[int],
        proof: Sequence[int | Linear],
        fault: str,
    ) -> None:
        paths = [task.path]
        for item in proof:
            path = paths.pop()
            if isinstance(item, int):
                paths += [(*path, (item, 1)), (*path, (item, -1))]
                continue
            full = len(self._waiting) * task.region.network.neurons > 4 * NUMBERS_AT_ONCE
            if self._waiting and (full or self._waiting[0][:2] != (task.region, tensor)):
                self.settle()
            self._waiting.append((task.region, tensor, Claim(rows, path, neurons, item), task.node, fault))
        if paths:
            raise Rejected(task.node, f"{fault}: a branch of its proof is missing")

    def settle(self) -> None:
        self._progress()
        if self._waiting:
            region, tensor, *_ = self._waiting[0]
            bounds = region.bounds(tensor, [claim for _, _, claim, _, _ in self._waiting])
            for bound, (*_, node, fault) in zip(bounds, self._waiting, strict=True):
                if not bound > 0:
                    raise Rejected(node, f"{fault}: a bound that must be positive is {bound:.6g}")
            self._waiting.clear()
