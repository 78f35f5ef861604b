"""The table of operators. Whatever is not in it is refused."""

from ..call import Operator
from . import arithmetic, piecewise, products, reshaping

__all__ = ["OPERATORS"]

OPERATORS: dict[str, Operator] = {
    **arithmetic.OPERATORS,
    **piecewise.OPERATORS,
    **products.OPERATORS,
    **reshaping.OPERATORS,
}
