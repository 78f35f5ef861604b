"""LSTM, GRU and RNN, unrolled over their sequence. Tensors of one time step are [batch, hidden or gates]."""

from collections.abc import Callable, Sequence
from functools import partial
from math import prod
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from ....errors import InputError
from ....ops import Activation, ReLU, Sigmoid, Tanh
from ..builder import Builder, Value, Variable
from ..call import Call, Operator
from ..parsing import Array
from .products import multiply, times

_ACTIVATIONS: dict[str, Activation] = {"sigmoid": Sigmoid(), "tanh": Tanh(), "relu": ReLU()}
_State = list[Variable | None]
"""The hidden state, and an LSTM's cell state. None stands for zeros."""


class _Cell(NamedTuple):
    """One direction's weights [gates, hidden, inputs] and [gates, hidden, hidden], and both their biases."""

    builder: Builder
    weights: Array
    recurrence: Array
    biases: Array
    activations: Sequence[Activation]

    def term(self, x: Variable | None, recurrent: bool, *gates: int) -> Value:
        """W·x + Wb, or R·x + Rb, for some gates side by side."""
        matrix, bias = (
            (self.recurrence if recurrent else self.weights)[list(gates)],
            self.biases[int(recurrent)],
        )
        if x is None:
            return np.ravel(bias[list(gates)])
        return self.builder.shift(
            multiply(self.builder, x, np.concatenate(matrix).T), bias[list(gates)].ravel()
        )

    def gates(self, activation: int, x: Variable, h: Variable | None, *gates: int) -> list[Variable]:
        total = self.builder.add(
            self.builder.variable(self.term(x, False, *gates)), self.term(h, True, *gates)
        )
        result = self.builder.activate(self.activations[activation], total)
        return _parts(self.builder, result.reshape((x.shape[0], len(gates), -1)))

    def times(self, a: Value, b: Value) -> Variable:
        return self.builder.variable(times(self.builder, a, b))


def _parts(builder: Builder, x: Variable) -> list[Variable]:
    """x [batch, parts, size] as a list of its parts."""
    return [builder.move(x, itemgetter((slice(None), k))) for k in range(x.shape[1])]


def _stacked(builder: Builder, parts: Sequence[Value], axis: int = 0) -> Variable:
    return builder.variable(builder.rearrange(parts, lambda *arrays: np.stack(arrays, axis)))


def _lstm_step(cell: _Cell, x: Variable, state: _State) -> _State:
    builder, (h, c) = cell.builder, state
    (new,) = cell.gates(1, x, h, 3)
    if c is None:
        let_in, let_out = cell.gates(0, x, h, 0, 1)
        c = cell.times(let_in, new)
    else:
        let_in, let_out, keep = cell.gates(0, x, h, 0, 1, 2)
        both = cell.times(_stacked(builder, [let_in, keep], 1), _stacked(builder, [new, c], 1))
        c = builder.add(*_parts(builder, both))
    return [cell.times(let_out, builder.activate(cell.activations[2], c)), c]


def _gru_step(linear_before_reset: bool, cell: _Cell, x: Variable, state: _State) -> _State:
    """The new state is n + z·(h - n), which is (1 - z)·n + z·h with one product."""
    builder, (h,) = cell.builder, state
    update, reset = cell.gates(0, x, h, 0, 1)
    if linear_before_reset:
        past: Value = cell.times(reset, cell.term(h, True, 2))
    else:
        past = cell.term(h and cell.times(reset, h), True, 2)
    new = builder.activate(cell.activations[1], builder.add(builder.variable(cell.term(x, False, 2)), past))
    return [builder.add(new, cell.times(update, builder.subtract(h, new) if h else builder.negate(new)))]


def _rnn_step(cell: _Cell, x: Variable, state: _State) -> _State:
    return [*cell.gates(0, x, state[0], 0)]


def _unrolled(
    call: Call,
    step: Callable[[_Cell, Variable, _State], _State],
    gates: int,
    names: list[str],
    states: int = 1,
) -> list[Value]:
    """The hidden states of all steps, then the last of each of the `states`."""
    builder, direction = call.builder, call.choice("direction", "forward", "reverse", "bidirectional")
    backwards = [False, True] if direction == "bidirectional" else [direction == "reverse"]
    batch_first, recurrence = call.flag("layout"), call.constant(2, "recurrence weights")

    def time_first(x: Value) -> Value:
        return builder.rearrange([x], lambda array: array.swapaxes(0, int(batch_first)))

    x, size = builder.variable(time_first(call.value(0))), call.integer("hidden_size", recurrence.shape[-1])
    if call.given(4) and (call.indices(4, "sequence lengths") != x.shape[0]).any():
        raise InputError("its sequence lengths must all be that of its input")
    chosen = call.strings("activations", names * len(backwards))
    if unknown := [name for name in chosen if name.lower() not in _ACTIVATIONS]:
        raise InputError(f"the activation {unknown[0]} is not supported here: expected Sigmoid, Tanh or Relu")
    shape = len(backwards), gates, size, -1
    weights, recurrence = call.constant(1, "weights").reshape(shape), recurrence.reshape(shape)
    biases = call.constant(3, "biases") if call.given(3) else np.zeros(2 * prod(shape[:3]))
    first = [time_first(call.value(5 + k)) if call.given(5 + k) else None for k in range(states)]

    histories, lasts = [], []
    for number, backward in enumerate(backwards):
        activations = [_ACTIVATIONS[name.lower()] for name in chosen[number * len(names) :]]
        own = biases.reshape(len(backwards), 2, gates, size)[number]
        cell = _Cell(builder, weights[number], recurrence[number], own, activations)
        state = [_initial(builder, each, number) for each in first]
        history: dict[int, Variable] = {}
        for time in range(x.shape[0])[:: -1 if backward else 1]:
            builder.time_step = time + 1
            state = step(cell, builder.move(x, itemgetter(time)), state)
            history[time] = _present(state[0])
        builder.time_step = 0
        histories.append(_stacked(builder, [history[time] for time in sorted(history)]))
        lasts.append([_present(each) for each in state])
    every = _stacked(builder, histories, 1)
    every = builder.move(every, lambda array: np.moveaxis(array, 2, 0)) if batch_first else every
    return [every, *(time_first(_stacked(builder, each)) for each in zip(*lasts, strict=True))]


def _initial(builder: Builder, states: Value | None, direction: int) -> Variable | None:
    if states is None or not (isinstance(states, Variable) or states.any()):
        return None
    return builder.variable(builder.rearrange([states], itemgetter(direction)))


def _present(state: Variable | None) -> Variable:
    if state is None:
        raise InputError("its sequence is empty")
    return state


def _lstm(call: Call) -> list[Value]:
    call.choice("input_forget", 0)
    if call.given(7) and call.constant(7, "peepholes").any():
        raise InputError("peepholes are not supported")
    return _unrolled(call, _lstm_step, 4, ["Sigmoid", "Tanh", "Tanh"], states=2)


OPERATORS: dict[str, Operator] = {
    "GRU": lambda call: _unrolled(
        call, partial(_gru_step, call.flag("linear_before_reset")), 3, ["Sigmoid", "Tanh"]
    ),
    "LSTM": _lstm,
    "RNN": lambda call: _unrolled(call, _rnn_step, 1, ["Tanh"]),
}
