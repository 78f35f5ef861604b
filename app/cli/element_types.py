"""Verdicts as VNN-LIB 2.0 means them: about real arithmetic for the type `real`, or else the file's."""

import numpy as np
import torch
from onnx import ModelProto

from ...engine.errors import InputError
from ...engine.formats.onnx.graph import OnnxNetwork
from ...engine.formats.onnx.parsing import NUMBER_TYPES
from ...engine.search.verify import Result
from ...engine.specs.problem import Problem

_ROUNDINGS = 64
"""A violation in real arithmetic must pass so many float64 roundings of the largest value of any tensor."""


def _types(problem: Problem) -> set[str]:
    statement = problem.property.statement
    return {tensor.type.lower() for tensor in statement.tensors} if statement else set()


def check_types(problem: Problem) -> None:
    """Raise InputError unless every variable is `real`, or has its model's type of float."""
    if (types := _types(problem)) <= {"real"}:
        return
    if others := types - {"float16", "float32", "float64"}:
        raise InputError(f"the query has the type {min(others)}: expected only real, or only types of float")
    statement, files = (
        problem.property.statement,
        dict(zip(problem.property.networks, problem.networks, strict=True)),
    )
    for declared in statement.networks if statement else ():
        if not isinstance(network := files[declared.equal_to or declared.name], OnnxNetwork):
            continue
        file = network.graph.original
        codes = [each.type.tensor_type.elem_type for each in ModelProto.FromString(file.onnx).graph.output]
        models = (
            [port.dtype.name for port in file.ports],
            [getattr(NUMBER_TYPES.get(k), "name", "") for k in codes],
        )
        for tensors, own in zip((declared.having("input"), declared.having("output")), models, strict=True):
            for tensor, dtype in zip(tensors, own, strict=False):
                if dtype and tensor.type.lower() != dtype:
                    raise InputError(f"{tensor.name} is declared {tensor.type}, but the model has {dtype}")


def doubt(result: Result) -> str | None:
    """Why the verdict is not known to hold in the query's own arithmetic, if it is not."""
    problem, found = result.trace.problem, result.counterexample
    if not (types := _types(problem)):
        return None
    if types == {"real"}:
        if found is None:
            return None
        values = problem.network.run([torch.from_numpy(found.inputs)[None]])
        conditions = problem.property.regions[found.region].conditions
        room = _ROUNDINGS * np.finfo(np.float64).eps * max(float(each.abs().max()) for each in values)
        breaks = any(each.margin(values[-1]) <= room for each in conditions)
        return None if breaks else "the model's own rounding violates the query, but real arithmetic may not"
    if cover := result.rounding:
        if cover.before_activation:
            return "it is proved for the type real, but the rounding of the final activation is not bounded"
        return (
            None if cover.covered else f"it is proved for the type real, but not for {cover.type}'s rounding"
        )
    statement, dtype = problem.property.statement, np.dtype(min(types))
    if (
        found
        and statement
        and not statement.violated_in(dtype, *problem.property.declared(found.inputs, found.outputs))
    ):
        return f"an input violates the query in exact arithmetic, but not with its asserts in {dtype.name}"
    return None
