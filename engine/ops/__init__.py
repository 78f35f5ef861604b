"""The operators, one a file. `op.Op` is their interface."""

from .activation import Activation, Parallelogram
from .concatenate import Concatenate
from .convolution import Convolution
from .curve import Curve
from .dense import Dense
from .erf import Erf
from .exp import CappedExp, Exp
from .gated import Gated, Gelu, HardSwish, Mish, Silu, TanhGelu
from .jump import Jump
from .linear import Linear, Weighted
from .log import Log
from .op import Op
from .power import Power
from .product import Product
from .relu import LeakyReLU, Rectifier, ReLU
from .rounding import Either, Rounding
from .scale import Scale
from .select import Select
from .selu import Selu
from .sigmoid import Sigmoid
from .sinusoid import Cosine, Sine, Sinusoid
from .smooth import Smooth
from .softplus import Softplus
from .sparse import Sparse
from .sum import Sum
from .tanh import Tanh
