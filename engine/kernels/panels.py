"""The innermost loop of the compiled searches: a small matrix product that stays in vector registers.

One vector is 64 bytes, which is 16 numbers of float32 or 8 of float64. LLVM turns it into whatever the
processor has. Each lane is summed in the same order, so a lane's result never depends on its neighbours.
"""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

ROWS = 6
"""Vectors of sums. With their operands they fill the sixteen registers of AVX2."""
VECTOR_BYTES = 64


def _generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    sums, at, sums_stride, factors, base, stride, operand, offset, places, start, stop = (
        context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
        for kind, value in zip(signature.args, arguments, strict=True)
    )
    number = signature.args[0].dtype
    lanes = 8 * VECTOR_BYTES // number.bitwidth
    vector, alignment = ir.VectorType(context.get_value_type(number), lanes), number.bitwidth // 8
    zero, first_lane = ir.Constant(vector, None), ir.Constant(ir.VectorType(ir.IntType(32), lanes), None)

    def vector_at(array: Any, index: Any) -> Any:
        return builder.bitcast(builder.gep(array, [index]), vector.as_pointer())

    targets = [
        vector_at(sums, builder.add(at, builder.mul(sums_stride, at.type(row)))) for row in range(ROWS)
    ]
    totals = [
        cgutils.alloca_once_value(builder, builder.load(target, align=alignment))  # type: ignore[no-untyped-call]
        for target in targets
    ]
    with cgutils.for_range(builder, stop, start=start) as loop:
        place = builder.zext(builder.load(builder.gep(places, [loop.index])), at.type)
        values = builder.load(vector_at(operand, builder.add(offset, place)), align=alignment)
        own = builder.gep(factors, [builder.add(base, builder.mul(loop.index, stride))])
        for row, total in enumerate(totals):
            factor = builder.insert_element(zero, builder.load(builder.gep(own, [at.type(row)])), at.type(0))
            product = builder.fmul(
                builder.shuffle_vector(factor, zero, first_lane), values, flags=["contract"]
            )
            builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
    for target, total in zip(targets, totals, strict=True):
        builder.store(builder.load(total), target, align=alignment)


def _typed(
    _: Any,
    sums: Any,
    at: Any,
    sums_stride: Any,
    factors: Any,
    base: Any,
    stride: Any,
    operand: Any,
    offset: Any,
    places: Any,
    start: Any,
    stop: Any,
) -> Any:
    index = types.int64
    kinds = sums, index, index, factors, index, index, operand, index, places, index, index
    return types.void(*kinds), _generate


add_panel = cast("Callable[..., None]", intrinsic(_typed))
"""For compiled code only: `add_panel(sums, at, sums_stride, factors, base, stride, operand, offset, places,
start, stop)`. With a[i:] standing for the one vector that starts at a[i], it is

    for row in range(ROWS):
        for k in range(start, stop):
            sums[at + row * sums_stride :] += factors[base + k * stride + row] * operand[offset + places[k] :]

Arrays are contiguous, `places` is uint32, and nothing is checked.
"""
