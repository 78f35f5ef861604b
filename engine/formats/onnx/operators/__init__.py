"""The tables of operators. Whatever is in neither is refused."""

from ..call import Operator
from . import (
    arithmetic,
    attention,
    classical,
    comparing,
    constants,
    convolutions,
    labels,
    normalising,
    piecewise,
    pooling,
    powers,
    products,
    rearranging,
    recurrent,
    reductions,
    reshaping,
    resizing,
    smooth,
)

__all__ = ["EXACT", "ON_CONSTANTS", "OPERATORS", "SHAPES"]

OPERATORS: dict[str, Operator] = {
    **arithmetic.OPERATORS,
    **attention.OPERATORS,
    **classical.OPERATORS,
    **comparing.OPERATORS,
    **convolutions.OPERATORS,
    **labels.OPERATORS,
    **normalising.OPERATORS,
    **piecewise.OPERATORS,
    **pooling.OPERATORS,
    **powers.OPERATORS,
    **products.OPERATORS,
    **rearranging.OPERATORS,
    **recurrent.OPERATORS,
    **reductions.OPERATORS,
    **reshaping.OPERATORS,
    **resizing.OPERATORS,
    **smooth.OPERATORS,
}
"""By name, which outside the standard domain starts with the domain's."""

ON_CONSTANTS = constants.OPERATORS
"""These go first where no operand is computed from the input."""

SHAPES = ("Shape", "Size")
"""Their result is constant even for a computed operand."""

EXACT = {
    *rearranging.OPERATORS,
    *resizing.OPERATORS,
    *reshaping.OPERATORS.keys() - {"Cast", "CastLike"},
    *(
        "Abs",
        "Clip",
        "GlobalMaxPool",
        "Max",
        "MaxPool",
        "Min",
        "Neg",
        "ReduceMax",
        "ReduceMin",
        "Relu",
        "Where",
        "IsNaN",
    ),
}
"""Those whose result is one of their operands' elements, or its negative. Rounding commutes with them."""
