"""A formula of two arguments for each operation that a scene may use."""

import numpy as np

from zonoscope.engine.tiler.interval_rules import ARITHMETIC, LOGIC


def accumulated(x, y):
    total = 0
    for term in (x, y, x * y):
        total += term
    return total


FORMULAS = {
    **{ufunc.__name__: lambda x, y, f=ufunc: f(*(x, y)[: f.nin]) for ufunc in (*ARITHMETIC, *LOGIC)},
    **{f"power {p}": lambda x, y, p=p: x**p for p in (-3, -2, -1, -0.5, 0, 0.5, 1, 2, 3, 4)},
    "powers": lambda x, y: (x[:, None] ** np.array([-1, 2, 3]))[:, 2],
    "exponential": lambda x, y: 2**x,
    "own product": lambda x, y: x * x,
    "clip": lambda x, y: np.clip(x, -1, y) + x.clip(max=0.5),
    "where": lambda x, y: np.where((x > 0) & ~(y >= 1) | (x == y), x, 2 - y),
    "where a number": lambda x, y: np.where(np.floor(x), 1, y),
    "truth values": lambda x, y: ((x > 0) + (y > 0)) * 3.0 + (x < y).astype(float),
    "interp": lambda x, y: np.interp(x, [-2, -1, 0, 0.5, 3], [0.3, 0.3, 1, -0.7, 0.1]),
    "quantise": lambda x, y: np.floor(256 * np.sin(x) * y) / 255 + np.round(y),
    "sum": lambda x, y: np.stack([x, y, x * 0.1], axis=1).sum(axis=1) + np.mean(np.stack([x, y]), 0),
    "max": lambda x, y: np.concatenate([x[None], -y.reshape(1, -1)]).max(axis=0),
    "min": lambda x, y: np.min(np.stack([x, y, 0 * x.astype(float) + 0.3], 1), 1, keepdims=True)[:, 0],
    "moves": lambda x, y: np.squeeze(np.flip(np.moveaxis(np.transpose(np.stack([x, y])), 0, 1), 0)[:1], 0),
    "copies": lambda x, y: np.repeat(np.expand_dims(x, 0), 2, 0)[1] + np.broadcast_to(y, (2, *y.shape))[0],
    "reshape": lambda x, y: np.reshape(np.reshape(x * y, (2, -1)), -1),
    "where constants": lambda x, y: np.where(x > y, 1.0, -2.0) + np.where(x > 0, x, x * x),
    "in place": accumulated,
}
