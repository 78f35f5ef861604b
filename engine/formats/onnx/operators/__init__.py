"""The table of operators. Whatever is not in it is refused."""

from ..call import Operator
from . import (
    arithmetic,
    constants,
    convolutions,
    piecewise,
    pooling,
    products,
    rearranging,
    reductions,
    reshaping,
    resizing,
    smooth,
)

__all__ = ["EXACT", "OPERATORS"]

OPERATORS: dict[str, Operator] = {
    **arithmetic.OPERATORS,
    **constants.OPERATORS,
    **convolutions.OPERATORS,
    **piecewise.OPERATORS,
    **pooling.OPERATORS,
    **products.OPERATORS,
    **rearranging.OPERATORS,
    **reductions.OPERATORS,
    **reshaping.OPERATORS,
    **resizing.OPERATORS,
    **smooth.OPERATORS,
}

EXACT = {
    *rearranging.OPERATORS,
    *resizing.OPERATORS,
    *reshaping.OPERATORS.keys() - {"Cast", "CastLike"},
    *("Abs", "Clip", "GlobalMaxPool", "Max", "MaxPool", "Min", "Neg", "ReduceMax", "ReduceMin", "Relu"),
}
"""Those whose result is one of their operands' elements, or its negative. Rounding commutes with them."""
