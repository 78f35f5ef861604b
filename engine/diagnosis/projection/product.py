"""One term of a product, in the plane of its two factors."""

from dataclasses import dataclass

import numpy as np

from ...domains.forms import Array
from ...domains.subproblem import SubProblem
from ...graph.network import Neuron
from ...ops import Product
from ...proofs.bound_cache import BoundCache
from ..critical import Diagnosis
from ..terms import Term
from .regions import Frame, Patch, below_zero, level_curves

_SHADES = 0.25, 0.5, 0.75


@dataclass(frozen=True, eq=False)
class ProductPicture:
    """The term x·y is taken to be its tangent plane at (p, q), which is off by (x - p)·(y - q)."""

    term: Term
    summands: int
    """How many terms the result is the sum of."""
    corners: Array
    """[4, 2]: the rectangle of the two ranges, anticlockwise from its lower left."""
    tangent: Array
    noise: float
    """Of the result, over all its terms."""
    frame: Frame
    levels: dict[float, list[Array]]
    """The curves along which the term has each of a few round values."""
    shades: tuple[Patch, ...]
    """Where the plane is off by more than a quarter, a half and three quarters of its worst."""
    witness: Array | None
    """The witness's two factors, its result and their true result, if it passes through this relaxation."""

    @property
    def neuron(self) -> Neuron:
        return self.term.factor

    @property
    def lower(self) -> float:
        return float(self.corners[0, 0])

    @property
    def upper(self) -> float:
        return float(self.corners[2, 0])

    @property
    def errors(self) -> Array:
        """[4]: by how much the term exceeds the plane at each corner."""
        errors: Array = (self.corners - self.tangent).prod(axis=1)
        return errors


def product_picture(
    cache: BoundCache, sub: SubProblem, condition: int, term: Term, diagnosis: Diagnosis | None
) -> ProductPicture | None:
    """None if a factor's range is infinite, or their product overflows."""
    state, layer = cache.zonotope(sub, condition), term.factor.layer
    relaxation, product = state.relaxations[layer], state.network.activations[layer]
    assert isinstance(product, Product)
    pair, result = [term.factor.position, term.partner.position], term.result.position
    (left, bottom), (right, top) = relaxation.lower[pair].tolist(), relaxation.upper[pair].tolist()
    corners = np.array([[left, bottom], [right, bottom], [right, top], [left, top]])
    if not (np.abs(corners) < 1e150).all():
        return None
    tangent, inner = relaxation.parallelogram.slope[pair], Frame.by_axis(corners, 0)
    grid, shades = inner.grid(), list[Patch]()
    if left < right and bottom < top:
        errors = (grid - tangent).prod(dim=1).abs()
        shades = [below_zero(share * errors.max() - errors, inner) for share in _SHADES]
    point = None
    if diagnosis and (witness := diagnosis.witness) and diagnosis.critical and layer < diagnosis.critical:
        factors, taken = witness.values[layer], float(witness.values[layer + 1][result])
        point = np.array([*factors[pair].tolist(), taken, float(product(factors)[result])])
    return ProductPicture(
        term,
        product.inner,
        corners,
        tangent.numpy(),
        float(relaxation.parallelogram.noise[result]),
        Frame.by_axis(corners, 0.14),
        level_curves(grid.prod(dim=1), inner),
        tuple(shades),
        point,
    )
