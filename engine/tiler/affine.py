"""Intervals that also remember how they move with the state variables of a tile.

>>> (x,) = Affine.variables(np.array([[1.0]]), np.array([[3.0]]))
>>> np.round((x * (4 - x)).ends, 6)  # Plain intervals give 1 to 9.
array([[3.],
       [4.]])

Each step is done in interval arithmetic too. The form narrows the interval, and gives way to it wherever that
is tighter. Sound as `Interval` is, and it takes and refuses the same operations.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from . import affine_rules as rules
from .affine_rules import CURVATURES, LINES, ROUNDING, Form, combined
from .intervals import MOVES, Interval
from .scene import Array

_SHARED_COST = 0.2
"""Against a private radius. Shared terms largely cancel, among the inputs and with the truth."""
_MOST_COMPARED = 16


class Affine(Interval):
    def __init__(self, box: Interval, form: Form | None = None) -> None:
        """It takes the box over. Its ends may be narrowed."""
        self.__dict__.update(box.__dict__)
        self._form: Form | None = None
        if form is not None and form.shared and not box.boolean:
            self._narrow(form)

    @staticmethod
    def variables(low: Array, high: Array) -> "list[Affine]":
        """One for each row of the corners [d, ...], with the symbol of that number."""
        found = []
        for k, (start, end) in enumerate(zip(low, high, strict=True)):
            rounding = ROUNDING * (np.abs(start) + np.abs(end))
            form = Form.of((start + end) / 2, {k: (end - start) / 2}, rounding)
            found.append(Affine(Interval(start, end), form))
        return found

    def _narrow(self, form: Form) -> None:
        reach = form.linear + form.private
        reach = reach + ROUNDING * (np.abs(form.centre) + reach)
        if not (known := np.isfinite(reach)).all():
            form, reach = (
                form._replace(centre=np.where(known, form.centre, 0)),
                np.where(known, reach, np.inf),
            )
        lower = np.minimum(np.maximum(self.lower, form.centre - reach), self.upper)
        self.lower, self.upper = lower, np.maximum(np.minimum(self.upper, form.centre + reach), lower)
        kept = known & (form.private + _SHARED_COST * form.linear < (self.upper - self.lower) / 2)
        if kept.any():
            self._form = form if kept.all() else rules.chosen(kept, form, Form.around(self.ends))

    def __getitem__(self, index: Any) -> "Affine":
        return Affine(super().__getitem__(index), full_form(self).mapped(lambda array: array[index]))

    def reshape(self, *shape: Any) -> "Affine":
        return Affine(super().reshape(*shape), full_form(self).mapped(lambda array: array.reshape(*shape)))

    def astype(self, dtype: Any) -> "Affine":
        return Affine(super().astype(dtype), self._form)

    @np.errstate(all="ignore")
    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> "Interval":
        # In place, an operand is about to change. One that is given twice stays one, as x * x is a square.
        copies = {id(x): _copy(x) if isinstance(x, Interval) else x for x in inputs}
        operands, box = (
            [copies[id(x)] for x in inputs],
            super().__array_ufunc__(ufunc, method, *inputs, **options),
        )
        moving = not box.boolean and any(form_of(x).shared for x in operands if isinstance(x, Affine))
        result = Affine(box, _ufunc_form(ufunc, operands, _plain(box)) if moving else None)
        if "out" not in options:
            return result
        box.__dict__.update(result.__dict__)
        return box

    @np.errstate(all="ignore")
    def __array_function__(
        self,
        function: Callable[..., Any],
        types: object,
        arguments: Sequence[Any],
        options: Mapping[str, Any],
    ) -> "Interval":
        box = super().__array_function__(function, types, arguments, options)
        if isinstance(box, Affine):  # It was made of ufuncs.
            return box
        return Affine(box, None if box.boolean else _FUNCTIONS[function](*arguments, **options))


def form_of(value: Any) -> Form:
    if isinstance(value, Affine) and value._form is not None:
        return value._form
    if isinstance(value, Interval):
        with np.errstate(all="ignore"):
            return Form.around(value.ends)
    return Form.of(np.asarray(value, np.float64), {}, np.float64(0))


def full_form(value: Any) -> Form:
    """With every array in the value's own shape."""
    return form_of(value).mapped(partial(np.broadcast_to, shape=Interval.of(value).shape))


def _copy(x: Interval) -> Interval:
    copy = object.__new__(type(x))
    copy.__dict__.update(x.__dict__)
    return copy


def _plain(value: Any) -> Interval:
    plain = object.__new__(Interval)
    plain.__dict__.update(Interval.of(value).__dict__, boolean=False)
    return plain


def _number(value: Any) -> Any:
    """So that truth values can be subtracted."""
    return value.astype(np.float64) if isinstance(value, Interval) else np.asarray(value, np.float64)


def _ufunc_form(ufunc: np.ufunc, operands: Sequence[Any], box: Interval) -> Form | None:
    x, y = operands[0], operands[-1]
    if ufunc in (np.add, np.subtract):
        return combined((1, form_of(x)), (1 if ufunc is np.add else -1, form_of(y)))
    if (ufunc is np.multiply and x is y) or (ufunc is np.power and np.isscalar(y) and y == 2):
        ufunc = np.square
    if ufunc is np.multiply:
        return rules.product(form_of(x), form_of(y))
    if ufunc is np.divide:
        return rules.product(form_of(x), form_of(np.reciprocal(_number(y))))
    if ufunc in LINES:
        slope, shift, radius = LINES[ufunc]
        return combined((slope, form_of(x)), shift=shift, radius=radius)
    if ufunc in CURVATURES:
        return rules.curve(ufunc, form_of(x), x.ends, CURVATURES[ufunc](_plain(x), box))
    if ufunc in (np.absolute, np.fabs):
        return rules.polyline(np.abs, form_of(x), x.ends, np.zeros(1))
    if ufunc in (np.maximum, np.minimum):
        return _extreme(1 if ufunc is np.maximum else -1, _number(x), _number(y))
    if ufunc is np.hypot:
        return combined((1, form_of(np.sqrt(np.square(_number(x)) + np.square(_number(y))))))
    return _power(_number(x), _number(y)) if ufunc is np.power else None


def _extreme(sign: int, x: Any, y: Any) -> Form:
    """The least is the negated greatest of the negated."""
    forms = [combined((sign, form_of(each))) for each in (x, y)]
    return combined((sign, rules.greater(forms[0], forms[1], (x - y if sign > 0 else y - x).ends)))


def _power(x: Any, exponent: Any) -> Form:
    if isinstance(exponent, Interval):
        form = combined((1, form_of(np.exp(exponent * np.log(np.maximum(x, np.finfo(np.float64).tiny))))))
        return form._replace(private=np.where(Interval.of(x).lower > 1e-300, form.private, np.inf))
    ends = Interval.of(exponent)
    curvature = ends * (ends - 1) * np.power(_plain(x), ends - 2)
    return rules.curve(lambda base: np.power(base, exponent), form_of(x), x.ends, curvature.ends)


def _where(condition: Any, yes: Any, no: Any) -> Form:
    surely, possibly = (end > 0 for end in Interval.of(np.not_equal(_plain(condition), 0)).ends)
    yes, no = _number(yes), _number(no)
    form = rules.chosen(surely, form_of(yes), form_of(no))
    if not (open := possibly & ~surely).any() or not (form_of(yes).shared or form_of(no).shared):
        return form._replace(private=np.where(open, np.inf, form.private))
    return rules.chosen(open, rules.either(form_of(yes), form_of(no), (yes - no).ends), form)


def _interp(x: Any, xp: Any, fp: Any) -> Form:
    knots, values = np.asarray(xp, np.float64), np.asarray(fp, np.float64)
    return rules.polyline(lambda at: np.interp(at, knots, values), form_of(x), x.ends, knots)


def _joining(function: Callable[..., Array]) -> Callable[..., Form]:
    def rule(parts: Sequence[Any], axis: int = 0) -> Form:
        forms = list(map(full_form, parts))
        symbols = sorted({k for form in forms for k in form.shared})
        shared = {
            k: function([it.shared.get(k, np.zeros(it.centre.shape)) for it in forms], axis) for k in symbols
        }
        return Form.of(
            function([it.centre for it in forms], axis), shared, function([it.private for it in forms], axis)
        )

    return rule


def _summing(function: Callable[..., Array]) -> Callable[..., Form]:
    def rule(x: Any, axis: Any = None, *, keepdims: bool = False) -> Form:
        total, form = partial(function, axis=axis, keepdims=keepdims), full_form(x)
        return rules.summed(total, form, form.centre.size / max(np.size(total(form.centre)), 1))

    return rule


def _comparing(ufunc: np.ufunc) -> Callable[..., Form | None]:
    def rule(x: Any, axis: Any = None, *, keepdims: bool = False) -> Form | None:
        if not isinstance(axis, int) or x.shape[axis] > _MOST_COMPARED:
            return None
        rows = np.moveaxis(x, axis, 0)
        form = full_form(reduce(ufunc, (rows[k] for k in range(len(rows)))))
        return form.mapped(partial(np.expand_dims, axis=axis)) if keepdims else form

    return rule


def _moving(function: Callable[..., Array]) -> Callable[..., Form]:
    return lambda x, *rest, **options: full_form(x).mapped(lambda array: function(array, *rest, **options))


_FUNCTIONS: dict[Callable[..., Any], Callable[..., Form | None]] = {
    np.where: _where,
    np.interp: _interp,
    np.stack: _joining(np.stack),
    np.concatenate: _joining(np.concatenate),
    np.sum: _summing(np.sum),
    np.mean: _summing(np.mean),
    np.min: _comparing(np.minimum),
    np.max: _comparing(np.maximum),
    **{move: _moving(move) for move in MOVES},
}
