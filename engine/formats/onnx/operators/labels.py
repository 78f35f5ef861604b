"""ArgMax and ArgMin of a computed tensor, and what is looked up by their result."""

from dataclasses import replace
from functools import partial

import numpy as np

from ....errors import InputError
from ..builder import Builder, Label, Value, Variable
from ..call import Call, Operator, axis_of
from ..limits import checked
from .comparing import ABOVE
from .products import multiply, times
from .reductions import MAXIMUM, SUM


def _position(sign: float, call: Call) -> Value:
    """A class is chosen where it wins its duel with every other. The first wins a tie."""
    builder, x, call.dtype = call.builder, call.variable(0), np.dtype(np.int64)
    call.choice("select_last_index", 0)
    axis, keep = axis_of(call.integer("axis", 0), x.ndim), call.flag("keepdims", True)
    shape, classes = (*x.shape[:axis], *[1] * keep, *x.shape[axis + 1 :]), x.shape[axis]
    if classes == 1:
        return np.zeros(shape, np.int64)
    if x.size == classes:  # A softmax keeps the order, and the highest probability never underflows.
        x = next(
            (each.scores.reshape(x.shape) for each in builder.softmaxes if each.result.tensor == x.tensor), x
        )
    scores = builder.move(x, lambda array: np.moveaxis(array, axis, -1).reshape(-1, classes))
    scores = builder.scale(scores, np.array(sign))
    checked([scores.size, classes])
    earlier, later = np.triu_indices(classes, 1)
    lead = builder.subtract(
        *(builder.move(scores, partial(np.take, indices=k, axis=1)) for k in (later, earlier))
    )
    duels = np.zeros((classes, classes), np.intp)
    duels[earlier, later] = duels[later, earlier] = np.arange(len(later))
    overtakes = builder.move(builder.activate(ABOVE, lead), lambda array: array[:, duels])
    # Class k wins all its duels just where it overtakes the k before it, and none after it overtakes it.
    net = SUM(builder, builder.scale(overtakes, np.sign(np.subtract.outer(*[np.arange(classes)] * 2))), [2])
    chosen = builder.activate(ABOVE, builder.shift(net.reshape(scores.shape), 0.5 - np.arange(classes)))
    return _labelled(builder, Label(builder.name, scores, chosen, np.arange(classes), chosen)).reshape(shape)


def _labelled(builder: Builder, label: Label) -> Variable:
    result = multiply(builder, label.chosen, label.table[:, None])
    builder.labels[result.tensor] = replace(label, result=result)
    return result


def _label_of(call: Call, length: int) -> Label:
    """The second operand, which must be a label whose values index an axis of this length."""
    label = call.builder.labels.get(call.variable(1).tensor)
    if label is None:
        raise InputError("its indices must be constant, or the result of an ArgMax or ArgMin")
    if not ((label.table >= 0) & (label.table < length)).all():
        raise InputError(f"its indices may pass the {length} entries that they choose from")
    return label


def look_up(call: Call, axis: int) -> Variable:
    """The entries of a constant table along `axis`, by a label. Those of a list are a label again."""
    table = call.constant(0, "table")
    label, shape = _label_of(call, table.shape[axis]), call.value(1).shape
    entries, call.dtype = np.moveaxis(table, axis, 0)[label.table.astype(np.intp)], table.dtype
    result = (*table.shape[:axis], *shape, *table.shape[axis + 1 :])
    if entries[0].size == 1:
        return _labelled(call.builder, replace(label, table=entries.ravel())).reshape(result)
    found = multiply(call.builder, label.chosen, entries.reshape(len(entries), -1))
    return call.builder.move(
        found, lambda a: np.moveaxis(a.reshape(-1, *entries.shape[1:]), 0, axis).reshape(result)
    )


def chosen_elements(call: Call, axis: int) -> Variable:
    """Each row's element at its label. Of the scores themselves, that is their maximum."""
    builder, x, shape = call.builder, call.variable(0), call.value(1).shape
    label = _label_of(call, x.shape[axis])
    if shape != (*x.shape[:axis], 1, *x.shape[axis + 1 :]):
        raise InputError(f"computed indices must choose one element along axis {axis}")
    picks = label.table.astype(np.intp)
    rows = builder.move(x, lambda array: np.moveaxis(array, axis, -1).reshape(-1, x.shape[axis])[:, picks])
    if rows == label.scores:
        return MAXIMUM(builder, rows, [1]).reshape(shape)
    return SUM(builder, builder.variable(times(builder, label.chosen, rows)), [1]).reshape(shape)


OPERATORS: dict[str, Operator] = {"ArgMax": partial(_position, 1.0), "ArgMin": partial(_position, -1.0)}
