"""The operators, one a file. `op.Op` is their interface."""

from .activation import Activation, Parallelogram
from .concatenate import Concatenate
from .convolution import Convolution
from .dense import Dense
from .exp import CappedExp
from .linear import Linear, Weighted
from .op import Op
from .relu import LeakyReLU, Rectifier, ReLU
from .rounding import Either, Rounding
from .scale import Scale
from .select import Select
from .sigmoid import Sigmoid
from .smooth import Smooth
from .softplus import Softplus
from .sum import Sum
from .tanh import Tanh
