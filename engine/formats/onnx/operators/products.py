"""Products of a tensor with constant matrices."""

from math import prod

import numpy as np

from ....errors import InputError
from ....ops import Convolution, Dense
from ..builder import Builder, Value, Variable, weights
from ..call import Call, Operator
from ..parsing import Array


def multiply(builder: Builder, x: Variable, matrix: Array) -> Variable:
    """x [..., m, k] times matrix [..., k, n], broadcast as in numpy.

    One row makes a dense layer. More rows share their weights, so they make a 1 × 1 convolution in which
    each row is a pixel and each matrix a group.
    """
    (rows, inner), columns = x.shape[-2:], matrix.shape[-1]
    if matrix.shape[-2] != inner or not matrix.size:
        raise InputError(f"the shapes {list(x.shape)} and {list(matrix.shape)} cannot be multiplied")
    batch = np.broadcast_shapes(x.shape[:-2], matrix.shape[:-2]) if matrix.ndim > 2 else x.shape[:-2]
    x = builder.broadcast(x, (*batch, rows, inner))
    groups = 1
    if matrix.size != inner * columns:
        groups = prod(batch)
        builder.spend(groups * inner * columns)
        matrix = np.broadcast_to(matrix, (*batch, inner, columns))
    weight = weights(_swap(matrix).reshape(groups * columns, inner))
    if x.size == inner:
        return builder.emit(Dense(weight), [x], (*batch, rows, columns))
    pixels = x.size // (groups * inner)
    image = builder.move(x.reshape((groups, pixels, inner)), _swap)
    convolution = Convolution(weight[:, :, None, None], (groups * inner, 1, pixels), groups=groups)
    product = builder.emit(convolution, [image], (groups, columns, pixels))
    return builder.move(product, lambda array: _swap(array).reshape(*batch, rows, columns))


def _swap(array: Array) -> Array:
    return array.swapaxes(-1, -2)


def _product(builder: Builder, left: Value, right: Value, factor: float = 1.0) -> Variable:
    """factor · left · right, for operands with two axes or more."""
    if not isinstance(right, Variable):
        matrix = right if factor == 1 else factor * right.astype(np.float64)
        return multiply(builder, builder.variable(left), matrix)
    if isinstance(left, Variable):
        raise InputError("a product of two computed tensors is not supported: one factor must be constant")
    return builder.move(_product(builder, builder.move(right, _swap), _swap(left), factor), _swap)


def _matmul(call: Call) -> Value:
    left, right = call.value(0), call.value(1)
    if not left.ndim or not right.ndim:
        raise InputError("a scalar cannot be multiplied as a matrix")
    product = _product(
        call.builder,
        left.reshape((1, -1)) if left.ndim == 1 else left,
        right.reshape((-1, 1)) if right.ndim == 1 else right,
    )
    *batch, rows, columns = product.shape
    return product.reshape(batch + [rows] * (left.ndim > 1) + [columns] * (right.ndim > 1))


def _gemm(call: Call) -> Value:
    """alpha · A · B + beta · C."""
    builder, left, right = call.builder, call.value(0), call.value(1)
    if left.ndim != 2 or right.ndim != 2:
        raise InputError(
            f"expected two matrices, but the shapes are {list(left.shape)} and {list(right.shape)}"
        )
    left = builder.rearrange([left], _swap) if call.flag("transA") else left
    right = builder.rearrange([right], _swap) if call.flag("transB") else right
    product, beta = _product(builder, left, right, call.real("alpha", 1.0)), np.array(call.real("beta", 1.0))
    if not call.given(2):
        return product
    addend = call.value(2)
    if isinstance(addend, Variable):
        return builder.add(product, builder.scale(addend, beta))
    return builder.shift(product, beta * addend.astype(np.float64))


OPERATORS: dict[str, Operator] = {"Gemm": _gemm, "MatMul": _matmul}
