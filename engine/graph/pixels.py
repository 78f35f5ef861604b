"""Which input of a network is which pixel."""

import math

import numpy as np

from .network import Layout, Network

_SMALLEST_SIDE = 4
_SMALLEST_FLAT_SIDE = 8


def pixel_positions(network: Network, flat_channels_last: bool = False) -> np.ndarray | None:
    """The inputs arranged [channels, height, width], if they are an image or a flattened square one.

    A flat input does not tell where its channels are, so the caller does.
    """
    positions = np.arange(network.size(0)).reshape([size for size in network.input_shape if size > 1] or [1])
    if positions.ndim == 1:
        for channels in (1, 3):
            side = math.isqrt(positions.size // channels)
            if channels * side * side == positions.size and side >= _SMALLEST_FLAT_SIDE:
                last = np.moveaxis(positions.reshape(side, side, channels), -1, 0)
                return last if flat_channels_last else positions.reshape(channels, side, side)
        return None
    if positions.ndim == 2:
        positions = positions[None]
    elif positions.ndim == 3 and (network.input_layout is Layout.CHANNELS_LAST or len(positions) != 3):
        positions = np.moveaxis(positions, -1, 0)
    fits = positions.ndim == 3 and len(positions) in (1, 3) and min(positions.shape[1:]) >= _SMALLEST_SIDE
    return positions if fits else None
