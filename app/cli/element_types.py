"""Verdicts as VNN-LIB 2.0 means them: about real arithmetic for the type `real`, or else the file's."""

import numpy as np
import torch
from onnx import ModelProto
from torch import Tensor

from ...engine.domains.forms import Array
from ...engine.errors import InputError
from ...engine.formats.onnx.graph import OnnxNetwork
from ...engine.formats.onnx.parsing import NUMBER_TYPES
from ...engine.formats.posing import Posing
from ...engine.ops import Rounding
from ...engine.proofs.counterexample import Counterexample
from ...engine.search.verify import Result
from ...engine.specs.declarations import DeclaredNetwork
from ...engine.specs.problem import Problem


def check_types(problem: Problem) -> None:
    """Raise InputError unless every variable is `real`, or has its model's type of float."""
    statement, types = problem.property.statement, _types(problem)
    if statement is None or types <= {"real"}:
        return
    if others := types - {"float16", "float32", "float64"}:
        raise InputError(f"the query has the type {min(others)}: expected only real, or only types of float")
    files = dict(zip(problem.property.networks, problem.networks, strict=True))
    for declared in statement.networks:
        if isinstance(network := files[declared.equal_to or declared.name], OnnxNetwork):
            _check_network(declared, network)


def doubt(result: Result) -> str | None:
    """Why the verdict is not known to hold in the query's own arithmetic, if it is not."""
    problem, found = result.trace.problem, result.counterexample
    statement, types = problem.property.statement, _types(problem)
    if statement is None or not types:
        return None
    if types == {"real"}:
        if found and not statement.violated_by(*assignment(problem, found)):
            return "the model's own rounding violates the query, but real arithmetic may not"
    elif cover := result.rounding:
        if cover.before_activation or not cover.covered:
            return f"it is proved for the type real, but not for the rounding of {cover.type}"
    elif found and not statement.violated_in(np.dtype(min(types)), *assignment(problem, found)):
        return f"an input violates the query in exact arithmetic, but not with its asserts in {min(types)}"
    return None


def assignment(problem: Problem, found: Counterexample) -> tuple[Array, Array]:
    """The declared inputs and outputs of a counterexample. For `real`, float64 gives the outputs."""
    if _types(problem) != {"real"}:
        return problem.property.declared(found.inputs, found.outputs)
    whole = Posing(problem.networks, problem.property, problem.name).whole.network

    def unrounded(layer: int, x: Tensor) -> Tensor:
        return x if type(whole.activations[layer]) is Rounding else whole.activations[layer](x)

    outputs = whole.run([torch.from_numpy(found.inputs)[None]], unrounded)[-1]
    return problem.property.declared(found.inputs, outputs[0].numpy())


def _types(problem: Problem) -> set[str]:
    statement = problem.property.statement
    return {tensor.type.lower() for tensor in statement.tensors} if statement else set()


def _check_network(declared: DeclaredNetwork, network: OnnxNetwork) -> None:
    file = network.graph.original
    codes = [each.type.tensor_type.elem_type for each in ModelProto.FromString(file.onnx).graph.output]
    inputs = zip(declared.having("input"), (port.dtype for port in file.ports), strict=False)
    outputs = zip(declared.having("output"), map(NUMBER_TYPES.get, codes), strict=False)
    for tensor, dtype in (*inputs, *outputs):
        if dtype is not None and tensor.type.lower() != dtype.name:
            raise InputError(f"{tensor.name} is declared {tensor.type}, but the model has {dtype.name}")
