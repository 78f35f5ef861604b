"""The geometry of a sliding window, which convolutions and poolings share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ....errors import InputError
from ..call import Call
from ..limits import checked
from ..parsing import Array


@dataclass(frozen=True)
class Slide:
    """A window's movement along one axis of `size` elements, padded with `before` and `after` more."""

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
    def stops(self) -> int:
        """The number of windows that fit."""
        return (self.padded - self.span) // self.stride + 1

    def positions(self) -> Array:
        """The input position [kernel, stops] that each tap reads. Padding lies outside [0, size)."""
        checked([self.kernel, self.stops])
        taps = self.dilation * np.arange(self.kernel)[:, None]
        return np.asarray(taps + self.stride * np.arange(self.stops) - self.before)

    def rounded_up(self) -> "Slide":
        """With padding for a last, partial window, unless that would start past the input."""
        spare = (self.padded - self.span) % self.stride
        if not spare or self.stops * self.stride >= self.before + self.size:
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


def shared_out(total: int, mode: str) -> tuple[int, int]:
    """Padding for the two ends. An odd element goes to the end only for SAME_UPPER."""
    before = total // 2 if mode == "SAME_UPPER" else total - total // 2
    return before, total - before


def written_slides(call: Call, sizes: Sequence[int], kernel: Sequence[int]) -> list[Slide]:
    """The strides, dilations and explicit pads of a node, one slide for each axis of the position."""
    count = len(sizes)
    if len(kernel) != count or min(kernel) < 1 or call.integers("kernel_shape", kernel) != list(kernel):
        raise InputError(
            f"the kernel {list(kernel)} does not fit kernel_shape or an image of size {list(sizes)}"
        )
    pads = per_axis(call, "pads", 2 * count, 0)
    strides, dilations = per_axis(call, "strides", count, 1), per_axis(call, "dilations", count, 1)
    return [
        Slide(*row) for row in zip(sizes, kernel, strides, dilations, pads[:count], pads[count:], strict=True)
    ]


def slides_of(call: Call, sizes: Sequence[int], kernel: Sequence[int]) -> list[Slide]:
    """The same, with any automatic padding worked out."""
    slides, mode = written_slides(call, sizes, kernel), auto_pad(call)
    if mode.startswith("SAME"):
        for axis, slide in enumerate(slides):
            last_start = (slide.size - 1) // slide.stride * slide.stride
            before, after = shared_out(max(last_start + slide.span - slide.size, 0), mode)
            slides[axis] = replace(slide, before=before, after=after)
    return slides


def check_fit(slides: Sequence[Slide]) -> None:
    if any(slide.stops < 1 for slide in slides):
        spans, sizes = [slide.span for slide in slides], [slide.padded for slide in slides]
        raise InputError(f"its window, of size {spans}, is larger than the padded input, of size {sizes}")
