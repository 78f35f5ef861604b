"""The kernels' innermost loops, as numba intrinsics: small matrix products that stay in vector registers.

Left to itself the compiler would store and load a sum again for each term, and test for overlapping arrays
first, which costs more than the arithmetic. LLVM turns the vectors into whatever the processor has. Each lane
is summed in the same order, so a lane's result never depends on its neighbours.

They can be called from compiled code only. Arrays must be contiguous, and nothing is checked.
"""

from collections.abc import Callable
from functools import partial
from math import gcd
from typing import Any, cast

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

ROWS = 6
"""The vectors of sums in a panel. With their operands they fill the sixteen registers of AVX2."""
VECTOR_BYTES = 64
"""A panel's vector: 16 numbers of float32, or 8 of float64."""


class _Vectors:
    """Emits LLVM instructions on vectors of `lanes` numbers."""

    def __init__(self, builder: Any, number: Any, lanes: int, alignment: int) -> None:
        self.builder, self._alignment = builder, alignment
        self.zero = ir.Constant(ir.VectorType(number, lanes), None)
        self._first_lane = ir.Constant(ir.VectorType(ir.IntType(32), lanes), None)

    def element(self, array: Any, index: Any) -> Any:
        return self.builder.load(self.builder.gep(array, [index]))

    def load(self, array: Any, index: Any) -> Any:
        return self.builder.load(self._pointer(array, index), align=self._alignment)

    def store(self, vector: Any, array: Any, index: Any) -> None:
        self.builder.store(vector, self._pointer(array, index), align=self._alignment)

    def accumulator(self, start: Any) -> Any:
        return cgutils.alloca_once_value(self.builder, start)  # type: ignore[no-untyped-call]

    def add_product(self, total: Any, factor: Any, vector: Any) -> None:
        """total += factor * vector, for an accumulator, a number and a vector."""
        first = self.builder.insert_element(self.zero, factor, ir.IntType(64)(0))
        spread = self.builder.shuffle_vector(first, self.zero, self._first_lane)
        product = self.builder.fmul(spread, vector, flags=["contract"])
        self.builder.store(self.builder.fadd(self.builder.load(total), product, flags=["contract"]), total)

    def add_to(self, vector: Any, array: Any, index: Any) -> None:
        self.store(self.builder.fadd(self.load(array, index), vector, flags=["contract"]), array, index)

    def _pointer(self, array: Any, index: Any) -> Any:
        return self.builder.bitcast(self.builder.gep(array, [index]), self.zero.type.as_pointer())


def _intrinsic(emit: Callable[..., None], index: Any, lanes: int | None = None) -> Callable[..., None]:
    """The intrinsic whose code `emit(vectors, *arguments)` writes, given its integers as the type `index`.

    Vectors have the element type of the first argument, and by default `VECTOR_BYTES`.
    """

    def generate(context: Any, builder: Any, signature: Any, packed: Any) -> None:
        (kinds,), values = signature.args, cgutils.unpack_tuple(builder, packed[0])  # type: ignore[no-untyped-call]
        arguments = (
            context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
            for kind, value in zip(kinds, values, strict=True)
        )
        number, size = context.get_value_type(kinds[0].dtype), kinds[0].dtype.bitwidth // 8
        emit(_Vectors(builder, number, lanes or VECTOR_BYTES // size, size), *arguments)

    def typed(_: Any, *given: Any) -> Any:
        kinds = [index if isinstance(kind, types.Integer) else kind for kind in given]
        return types.void(types.StarArgTuple(kinds)), generate  # type: ignore[no-untyped-call]

    return cast("Callable[..., None]", intrinsic(typed))


def _emit_panel(vectors: _Vectors, *arguments: Any) -> None:
    sums, at, sums_stride, factors, base, stride, operand, offset, places, start, stop = arguments
    builder = vectors.builder
    targets = [builder.add(at, builder.mul(sums_stride, at.type(row))) for row in range(ROWS)]
    totals = [vectors.accumulator(vectors.load(sums, target)) for target in targets]
    with cgutils.for_range(builder, stop, start=start) as loop:
        place = builder.zext(vectors.element(places, loop.index), at.type)
        values = vectors.load(operand, builder.add(offset, place))
        own = builder.gep(factors, [builder.add(base, builder.mul(loop.index, stride))])
        for row, total in enumerate(totals):
            vectors.add_product(total, vectors.element(own, at.type(row)), values)
    for target, total in zip(targets, totals, strict=True):
        vectors.store(builder.load(total), sums, target)


def _emit_rows(lanes: int, vectors: _Vectors, *arguments: Any) -> None:
    sums, at, weights, base, places, values, count = arguments
    builder, steps = vectors.builder, range(0, lanes, vectors.zero.type.count)
    totals = {step: vectors.accumulator(vectors.zero) for step in steps}
    with cgutils.for_range(builder, count) as loop:
        place, value = (
            builder.add(base, vectors.element(places, loop.index)),
            vectors.element(values, loop.index),
        )
        for step, total in totals.items():
            vectors.add_product(total, value, vectors.load(weights, builder.add(place, at.type(step))))
    for step, total in totals.items():
        vectors.add_to(builder.load(total), sums, builder.add(at, at.type(step)))


def _emit_products(vectors: _Vectors, sums: Any, at: Any, *factors: Any) -> None:
    first, second, third = (vectors.load(*factors[k : k + 2]) for k in (0, 2, 4))
    vectors.add_to(vectors.builder.fmul(vectors.builder.fmul(first, second), third), sums, at)


def _emit_move(vectors: _Vectors, target: Any, at: Any, sums: Any, radii: Any, start: Any) -> None:
    builder, vector = vectors.builder, vectors.load(sums, start)
    negative = builder.fcmp_ordered("<", vector, vectors.zero)
    vectors.add_to(builder.select(negative, builder.fneg(vector), vector), radii, start)
    vectors.store(vector, target, at)
    vectors.store(vectors.zero, sums, start)


add_panel = _intrinsic(_emit_panel, types.int64)
"""`add_panel(sums, at, sums_stride, factors, base, stride, operand, offset, places, start, stop)`, for uint32
`places`. With a[i:] standing for the one vector that starts at a[i], it is

    for row in range(ROWS):
        for k in range(start, stop):
            sums[at + row * sums_stride :] += factors[base + k * stride + row] * operand[offset + places[k] :]
"""

add_rows_1, add_rows_4, add_rows_8, add_rows_16, add_rows_32, add_rows_48 = (
    _intrinsic(partial(_emit_rows, lanes), types.uint64, gcd(lanes, 16)) for lanes in (1, 4, 8, 16, 32, 48)
)
"""`add_rows_n(sums, at, weights, base, places, values, count)`, for uint64 `places` and vectors of n, is

    sums[at:] += sum(values[k] * weights[base + places[k] :] for k in range(count))
"""

add_products_1, add_products_4, add_products_16 = (
    _intrinsic(_emit_products, types.uint64, lanes) for lanes in (1, 4, 16)
)
"""`add_products_n(sums, at, a, i, b, j, c, k)` is `sums[at:] += a[i:] * b[j:] * c[k:]`."""

move_1, move_4, move_16 = (_intrinsic(_emit_move, types.uint64, lanes) for lanes in (1, 4, 16))
"""`move_n(target, at, sums, radii, i)` is

    target[at:] = sums[i:]; radii[i:] += abs(sums[i:]); sums[i:] = 0
"""
