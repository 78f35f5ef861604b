"""Lower bounds of affine forms where other forms, the split constraints, are at least 0.

Each bound is read off a certificate: the form less a non-negative combination of the constraints, taken at
its least over all the symbols. That is sound for any multipliers, however they were found.
"""

from dataclasses import dataclass

import numpy as np

from . import simplex
from .forms import Array, Forms, widen

_EFFORT = 2_000_000
"""Pivots times the numbers that each touches. Small programs are solved exactly; large ones stop early."""


@dataclass(frozen=True, eq=False)
class Minimum:
    """The least value of each row of `certificate`, and for each a choice of symbols at or near it."""

    certificate: Forms
    points: Array
    multipliers: Array | None = None
    """[rows, constraints], or None if they are all 0."""

    @property
    def value(self) -> Array:
        """As computed. The true minimum is at least this less `certificate.error`."""
        return self.certificate.centre - self.certificate.radius

    @property
    def bound(self) -> Array:
        """Sound, rounding included. Where a number overflowed it is -∞."""
        bound = self.value - 2 * self.certificate.error
        return np.where(np.isfinite(bound), bound, -np.inf)


def pivots_for(objectives: int, constraints: Forms) -> int:
    """How many pivots each of so many objectives gets. It depends on sizes alone, never on a clock."""
    touched = objectives * (len(constraints.used) + len(constraints) ** 2) + 1
    return min(max(_EFFORT // touched, 3), all_pivots(constraints))


def all_pivots(constraints: Forms) -> int:
    """A limit on simplex pivots that is several times what solving a program takes."""
    return 30 + 10 * len(constraints)


def minimise(forms: Forms, constraints: Forms, pivots: int | None = None) -> Minimum:
    """A lower bound of each of `forms` [rows], where all `constraints` are at least 0, by the simplex."""
    plain = Minimum(forms, -np.sign(forms.generators))
    if not (len(constraints) and len(forms) and forms.finite and constraints.finite):
        return plain
    symbols, used = max(forms.symbols, constraints.symbols), constraints.used
    objectives, matrix = (widen(part.generators, symbols).take(used, axis=1) for part in (forms, constraints))
    pivots = pivots or pivots_for(len(forms), constraints)
    multipliers, constrained = simplex.solve(objectives, matrix, constraints.centre, pivots)
    points = widen(plain.points, symbols)
    points[:, used] = constrained
    found = Minimum(forms - constraints.combine(multipliers), points, multipliers)
    # Nearly parallel constraints can give multipliers so large that their rounding eats the gain.
    harmful = found.bound < plain.bound - 4 * forms.error
    if harmful.any():
        multipliers[harmful] = 0
        return Minimum(forms - constraints.combine(multipliers), points, multipliers)
    return found


def extents(forms: Forms, constraints: Forms, pivots: int) -> Array:
    """The least value, greatest value and rounding error [3, rows] of each form.

    Only the symbols of the constraints enter the programs. The others add their whole radius.
    """
    generators, used = widen(forms.generators, max(forms.symbols, constraints.symbols)), constraints.used
    held, magnitudes = generators.take(used, axis=1), np.abs(generators)
    radius = magnitudes.sum(axis=1)
    result = np.stack([forms.centre - radius, forms.centre + radius, 2 * forms.error])
    moved = np.flatnonzero(held.any(axis=1))
    if not (len(moved) and np.isfinite(result[:, moved]).all() and constraints.finite):
        return result
    others = np.ones(generators.shape[1])
    others[used] = 0
    rest, limits = (magnitudes @ others)[moved], constraints.on(used)
    centre, error, held = forms.centre[moved], forms.error[moved], held[moved]
    for end, sign in enumerate((1, -1)):
        multipliers, _ = simplex.solve(held, limits.generators, limits.centre, pivots)
        taken = limits.combine(multipliers)
        # The certificate is the form less `taken`, as in `minimise`, but worked out in place.
        np.abs(np.subtract(held, taken.generators, out=taken.generators), out=taken.generators)
        least = sign * centre - taken.centre - taken.generators.sum(axis=1) - rest
        rounding = 4 * (error + taken.error)
        helpful = np.isfinite(least) & (least - rounding >= sign * result[end, moved] - 6 * error)
        result[end, moved] = np.where(helpful, sign * least, result[end, moved])
        result[2, moved] = np.maximum(result[2, moved], np.where(helpful, rounding, 4 * error))
        np.negative(held, out=held)
    return result


def minimise_largest(forms: Forms, constraints: Forms, fully: bool = False) -> tuple[Minimum, Array]:
    """A lower bound for the largest of the forms, and the convex combination of them that gives it.

    With f the form whose own bound is best, the program is: minimise f + t where t ≥ 0 and f + t is at least
    every other form. The multipliers of those rows are their weights, and f takes what is left.
    """
    alone = minimise(forms, constraints)
    best = int(alone.bound.argmax())
    weights = np.eye(len(forms))[best]
    own = None if alone.multipliers is None else alone.multipliers[[best]]
    single = Minimum(alone.certificate[[best]], alone.points[[best]], own)
    if len(forms) == 1 or not (forms.finite and constraints.finite):
        return single, weights

    others = np.flatnonzero(weights == 0)
    leads = forms[[best] * len(others)] - forms[others]
    rows = Forms.stack([leads, constraints])
    half = (np.abs(leads.centre) + leads.radius).max()  # t = half·(1 + v) for one more symbol v
    column = np.where(np.arange(len(rows)) < len(others), half, 0.0)
    objective = np.append(widen(forms.generators[[best]], rows.symbols), half)[None]
    matrix = np.column_stack([rows.generators, column])
    pivots = all_pivots(rows) if fully else pivots_for(1, rows)
    multipliers, points = simplex.solve(objective, matrix, rows.centre + column, pivots)

    mixed = np.zeros(len(forms))
    mixed[others] = multipliers[0, : len(others)]
    mixed[best] = max(1 - mixed.sum(), 0)
    total = mixed.sum()
    scaled = multipliers[:, len(others) :] / total
    found = Minimum(forms.combine(mixed[None] / total) - constraints.combine(scaled), points[:, :-1], scaled)
    if found.bound[0] > single.bound[0]:
        return found, mixed / total
    return Minimum(single.certificate, found.points, own), weights


def innermost(constraints: Forms) -> Array | None:
    """The point [symbols] that meets the constraints with the most room, or None if provably none does."""
    size = constraints.radius + np.abs(constraints.centre) + constraints.error
    breaches = constraints.combine(np.diag(-1 / size))
    least, _ = minimise_largest(breaches, Forms.none())
    return None if least.bound[0] > 0 else np.nan_to_num(least.points[0])
