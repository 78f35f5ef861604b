"""The activations that a user has added to this process, by their ONNX names."""

import torch

from ..errors import InputError
from ..own_code import Origin, reporting_failure
from .activation import Activation

_OVERFLOW = 100
"""Beyond this a function may overflow, which gives no bound."""

REGISTERED: dict[str, type[Activation]] = {}
ORIGINS: list[Origin] = []
"""Where those that were named come from, so that a worker process can register them too."""


def register_operator(operator: type[Activation] | str | Origin) -> None:
    """From now on, read the ONNX operators that `operator.onnx` names as this activation.

    `operator` is a subclass of `Activation`, or `module:Name` or `file.py:Name`, which is imported.

    Raises:
        InputError: it is no such class, names no ONNX operator, or fails `check_curvature`.
    """
    origin = Origin.named(operator, "operator") if isinstance(operator, str) else operator
    kind = type(origin.load(Activation)) if isinstance(origin, Origin) else origin  # type: ignore[type-abstract]
    if not (isinstance(kind, type) and issubclass(kind, Activation)):
        raise InputError(f"the operator is {operator!r}: expected a subclass of Activation, or its name")
    if not (isinstance(kind.onnx, tuple | list) and kind.onnx):
        raise InputError(f'{kind.__name__}.onnx is {kind.onnx!r}: expected ONNX names, such as ("Softsign",)')
    checked_activation(kind, {})
    REGISTERED.update(dict.fromkeys(kind.onnx, kind))
    if isinstance(origin, Origin) and origin not in ORIGINS:
        ORIGINS.append(origin)


def checked_activation(kind: type[Activation], attributes: dict[str, object]) -> Activation:
    """`kind(**attributes)`, for the attributes of one node, once it has passed `check_curvature`."""
    with reporting_failure(f"the operator {kind.__name__}"):
        if attributes and kind.__init__ is object.__init__:
            raise InputError(f"it has no constructor to take the node's attributes: {', '.join(attributes)}")
        activation = kind(**attributes)
        check_curvature(activation)
    return activation


def check_curvature(activation: Activation) -> None:
    """Test on a grid what soundness rests on, and raise InputError where it fails.

    The function must be finite, the derivative monotone between inflections, and the two must agree.
    """
    inflections = torch.tensor(activation.inflections, dtype=torch.float64)
    if inflections.ndim != 1 or not (inflections.diff() > 0).all():
        raise InputError(
            f"its inflections are {activation.inflections}: expected a tuple in increasing order"
        )
    if not isinstance(result := activation(inflections.clone()), torch.Tensor):
        raise InputError(f"forward() returned a {type(result).__name__}: expected a torch tensor")
    steps = torch.logspace(-7, 8, 6000, dtype=torch.float64)
    centres = torch.cat([inflections, inflections.new_zeros(1)])[:, None]
    x = torch.cat([centres - steps, centres + steps]).flatten().sort().values
    x = x[~torch.isin(x, inflections)]
    finite = activation(x).isfinite() & activation.derivative(x).isfinite()
    if len(undefined := x[~finite & (x.abs() < _OVERFLOW)]):
        raise InputError(f"it or its derivative is not finite at {undefined[undefined.abs().argmin()]:.6g}")
    x = x[finite]
    values, slopes, pieces = activation(x), activation.derivative(x), torch.bucketize(x, inflections)
    trapezoids = x.diff() * (slopes[1:] + slopes[:-1]) / 2
    room = x.diff() * slopes.diff().abs() + 1e-12 * (1 + values[1:].abs())
    room += (pieces.diff() > 0) * x.diff() * slopes[1:].abs().maximum(slopes[:-1].abs())
    for piece in range(len(inflections) + 1):
        own, places = slopes[pieces == piece], x[pieces == piece]
        noise = 1e-12 * (1 + own.abs())
        fall, rise = own.cummax(0).values - own > noise, own - own.cummin(0).values > noise
        if fall.any() and rise.any():
            rose, turned = int(rise.nonzero()[0]), int(fall.nonzero()[0])
            turn = _extreme_slope(activation, places[: max(rose, turned) + 1], 1 if rose < turned else -1)
            raise InputError(
                f"it turns between convex and concave near {turn:.7g}: `inflections` needs those digits"
            )
    if (jumps := (values.diff() - trapezoids).abs() > room).any():
        raise InputError(f"it jumps near {x[1:][jumps][0]:.3g}, or its derivative is wrong there")


def _extreme_slope(activation: Activation, x: torch.Tensor, sign: int) -> float:
    """Where, among and between the points `x`, the derivative times `sign` is greatest."""
    for _ in range(4):
        best = int((sign * activation.derivative(x)).argmax())
        x = torch.linspace(x[max(best - 1, 0)], x[min(best + 1, len(x) - 1)], 101, dtype=torch.float64)
    return round(float(x[50]), 7) + 0.0
