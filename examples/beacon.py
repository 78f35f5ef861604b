"""A scene of one's own: a blurred spot of light on a 12 × 12 sensor, whose position a network must find.

python examples/train_beacon.py beacon.onnx
zonoscope tile examples/beacon.py:Beacon --network beacon.onnx
"""

import numpy as np

from zonoscope.engine.tiler import Quantity, RenderedScene, Variable

ROWS, COLUMNS = np.mgrid[0:12, 0:12] - 5.5  # The centre of each pixel.


class Beacon(RenderedScene):
    name = "beacon"
    variables = (
        Variable("x", -3, 3, "pixels"),
        Variable("y", -3, 3, "pixels"),
        Variable("blur", 1, 2, "pixels"),
    )
    shape = (12, 12)
    outputs = (Quantity("x", "pixels"), Quantity("y", "pixels"))
    noise = 0.002  # The bounds also hold if each pixel is off by this much.

    def render(self, x, y, blur):
        """The image. Called with intervals, the same formula encloses every image of a tile."""
        squared_distance = (COLUMNS - x) ** 2 + (ROWS - y) ** 2
        return np.exp(-squared_distance / (2 * blur**2))

    def answer(self, x, y, blur):
        """What the network should say."""
        return x, y
