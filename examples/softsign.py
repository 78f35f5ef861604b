"""An operator of one's own: ONNX's Softsign.

zonoscope verify net.onnx prop.vnnlib --operator examples/softsign.py:Softsign
"""

from zonoscope.engine import Activation


class Softsign(Activation):
    onnx = ("Softsign",)
    inflections = (0.0,)

    def forward(self, x):
        return x / (1 + x.abs())
