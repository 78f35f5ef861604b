"""A Hypothesis strategy for small random torch modules, and their export to ONNX."""

import warnings
from pathlib import Path
from typing import NamedTuple

import torch
from hypothesis import strategies as st
from torch import Tensor, nn


class Example(NamedTuple):
    """A module in evaluation mode, and the shape of its input, with a batch of 1."""

    module: nn.Module
    input_shape: tuple[int, ...]


class Residual(nn.Sequential):
    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


class Joined(nn.Sequential):
    """The input and a branch, side by side along the channels."""

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([x, super().forward(x)], dim=1)


class EveryOther(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x[..., ::2]


class View(nn.Module):
    """Flattening by arithmetic on the shape."""

    def forward(self, x: Tensor) -> Tensor:
        return x.reshape(x.size(0), -1)


_PIECEWISE_LINEAR = (nn.ReLU, nn.ReLU6, nn.PReLU, nn.Hardtanh, lambda: nn.LeakyReLU(0.2))
_SMOOTH = (nn.Sigmoid, nn.Tanh)


@st.composite
def modules(draw: st.DrawFn, smooth: bool = True) -> Example:
    """Up to three image blocks, then up to two dense ones, then 2 to 4 outputs. Weights follow a drawn seed.

    Without `smooth`, every activation is piecewise linear.
    """
    activations = st.sampled_from(_PIECEWISE_LINEAR + _SMOOTH * smooth)
    image = draw(st.tuples(st.just(1), st.integers(1, 3), st.integers(3, 6), st.integers(3, 6)))
    shape = image if draw(st.integers(0, 3)) < 3 else (1, draw(st.integers(1, 6)))
    module = nn.Sequential().eval()

    def output_shape() -> torch.Size:
        return module.eval()(torch.zeros(shape)).shape

    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(draw(st.integers(0, 2**16)))
        if len(shape) > 2:
            for _ in range(draw(st.integers(1, 3))):
                module.append(draw(_image_blocks(output_shape(), activations)))
            module.append(draw(st.sampled_from([nn.Flatten, View]))())
        for _ in range(draw(st.integers(0, 2))):
            module.append(draw(_dense_blocks(output_shape()[1], activations)))
        module.append(nn.Linear(output_shape()[1], draw(st.integers(2, 4)), bias=draw(st.booleans())))
        if smooth and draw(st.integers(0, 3)) == 3:
            module.append(draw(st.sampled_from([nn.Softmax, nn.LogSoftmax]))(dim=1))
        for layer in module.modules():
            if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
                layer.running_var.uniform_(0.5, 2)
                for tensor in (layer.running_mean, layer.weight, layer.bias):
                    tensor.normal_()
    return Example(module.eval(), shape)


@st.composite
def _image_blocks(draw: st.DrawFn, shape: torch.Size, activations: st.SearchStrategy) -> nn.Module:
    channels, side = shape[1], min(shape[2:])
    kernel, stride = draw(st.integers(1, min(side, 3))), draw(st.integers(1, 2))
    window = {"kernel_size": kernel, "stride": stride, "padding": draw(st.integers(0, kernel // 2))}
    flag, filters, activation = draw(st.booleans()), draw(st.integers(1, 3)), draw(activations)
    blocks = {
        "conv": lambda: nn.Sequential(nn.Conv2d(channels, filters, **window, bias=flag), activation()),
        "max": lambda: nn.MaxPool2d(**window),
        "residual": lambda: Residual(nn.Conv2d(channels, channels, 3, padding=1), activation()),
        "average": lambda: nn.AvgPool2d(**window, count_include_pad=flag),
        "normalised": lambda: nn.Sequential(
            nn.Conv2d(channels, channels, **window, groups=channels), nn.BatchNorm2d(channels), activation()
        ),
        "joined": lambda: Joined(nn.Conv2d(channels, filters, 1), activation()),
        "transposed": lambda: nn.ConvTranspose2d(channels, filters, **window, bias=flag),
        "global": lambda: nn.AdaptiveAvgPool2d(1),
        "padded": lambda: nn.ReplicationPad2d((1, 0, 0, 1)) if flag else nn.ConstantPad2d((0, 1, 1, 0), 0.5),
        "upsampled": lambda: nn.Upsample(scale_factor=(2, 1)),
        "sliced": EveryOther,
    }
    return blocks[draw(st.sampled_from(list(blocks)))]()


@st.composite
def _dense_blocks(draw: st.DrawFn, inputs: int, activations: st.SearchStrategy) -> nn.Module:
    width, activation = draw(st.integers(1, 6)), draw(activations)
    blocks = {
        "plain": lambda: nn.Sequential(nn.Linear(inputs, width), activation()),
        "normalised": lambda: nn.Sequential(
            nn.Linear(inputs, width, bias=False), activation(), nn.BatchNorm1d(width), nn.Dropout()
        ),
        "residual": lambda: Residual(nn.Linear(inputs, width), activation(), nn.Linear(width, inputs)),
        "joined": lambda: Joined(nn.Linear(inputs, width), activation()),
    }
    return blocks[draw(st.sampled_from(list(blocks)))]()


def export(example: Example, path: Path, dynamo: bool, dynamic_batch: bool = False) -> Path:
    """Write the module with one of torch's two exporters. `dynamo` takes seconds, and writes a side file."""
    options = {}
    if dynamic_batch:
        options = {"input_names": ["input"], "dynamic_axes": {"input": {0: "batch"}}}
    with warnings.catch_warnings(action="ignore"):
        inputs = (torch.zeros(example.input_shape),)
        torch.onnx.export(example.module, inputs, path, dynamo=dynamo, verbose=False, **options)
    return path
