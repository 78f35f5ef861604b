"""Reads a VNN-LIB property as input boxes, each with conjunctions of linear inequalities on the outputs."""

import re
from collections import defaultdict
from fractions import Fraction
from itertools import chain, islice, product
from math import prod
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from .balls import Array, Ball

_TOKEN = re.compile(r";[^\n]*|[()]|[^\s();\[]*\s*\[[^\]]*\]|[^\s();]+")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?")
_MOST_CASES, _MOST_VARIABLES = 100_000, 2**20

Form = dict[tuple[str, int], Fraction]
"""A linear form: the factor of each ("X", i) and ("Y", j), and of `ONE`."""
ONE = "", 0


class Box(NamedTuple):
    """No input between `lower` and `upper` may have rows·(outputs, 1) ≤ 0 in all the rows of a condition."""

    lower: Array
    upper: Array
    conditions: list[Ball]


def read_boxes(text: str, inputs: int, outputs: int) -> list[Box]:
    """The unsafe set, a little enlarged: ends are rounded outwards, and < is read as ≤."""
    try:
        commands, names = parse(text), dict[str, tuple[str, int]]()
        for command in commands:
            names |= _declared(command)
        if sorted(names.values()) != [
            *(("X", i) for i in range(inputs)),
            *(("Y", j) for j in range(outputs)),
        ]:
            raise ValueError(f"it does not declare the network's {inputs} inputs and {outputs} outputs")
        boxes: dict[bytes, Box] = {}
        for case in cases(["and", *(command[1] for command in commands if command[0] == "assert")], names):
            lower, upper, rows = _separate(case, inputs, outputs)
            boxes.setdefault(lower.tobytes() + upper.tobytes(), Box(lower, upper, [])).conditions.append(rows)
        return list(boxes.values())
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError) as error:
        raise InputError(f"certificates cannot take this property: {error}") from None


def parse(text: str) -> list[Any]:
    """Its commands, as nested lists of words."""
    stack: list[list[Any]] = [[]]
    for token in _TOKEN.findall(text):
        if token == "(":
            stack.append([])
        elif token == ")" and len(stack) > 1:
            stack[-2].append(stack.pop())
        elif not token.startswith(";"):
            stack[-1].append("".join(token.split()))
    if len(stack) > 1 or not all(isinstance(each, list) and each for each in stack[0]):
        raise ValueError("its brackets do not match")
    return stack[0]


def _declared(command: list[Any]) -> dict[str, tuple[str, int]]:
    match command:
        case ["declare-const", str(name), "Real"] if re.fullmatch(r"[XY]_\d+", name):
            return {name: (name[0], int(name[2:]))}
        case ["declare-network", _, ["declare-input", *first], ["declare-output", *second]]:
            names = {}
            for letter, (name, *kind) in zip("XY", (first, second), strict=True):
                shape = [int(size) for size in re.findall(r"\d+", "".join(kind).partition("[")[2])]
                for number, index in enumerate(islice(np.ndindex(*shape), _MOST_VARIABLES)):
                    names[f"{name}[{','.join(map(str, index))}]" if shape else name] = letter, number
            return names
        case ["assert", _] | ["vnnlib-version" | "set-logic" | "set-info" | "check-sat" | "get-model", *_]:
            return {}
    raise ValueError(f"it has a {command[0]} that is not of one network's inputs and outputs")


def cases(formula: Any, names: dict[str, tuple[str, int]]) -> list[list[Form]]:
    """The formula as an OR of ANDs of forms that are at most 0."""
    match formula:
        case ["or", *parts]:
            return [case for part in parts for case in cases(part, names)]
        case ["and", *parts]:
            choices = [cases(part, names) for part in parts]
            if prod(map(len, choices)) > _MOST_CASES:
                raise ValueError(f"it has over {_MOST_CASES:,} cases")
            return [list(chain(*chosen)) for chosen in product(*choices)]
        case ["<=" | "<", small, large] | [">=" | ">", large, small]:
            return [[_form(["-", small, large], names)]]
        case ["=" | "==", left, right]:
            return cases(["and", ["<=", left, right], [">=", left, right]], names)
    raise ValueError(f"it has the operator {formula[0]}")


def _form(term: Any, names: dict[str, tuple[str, int]]) -> Form:
    if isinstance(term, str):
        if term not in names and not _NUMBER.fullmatch(term):
            raise ValueError(f"{term} is neither a variable nor a number")
        return {names[term]: Fraction(1)} if term in names else {ONE: Fraction(term)}
    operator, forms, result = term[0], [_form(each, names) for each in term[1:]], defaultdict[Any, Any](int)
    constants = [each[ONE] for each in forms if set(each) == {ONE}]
    if operator == "*" and len(constants) >= len(forms) - 1:
        varying = next((each for each in forms if set(each) != {ONE}), {ONE: Fraction(1)})
        return {name: factor * prod(constants) for name, factor in varying.items()}
    if operator not in ("+", "-"):
        raise ValueError(f"it has the operator {operator} in a term that is not a plain sum")
    for place, form in enumerate(forms):
        for name, factor in form.items():
            result[name] += -factor if operator == "-" and (place or len(forms) == 1) else factor
    return result


def _separate(case: list[Form], inputs: int, outputs: int) -> tuple[Array, Array, Ball]:
    lower, upper, rows = np.full(inputs, -np.inf), np.full(inputs, np.inf), []
    for form in case:
        variables = [name for name, factor in form.items() if factor and name != ONE]
        if all(letter == "Y" for letter, _ in variables):
            rows.append([float(form.get(name, 0)) for name in (*(("Y", j) for j in range(outputs)), ONE)])
        elif len(variables) > 1:
            raise ValueError("it compares an input with another variable")
        else:
            (_, i), factor = variables[0], form[variables[0]]
            end, (ends, sign) = (
                -form.get(ONE, Fraction(0)) / factor,
                (upper, 1) if factor > 0 else (lower, -1),
            )
            outer = (
                float(end)
                if sign * (Fraction(float(end)) - end) >= 0
                else np.nextafter(float(end), sign * np.inf)
            )
            ends[i] = sign * min(sign * ends[i], sign * outer)
    if not (rows and np.isfinite([lower, upper]).all()):
        raise ValueError("a case leaves an input without bounds, or says nothing of the outputs")
    return lower, upper, Ball.around(np.array(rows))
