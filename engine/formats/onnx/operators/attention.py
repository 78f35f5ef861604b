"""Scaled dot-product attention as one node, which torch writes from opset 23 on."""

from math import sqrt

import numpy as np

from ....errors import InputError
from ....ops.rounding import INFINITY
from ..builder import Value, Variable
from ..call import Call, Operator
from .products import matrix_product
from .smooth import softmax


def _attention(call: Call) -> Value:
    """softmax(scale·Q·Kᵀ + mask)·V, of [batch, heads, tokens, size] or [batch, tokens, heads·size]."""
    builder, flat = call.builder, call.value(0).ndim == 3
    call.ignore("softmax_precision", "qk_matmul_output_mode")
    if any(map(call.given, range(4, len(call.operands)))) or call.real("softcap", 0.0):
        raise InputError("a cache of past keys, padded lengths and a soft cap are not supported")

    def by_head(position: int, count: str) -> Variable:
        x, heads = call.variable(position), call.integer(count, None if flat else 0)
        return (
            builder.move(x.reshape((*x.shape[:2], heads, -1)), lambda array: array.swapaxes(1, 2))
            if flat
            else x
        )

    queries, keys, values = by_head(0, "q_num_heads"), by_head(1, "kv_num_heads"), by_head(2, "kv_num_heads")
    shared = queries.shape[1] // keys.shape[1]
    keys = builder.move(keys, lambda array: array.repeat(shared, 1).swapaxes(2, 3))
    values = builder.move(values, lambda array: array.repeat(shared, 1))
    scale = call.real("scale") if call.has("scale") else 1 / sqrt(queries.shape[3])
    scores, visible = matrix_product(builder, queries, keys, scale), np.ones([], np.bool_)
    if call.flag("is_causal"):
        visible = np.tri(*scores.shape[2:], dtype=np.bool_)
    if call.given(3):
        mask = call.constant(3, "mask")
        visible = visible & (mask if mask.dtype == np.bool_ else mask > -np.inf)
        scores = scores if mask.dtype == np.bool_ else builder.shift(scores, np.where(visible, mask, 0))
    if not np.broadcast_to(visible, scores.shape).any(axis=3).all():
        raise InputError("its mask hides every key from some query")
    scores = builder.fill(scores, visible, np.where(visible, 0, -INFINITY))
    builder.operator = "Softmax"
    shares = softmax(call, scores, [3])
    builder.operator = call.operator
    result = matrix_product(builder, shares, values)
    return (
        builder.move(result, lambda a: a.swapaxes(1, 2).reshape(len(a), a.shape[2], -1)) if flat else result
    )


OPERATORS: dict[str, Operator] = {"Attention": _attention}
