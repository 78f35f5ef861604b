"""A semidefinite bound, which knows that the errors of the ReLUs' relaxations partly cancel.

Scale the inputs to ξ in [-1, 1], and write each listed neuron as y = (z + a) / 2 with a = |z|. Each z is then
an affine form Z·w + c of w = (ξ, a). For d, τ > 0, any p and q, and m ≤ p·z + q·a on z's range, a form f is
at most

    f + Σ d·(1 - ξ²)/2 + Σ τ·(z² - a²)/2 + Σ (p·z + q·a - m)  =  h·w + k - Σ D·w²/2 + Σ τ·z²/2,  D = (d, τ).

Now τ·z²/2 = s·z - s²/2τ at s = τ·z, and g·w - D·w²/2 ≤ g²/2D. So f ≤ 0 if for every vector s

    Σ s²/τ - 2·s·c - 2·k - Σ (h + s·Z)²/D ≥ 0,

which says that one matrix is positive semidefinite.
"""

from collections.abc import Sequence

import numpy as np

from .balls import Array, Ball, total
from .bounds import Region, backward
from .records import Quadratic


class Forms:
    """The listed neurons as affine forms of w, over a region."""

    def __init__(self, region: Region, neurons: Sequence[int]) -> None:
        if not neurons or sorted(set(neurons)) != list(neurons) or neurons[-1] >= region.network.neurons:
            raise ValueError("its neurons are not some of the network's, in increasing order")
        self._region, self._neurons, seeds = region, np.array(neurons, np.intp), dict[int, Ball]()
        for step in (region.network.steps[k] for k in region.network.layers):
            units = self._neurons[:, None] == np.arange(region.network.neurons)[step.neurons]
            if units.any():
                source = step.terms[0].source
                seeds[source] = Ball.exact(units + (seeds[source].middle if source in seeds else 0.0))
        self._values = self._of(seeds)

    def proves(self, tensor: int, row: Ball, proof: Quadratic) -> bool:
        """Whether row·(tensor, 1) ≥ 0 throughout the region."""
        (on_w, c), (goal, offset) = self._values, self._of({tensor: -row[None, :-1]})
        d = np.reshape(proof.inputs, self._region.box.shape[1])
        tau, p, q = np.reshape([proof.squares, proof.on_value, proof.on_magnitude], (3, len(self._neurons)))
        corners = np.vstack([self._region.ranges[:, self._neurons], np.zeros(len(p))])
        least = (Ball.exact(p) * Ball.exact(corners) + Ball.exact(q) * Ball.exact(abs(corners))).lower
        h = goal[0] + Ball.exact(p) @ on_w + Ball.exact(np.append(0 * d, q))
        k = offset[0] + -row[-1] + Ball.exact(p) @ c + total(np.append(d / 2, -least.min(axis=0)))
        both = _joined([on_w, h[None]], axis=0)
        matrix = -(both * Ball.around(1 / np.append(d, tau))) @ both.transposed()
        edge = np.zeros((2, len(p) + 1, len(p) + 1))
        edge[:, -1, :-1], edge[:, -1, -1] = (c.middle, c.radius), (k.middle, k.radius)
        matrix += Ball.around(np.diag(np.append(1 / tau, 0))) + -(Ball(*edge) + Ball(*edge).transposed())
        return _is_semidefinite(matrix)

    def _of(self, seeds: dict[int, Ball]) -> tuple[Ball, Ball]:
        """Coefficients on w, and constants. A neuron that is not listed counts as stable, up to an error."""
        region, listed = self._region, np.isin(np.arange(self._region.network.neurons), self._neurons)
        on_a = np.zeros((2, len(next(iter(seeds.values())).middle), len(listed)))

        def relu(own: slice, mu: Ball) -> tuple[Ball, Ball]:
            (lower, upper), half = region.ranges[:, own], mu * Ball.exact(np.array(0.5))
            on_a[:, :, own] = half.middle, half.radius
            error = np.where(listed[own], 0, np.minimum(-lower, upper).clip(min=0))
            slopes = np.where(listed[own], 0.5, upper > -lower)
            return mu * Ball.exact(slopes), mu @ Ball(np.zeros(len(error)), error)

        (on_x, constant), box = backward(region.network, seeds, relu), region.enclose(0)
        on_w = _joined([on_x * Ball.exact(box.radius), Ball(*on_a[:, :, listed])], axis=1)
        return on_w, constant + on_x @ Ball.exact(box.middle)


def _joined(parts: list[Ball], axis: int) -> Ball:
    return Ball(
        *(np.concatenate(each, axis) for each in zip(*((b.middle, b.radius) for b in parts), strict=True))
    )


def _is_semidefinite(matrix: Ball) -> bool:
    """Whether, once scaled, it is L·Lᵀ for some L plus a matrix whose diagonal outweighs each row's rest."""
    scales: Array = 1 / np.sqrt(matrix.middle.diagonal())
    matrix, unit = matrix * Ball.exact(scales) * Ball.exact(scales[:, None]), np.eye(len(scales))
    shift = 4 * matrix.radius.sum(axis=1).max() + len(unit) ** 2 * 2.0**-48
    try:
        factor = Ball.exact(np.linalg.cholesky(matrix.middle - shift * unit))
    except np.linalg.LinAlgError:
        return False
    rest = matrix + -(factor @ factor.transposed())
    others = total(np.maximum(-rest.lower, rest.upper) * (1 - unit))
    return bool((rest.lower.diagonal() >= others.upper).all())
