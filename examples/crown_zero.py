"""A domain of one's own: CROWN with a flat lower bound, so that a ReLU is never negative.

zonoscope verify net.onnx prop.vnnlib --domain examples/crown_zero.py:CrownZero
"""

from zonoscope.engine import Domain


class CrownZero(Domain):
    def slopes(self, activation, lower, upper):
        return 0 * lower, activation.chord(lower, upper)
