"""Arrays of intervals that go through numpy's functions, so that one formula gives both values and ranges.

>>> x = Interval([-1.0, 2.0], [3.0, 2.0])
>>> np.where(x > 0, x**2, -1) + 0.5
Interval([-0.5, 4.5], [9.5, 4.5])

A result is sound: it holds what the formula gives for any values within the intervals, in real arithmetic and
in float64, provided that no step gives NaN. Whatever has no rule is refused by name.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import ArrayLike

from ..errors import InputError
from .interval_rules import ARITHMETIC, LOGIC, Range, interpolated, selected, summed
from .scene import Array

_BITWISE = {
    np.bitwise_and: np.logical_and,
    np.bitwise_or: np.logical_or,
    np.bitwise_xor: np.logical_xor,
    np.invert: np.logical_not,
}
_ON_TRUTH_VALUES = {
    np.add: np.logical_or,
    np.maximum: np.logical_or,
    np.multiply: np.logical_and,
    np.minimum: np.logical_and,
    **_BITWISE,
}
"""What numpy does when every operand is boolean."""


def _refusing(operation: str, advice: str) -> Callable[..., NoReturn]:
    return lambda *_, **__: _refuse(operation, advice)


class Interval(NDArrayOperatorsMixin):
    """The intervals [lower, upper]. If `boolean`, they are the results of comparisons, within [0, 1]."""

    def __init__(self, lower: ArrayLike, upper: ArrayLike, boolean: bool = False) -> None:
        self.lower, self.upper = np.broadcast_arrays(*(np.asarray(end, np.float64) for end in (lower, upper)))
        self.boolean = boolean
        self._shared = False  # Whether numpy might share this array's memory with another.
        if not (self.lower <= self.upper).all():
            raise InputError("an interval has an end that is NaN, or a lower end above its upper end")

    @classmethod
    def of(cls, value: "Interval | ArrayLike") -> "Interval":
        """An `Interval` as it is, or an array as intervals of no width."""
        if isinstance(value, Interval):
            return value
        array = np.asarray(value)
        if array.dtype.kind not in "fiub":
            _refuse(f"a value of the type {array.dtype}")
        numbers = array.astype(np.float64)
        return cls(numbers, numbers, array.dtype.kind == "b")

    def __repr__(self) -> str:
        return f"Interval({self.lower.tolist()}, {self.upper.tolist()})"

    @property
    def shape(self) -> tuple[int, ...]:
        return self.lower.shape

    @property
    def ndim(self) -> int:
        return self.lower.ndim

    def __len__(self) -> int:
        return len(self.lower)

    def __getitem__(self, index: Any) -> "Interval":
        return _moved(lambda array: array[index], self)

    def reshape(self, *shape: Any) -> "Interval":
        return _moved(lambda array: array.reshape(*shape), self)

    def astype(self, dtype: Any) -> "Interval":
        if np.dtype(dtype) != np.float64:
            _refuse(f"astype({np.dtype(dtype)})", "Use np.floor to round down.")
        return Interval(self.lower, self.upper)

    def __getattr__(self, name: str) -> Any:
        if name in ("clip", "sum", "mean", "min", "max"):
            return partial(getattr(np, name), self)
        if not name.startswith("_") and hasattr(np.ndarray, name):
            _refuse(f"the array attribute {name}")
        raise AttributeError(name)

    __bool__ = _refusing(
        "if, and, or, not, or Python's min and max", "Use np.where, &, |, ~, np.minimum and np.maximum."
    )
    __float__ = _refusing("float(), or a function of the math module", "Use numpy's functions.")
    __index__ = _refusing("int(), or use as an index", "Use np.floor, np.where or np.interp.")
    __array__ = _refusing(
        "conversion to a plain array, as by np.array or indexing", "Use np.stack, np.where or np.interp."
    )
    __setitem__ = _refusing("assignment to elements", "Use np.where.")

    @np.errstate(all="ignore")
    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> "Interval":
        (target, *_), name = options.pop("out", [None]), f"np.{ufunc.__name__}"
        if method != "__call__" or options:
            _refuse(f"{name} with {', '.join(options)}" if method == "__call__" else f"{name}.{method}")
        operands = [Interval.of(value) for value in inputs]
        if all(operand.boolean for operand in operands) and ufunc not in LOGIC:
            if ufunc not in _ON_TRUTH_VALUES:
                _refuse(f"{name} of truth values", "Use astype(float) first.")
            ufunc = _ON_TRUTH_VALUES[ufunc]
        if ufunc not in ARITHMETIC and ufunc not in LOGIC:
            _refuse(name)
        if ufunc in ARITHMETIC:
            _require_double(name, inputs)
        ranges = {id(operand): operand.ends for operand in operands}  # So that x * x is seen to be a square.
        ends = (LOGIC.get(ufunc) or ARITHMETIC[ufunc])(*(ranges[id(operand)] for operand in operands))
        result = Interval(*ends, boolean=ufunc in LOGIC)
        if target is None:
            return result
        if not isinstance(target, Interval) or target._shared or target.shape != result.shape:
            _refuse(f"{name} in place on this array", "Write x = x + y for x += y.")
        target.lower, target.upper = result.lower, result.upper
        return target

    @np.errstate(all="ignore")
    def __array_function__(
        self,
        function: Callable[..., Any],
        types: object,
        arguments: Sequence[Any],
        options: Mapping[str, Any],
    ) -> "Interval":
        name = f"{function.__module__.replace('numpy', 'np')}.{function.__name__}"
        if function not in _FUNCTIONS:
            _refuse(name)
        try:
            return _FUNCTIONS[function](*arguments, **options)
        except TypeError:
            _refuse(f"{name} with these arguments")

    @property
    def ends(self) -> Range:
        return Range(self.lower, self.upper)


def _refuse(operation: str, advice: str = "") -> NoReturn:
    raise InputError(f"interval arithmetic has no rule for {operation}. {advice}".rstrip(" ."))


def _require_double(name: str, operands: Sequence[Any]) -> None:
    """Without a float64 operand, numpy would go on in a narrow type, which rounds or wraps differently."""
    if not any(isinstance(operand, Interval) and not operand.boolean for operand in operands):
        plain = (np.True_ if isinstance(x, Interval) else x for x in operands)
        kind = np.result_type(*(x if np.isscalar(x) else np.asarray(x) for x in plain))
        if kind.kind != "b" and kind.itemsize < 8:
            _refuse(f"{name} in the type {kind}", "Make the constants float64.")


def _moved(function: Callable[[Array], Array], x: Interval) -> Interval:
    """Apply to both ends a function that only moves, drops or repeats elements, or takes a min or max."""
    result = Interval(function(x.lower), function(x.upper), x.boolean)
    x._shared = result._shared = True
    return result


def _moving(function: Callable[..., Any]) -> Callable[..., Interval]:
    return lambda x, *rest, **options: _moved(lambda array: function(array, *rest, **options), x)


def _joining(function: Callable[..., Any]) -> Callable[..., Interval]:
    def rule(parts: Sequence[Any], axis: int = 0) -> Interval:
        _require_double(f"np.{function.__name__}", list(parts))
        intervals = [Interval.of(part) for part in parts]
        ends = (function(side, axis) for side in zip(*(x.ends for x in intervals), strict=True))
        return Interval(next(ends), next(ends), all(x.boolean for x in intervals))

    return rule


def _reducing(function: Callable[..., Any], rounds: bool) -> Callable[..., Interval]:
    def rule(x: Interval, axis: Any = None, *, keepdims: bool = False) -> Interval:
        reduced = partial(function, axis=axis, keepdims=keepdims)
        return Interval(*summed(reduced, x.ends)) if rounds else _moved(reduced, x)

    return rule


def _where(condition: Any, yes: Any, no: Any) -> Interval:
    _require_double("np.where", (yes, no))
    condition, yes, no = (Interval.of(value) for value in (condition, yes, no))
    return Interval(*selected(condition.ends, yes.ends, no.ends), boolean=yes.boolean and no.boolean)


def _clip(x: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Interval:
    for limit, function in ((a_min, np.maximum), (min, np.maximum), (a_max, np.minimum), (max, np.minimum)):
        x = x if limit is None else function(x, limit)
    return Interval.of(x)


def _interp(x: Any, xp: ArrayLike, fp: ArrayLike) -> Interval:
    knots, values = np.asarray(xp, np.float64), np.asarray(fp, np.float64)
    return Interval(*interpolated(Interval.of(x).ends, knots, values))


MOVES = (
    np.reshape,
    np.transpose,
    np.moveaxis,
    np.expand_dims,
    np.squeeze,
    np.broadcast_to,
    np.repeat,
    np.flip,
)
_FUNCTIONS: dict[Callable[..., Any], Callable[..., Interval]] = {
    np.where: _where,
    np.clip: _clip,
    np.interp: _interp,
    np.round: lambda x: Interval.of(np.rint(x)),
    np.stack: _joining(np.stack),
    np.concatenate: _joining(np.concatenate),
    np.sum: _reducing(np.sum, rounds=True),
    np.mean: _reducing(np.mean, rounds=True),
    np.min: _reducing(np.min, rounds=False),
    np.max: _reducing(np.max, rounds=False),
    **{move: _moving(move) for move in MOVES},
}
