"""Making a challenge of a problem, as one file that is as readable as the problem allows."""

import base64
import json
from collections.abc import Iterable
from contextlib import suppress
from itertools import pairwise

import numpy as np

from ..cancellation import CancelCheck, never_cancel
from ..errors import InputError
from ..formats.onnx.writer import Affine
from ..formats.vnnlib import write_vnnlib
from ..forms.ranges import ranges_problem, write_conditions
from ..graph.network import Network
from ..ops import Dense
from ..specs.problem import Problem
from .moves import USUAL_MOVES, Move, Moves
from .par import Solution, solve
from .reading import FORMAT, LONGEST_TEXT, LONGEST_TITLE, MAX_CHALLENGE_BYTES, layered_network
from .sameness import difference, same_network

_MOST_WEIGHTS_LISTED, _MOST_RANGES_LISTED = 4096, 64


def challenge_bytes(
    problem: Problem,
    title: str,
    summary: str,
    check_cancelled: CancelCheck = never_cancel,
    *,
    moves: Moves = USUAL_MOVES,
    moral: str = "",
) -> bytes:
    """A self-contained .toml file, with the goal and par that a search finds.

    Raises:
        InputError: saying why the problem makes no challenge.
        Interrupted: if `check_cancelled` does.
    """
    title = " ".join(title.split())
    if not title:
        raise InputError("the challenge has no title")
    texts = {"title": title, "summary": summary, "moral": moral}
    for name, text in texts.items():
        if len(text) > (most := LONGEST_TITLE if name == "title" else LONGEST_TEXT):
            raise InputError(f"the {name} has {len(text):,} characters, and the limit is {most}")
    if len(problem.networks) > 1:
        raise InputError(f"a challenge has one network, but the problem has {len(problem.networks)}")
    body = ["", "[property]", *_property(problem), "", *_network(problem)]
    if sum(map(len, body)) > 0.99 * MAX_CHALLENGE_BYTES:
        raise InputError(f"the problem is too large for one file of {MAX_CHALLENGE_BYTES >> 20} MB")
    lines = [
        f"format = {FORMAT}",
        *(f"{name} = {_string(text)}" for name, text in texts.items() if text),
        f"moves = [{', '.join(_string(move) for move in Move if move in moves)}]",
        *par_lines(solve(problem, moves, check_cancelled)),
        *body,
    ]
    return "\n".join(lines).encode("utf-8") + b"\n"


def par_lines(solution: Solution) -> list[str]:
    return [
        f"goal = {_string(solution.goal)}",
        f"par = {solution.trace.fixes}",
        f"least = {json.dumps(solution.least)}",
    ]


def _string(text: str) -> str:
    """JSON's escapes are TOML's too."""
    plain = "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text)
    quoted = json.dumps(plain, ensure_ascii=False)
    if "\n" not in plain:
        return quoted
    lines = (json.dumps(line, ensure_ascii=False)[1:-1] for line in plain.split("\n"))
    return '"""\n' + "\n".join(lines) + '"""'


def _list(values: Iterable[object]) -> str:
    return f"[{', '.join(str(value).removesuffix('.0') if value else '0' for value in values)}]"


def _property(problem: Problem) -> list[str]:
    region, statement = problem.property.stated.regions[0], problem.property.statement
    box = list(zip(region.lower.tolist(), region.upper.tolist(), strict=True))
    with suppress(InputError):
        must = write_conditions(region.conditions)
        listed = problem.property.composition is None and len(box) <= _MOST_RANGES_LISTED
        if listed and not difference(problem, ranges_problem(problem.network, box, must, "")):
            return [
                f"box = [{', '.join(map(_list, box))}]",
                f"must = [{', '.join(map(_string, must.splitlines()))}]",
            ]
    return [f"vnnlib = {_string(statement.text if statement else write_vnnlib(problem.property))}"]


def _network(problem: Problem) -> list[str]:
    (network,) = problem.networks
    if problem.property.restates is None and (layers := _layers(network)):
        return [line for layer in layers for line in _layer(layer)][:-1]
    if network.original is None:
        raise InputError("the challenge cannot be saved: its network was not read from a file or a module")
    text = base64.b64encode(network.original.onnx).decode("ascii")
    return ["[network]", 'onnx = """', *(text[k : k + 100] for k in range(0, len(text), 100)), '"""']


def _layers(network: Network) -> list[Affine]:
    """Its dense layers, if they are small and give back the very same network."""
    dense = [node.operation for node in network.nodes if isinstance(node.operation, Dense)]
    if not 0 < sum(each.weight.numel() for each in dense) <= _MOST_WEIGHTS_LISTED:
        return []
    sizes = [each.weight.shape for each in dense]
    if any(before[0] != after[1] for before, after in pairwise(sizes)):
        return []
    layers = [
        Affine(each.weight.numpy(), np.zeros(len(each.weight)) if each.bias is None else each.bias.numpy())
        for each in dense
    ]
    with suppress(InputError):
        if same_network(network, layered_network(layers)):
            return layers
    return []


def _layer(layer: Affine) -> list[str]:
    """A float32 prints as the shortest decimal that reads back to it."""
    rows = (f"    {_list(row)}," for row in np.asarray(layer.weight, np.float32))
    bias = _list(np.asarray(layer.bias, np.float32))
    return ["[[network.layers]]", "weights = [", *rows, "]", f"bias = {bias}", ""]
