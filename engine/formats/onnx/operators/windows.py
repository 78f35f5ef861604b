"""The geometry of a sliding window, which convolutions and poolings share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ....errors import InputError
from ..call import Call
from ..limits import checked
from ..parsing import Array


@dataclass(frozen=True)
class Window:
    """A sliding window along one axis of `size` elements, padded with `before` and `after` more."""

    size: int
    kernel: int
    stride: int = 1
    dilation: int = 1
    before: int = 0
    after: int = 0

    @property
    def span(self) -> int:
        return self.dilation * (self.kernel - 1) + 1

    @property
    def padded(self) -> int:
        return self.before + self.size + self.after

    @property
    def count(self) -> int:
        """The number of positions at which the window fits."""
        return (self.padded - self.span) // self.stride + 1

    def positions(self) -> Array:
        """The input position [kernel, count] that each tap reads. Padding lies outside [0, size)."""
        checked([self.kernel, self.count])
        taps = self.dilation * np.arange(self.kernel)[:, None]
        return np.asarray(taps + self.stride * np.arange(self.count) - self.before)

    def rounded_up(self) -> "Window":
        """With `ceil_mode`'s padding for a last, partial window, unless that would start past the input."""
        spare = (self.padded - self.span) % self.stride
        if not spare or self.count * self.stride >= self.before + self.size:
            return self
        return replace(self, after=self.after + self.stride - spare)


def per_axis(call: Call, name: str, count: int, least: int) -> list[int]:
    """An attribute of `count` integers, none below `least`, which is also their default."""
    numbers = call.integers(name, []) or [least] * count
    if len(numbers) != count or min(numbers) < least:
        raise InputError(f"the attribute {name} = {numbers} must be {count} integers of at least {least}")
    checked([max(numbers)])
    return numbers


def auto_pad(call: Call) -> str:
    mode = call.choice("auto_pad", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")
    if mode != "NOTSET" and any(call.integers("pads", [])):
        raise InputError(f"the attribute pads cannot be used together with auto_pad = {mode!r}")
    return mode


def split_padding(total: int, mode: str) -> tuple[int, int]:
    """The padding before and after. An odd element goes after only for SAME_UPPER."""
    before = total // 2 if mode == "SAME_UPPER" else total - total // 2
    return before, total - before


def explicit_windows(call: Call, sizes: Sequence[int], kernel: Sequence[int]) -> list[Window]:
    """One window for each spatial axis, from the node's strides, dilations and explicit pads."""
    count = len(sizes)
    if len(kernel) != count or min(kernel) < 1 or call.integers("kernel_shape", kernel) != list(kernel):
        raise InputError(
            f"the kernel {list(kernel)} does not fit kernel_shape or an image of size {list(sizes)}"
        )
    pads = per_axis(call, "pads", 2 * count, 0)
    strides, dilations = per_axis(call, "strides", count, 1), per_axis(call, "dilations", count, 1)
    return list(map(Window, sizes, kernel, strides, dilations, pads[:count], pads[count:]))


def padded_windows(call: Call, sizes: Sequence[int], kernel: Sequence[int]) -> list[Window]:
    """`explicit_windows`, with the padding that `auto_pad` asks for."""
    windows, mode = explicit_windows(call, sizes, kernel), auto_pad(call)
    if mode.startswith("SAME"):
        for axis, window in enumerate(windows):
            last_start = (window.size - 1) // window.stride * window.stride
            before, after = split_padding(max(last_start + window.span - window.size, 0), mode)
            windows[axis] = replace(window, before=before, after=after)
    return windows


def check_fit(windows: Sequence[Window]) -> None:
    if any(window.count < 1 for window in windows):
        spans, sizes = [window.span for window in windows], [window.padded for window in windows]
        raise InputError(f"its window, of size {spans}, is larger than the padded input, of size {sizes}")
