"""The innermost loop of `sparse.propagate`, in vector instructions.

It adds up a few short rows of weights. Left to itself the compiler would store and load the sum again for
each row, and test for overlapping arrays first, which costs more than the arithmetic. Here the sum stays in
registers. LLVM turns the vectors into whatever the processor has.
"""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

__all__ = ["add_rows_1", "add_rows_4", "add_rows_16"]


def _adder(lanes: int) -> Callable[..., None]:
    """For compiled code only: `add(sums, at, keep, weights, base, places, values, start, stop)`, which is

        sums[at : at + lanes] = (sums[at : at + lanes] if keep else 0) + sum(
            values[k] * weights[base + places[k] : base + places[k] + lanes] for k in range(start, stop)
        )

    Arrays are contiguous, `places` and all indices are uint64, and nothing is checked.
    """
    vector = ir.VectorType(ir.DoubleType(), lanes)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        sums, at, keep, weights, base, places, values, start, stop = (
            context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
            for kind, value in zip(signature.args, arguments, strict=True)
        )

        def lanes_at(array: Any, index: Any) -> Any:
            return builder.bitcast(builder.gep(array, [index]), vector.as_pointer())

        target, zero = lanes_at(sums, at), ir.Constant(vector, None)
        total = cgutils.alloca_once_value(builder, zero)  # type: ignore[no-untyped-call]
        first_lane = ir.Constant(ir.VectorType(ir.IntType(32), lanes), None)
        with cgutils.for_range(builder, stop, start=start) as loop:
            place, value = (builder.load(builder.gep(array, [loop.index])) for array in (places, values))
            spread = builder.shuffle_vector(
                builder.insert_element(zero, value, start.type(0)), zero, first_lane
            )
            row = builder.load(lanes_at(weights, builder.add(base, place)), align=8)
            product = builder.fmul(spread, row, flags=["contract"])
            builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
        before = builder.select(keep, builder.load(target, align=8), zero)
        builder.store(builder.fadd(before, builder.load(total)), target, align=8)

    def add(
        _: Any,
        sums: Any,
        at: Any,
        keep: Any,
        weights: Any,
        base: Any,
        places: Any,
        values: Any,
        start: Any,
        stop: Any,
    ) -> Any:
        index = types.uint64
        return types.void(sums, index, types.boolean, weights, index, places, values, index, index), generate

    return cast("Callable[..., None]", intrinsic(add))


add_rows_1, add_rows_4, add_rows_16 = map(_adder, (1, 4, 16))
