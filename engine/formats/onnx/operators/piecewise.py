"""Piecewise-linear functions, written with ReLUs."""

from ....model.activations import ReLU
from ..call import Operator

OPERATORS: dict[str, Operator] = {"Relu": lambda call: call.builder.activate(ReLU(), call.variable(0))}
