import pytest
import torch

from zonoscope.engine.ops import Concatenate, Convolution, Dense, Scale, Select, Sum

GENERATOR = torch.Generator().manual_seed(0)


def random(*shape):
    return torch.randn(shape, dtype=torch.float64, generator=GENERATOR)


OPERATIONS = {
    "dense": (Dense(random(3, 4), bias=random(3)), [4]),
    "scale": (Scale(random(4)), [4]),
    "convolution": (Convolution(random(3, 2, 2, 3), (2, 4, 5)), [40]),
    "strided convolution": (
        Convolution(random(4, 1, 2, 2), (2, 6, 5), (3, 2), (1, 0, 0, 2), (1, 2), 2),
        [60],
    ),
    "pooling": (Convolution(torch.full((3, 1, 2, 2), 0.25).double(), (3, 5, 4), (2, 2), groups=3), [60]),
    "select": (Select(torch.tensor([3, 0, 0, 2, 3]), 5), [5]),
    "shift": (Sum(bias=random(3)), [3]),
    "sum": (Sum(3), [2, 2, 2]),
    "concatenate": (Concatenate((2, 3)), [2, 3]),
}
each_operation = pytest.mark.parametrize(("operation", "sizes"), OPERATIONS.values(), ids=OPERATIONS)


def matrix(operation, sizes):
    """The linear part as [inputs, outputs]."""
    return operation.map(*torch.eye(sum(sizes), dtype=torch.float64).split(sizes, dim=1))


@each_operation
def test_the_transpose_is_the_matrix_transposed(operation, sizes):
    forward = matrix(operation, sizes)
    rows = random(2, forward.shape[1])
    parts = operation.transpose(rows)
    assert [part.shape for part in parts] == [(2, size) for size in sizes]
    torch.testing.assert_close(torch.cat(parts, dim=1), rows @ forward.T)


@each_operation
def test_absolute_takes_the_magnitude_of_each_entry(operation, sizes):
    assert torch.equal(matrix(operation.absolute, sizes), matrix(operation, sizes).abs())


@each_operation
def test_calling_adds_the_bias_to_the_map(operation, sizes):
    inputs = random(2, sum(sizes))
    expected = inputs @ matrix(operation, sizes) + (0 if operation.bias is None else operation.bias)
    torch.testing.assert_close(operation(*inputs.split(sizes, dim=1)), expected)


@each_operation
def test_an_empty_batch_keeps_its_width(operation, sizes):
    outputs = operation.map(*random(0, sum(sizes)).split(sizes, dim=1))
    assert outputs.shape == (0, matrix(operation, sizes).shape[1])
    assert [part.shape for part in operation.transpose(outputs)] == [(0, size) for size in sizes]
