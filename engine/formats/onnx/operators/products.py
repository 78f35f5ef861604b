"""Products: of a tensor with constant matrices, and of two computed tensors."""

from math import prod

import numpy as np
import torch

from ....errors import InputError
from ....ops import Convolution, Dense, Product, Sparse
from ..builder import Builder, Value, Variable, common_shape, weights
from ..call import Call, Operator
from ..parsing import Array
from ..patterns import fused_product

_LARGE, _SPARSE = 2**14, 50
"""A matrix of so many entries is kept sparse if less than one in so many is not 0."""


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
    if x.size == inner and _LARGE <= matrix.size > _SPARSE * np.count_nonzero(matrix):
        read, written = np.divmod(np.flatnonzero(matrix), columns)
        places, entries = (
            torch.from_numpy(np.stack([written, read])),
            matrix.reshape(inner, -1)[read, written],
        )
        return builder.emit(Sparse(weights(entries), places, (columns, inner)), [x], (*batch, rows, columns))
    weight = weights(_swap(matrix).reshape(groups * columns, inner))
    if x.size == inner:
        return builder.emit(Dense(weight), [x], (*batch, rows, columns))
    pixels = x.size // (groups * inner)
    image = builder.move(x.reshape((groups, pixels, inner)), _swap)
    convolution = Convolution(weight[:, :, None, None], (groups * inner, 1, pixels), groups=groups)
    product = builder.emit(convolution, [image], (groups, columns, pixels))
    return builder.move(product, lambda array: _swap(array).reshape(*batch, rows, columns))


def times(builder: Builder, a: Value, b: Value) -> Value:
    """a·b, element by element. A factor that is broadcast is not repeated, so its range is found once."""
    shape = common_shape(a, b)
    if not isinstance(b, Variable):
        return builder.scale(a, b) if isinstance(a, Variable) else np.asarray(a * b)
    if not isinstance(a, Variable):
        return builder.scale(b, a)
    a, b = (x.reshape((1,) * (len(shape) - x.ndim) + x.shape) for x in (a, b))
    if fused := fused_product(builder, a, b):
        return fused
    # The axes that both have are the batch, those of a alone the rows, and those of b alone the columns.
    kinds = [(m > n) + 2 * (m < n) for m, n in zip(a.shape, b.shape, strict=True)]
    order = np.argsort(kinds, kind="stable")
    batch, rows, columns = (
        prod(n for n, own in zip(shape, kinds, strict=True) if own == k) for k in range(3)
    )
    a, b = (builder.move(x, lambda array: array.transpose(order)) for x in (a, b))
    product = builder.product(Product(batch, rows, 1, columns), a, b, tuple(shape[k] for k in order))
    return builder.move(product, lambda array: array.transpose(np.argsort(order)))


def _swap(array: Array) -> Array:
    return array.swapaxes(-1, -2)


def matrix_product(builder: Builder, left: Value, right: Value, factor: float = 1.0) -> Variable:
    """factor · left · right, for operands with two axes or more."""
    if not isinstance(right, Variable):
        matrix = right if factor == 1 else factor * right.astype(np.float64)
        return multiply(builder, builder.variable(left), matrix)
    if isinstance(left, Variable):
        return builder.scale(_of_two_tensors(builder, left, right), np.array(factor))
    return builder.move(matrix_product(builder, builder.move(right, _swap), _swap(left), factor), _swap)


def _of_two_tensors(builder: Builder, left: Variable, right: Variable) -> Variable:
    (rows, inner), columns = left.shape[-2:], right.shape[-1]
    if right.shape[-2] != inner:
        raise InputError(f"the shapes {list(left.shape)} and {list(right.shape)} cannot be multiplied")
    batch = np.broadcast_shapes(left.shape[:-2], right.shape[:-2])
    left, right = (builder.broadcast(x, (*batch, *x.shape[-2:])) for x in (left, right))
    return builder.product(Product(prod(batch), rows, inner, columns), left, right, (*batch, rows, columns))


def _matmul(call: Call) -> Value:
    left, right = call.value(0), call.value(1)
    if not left.ndim or not right.ndim:
        raise InputError("a scalar cannot be multiplied as a matrix")
    product = matrix_product(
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
    product = matrix_product(builder, left, right, call.real("alpha", 1.0))
    beta = np.array(call.real("beta", 1.0))
    if not call.given(2):
        return product
    addend = call.value(2)
    if isinstance(addend, Variable):
        return builder.add(product, builder.scale(addend, beta))
    return builder.shift(product, beta * addend.astype(np.float64))


def _einsum(call: Call) -> Value:
    """Of two operands, as a matrix product with its axes moved."""
    builder, equation, values = call.builder, call.text("equation").replace(" ", ""), call.values()
    given, arrow, result = equation.partition("->")
    dots = "".join(map(str, range(max(values[0].ndim - len(given.partition(",")[0]) + 3, 0))))
    names, result = given.replace("...", dots).split(","), result.replace("...", dots)
    fits = [len(each) for each in names] == [len(set(each)) for each in names] == [x.ndim for x in values]
    if not (arrow and fits and len(names) == 2 and set(names[0]) ^ set(names[1]) <= set(result)):
        raise InputError(f"the equation {equation!r} is not supported: expected a product of two tensors")
    left, right = names
    sizes = dict(zip(left + right, values[0].shape + values[1].shape, strict=True))
    batch, inner = ([k for k in left if k in right and (k in result) == kept] for kept in (True, False))
    rows, columns = [k for k in left if k not in right], [k for k in right if k not in left]

    def matrices(x: Value, own: str, *groups: list[str]) -> Value:
        order = [own.index(k) for group in groups for k in group]
        moved = builder.rearrange([x], lambda array: array.transpose(order))
        return moved.reshape([prod(sizes[k] for k in group) for group in groups])

    factors = matrices(values[0], left, batch, rows, inner), matrices(values[1], right, batch, inner, columns)
    axes = batch + rows + columns
    product = matrix_product(builder, *factors).reshape([sizes[k] for k in axes])
    return builder.move(product, lambda array: array.transpose([axes.index(k) for k in result]))


OPERATORS: dict[str, Operator] = {"Einsum": _einsum, "Gemm": _gemm, "MatMul": _matmul}
