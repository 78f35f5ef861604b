import pytest
import torch

from zonoscope.engine.ops import CappedExp, LeakyReLU, Rectifier, ReLU, Sigmoid, Softplus, Tanh

ALL = [ReLU(), LeakyReLU(0.01), LeakyReLU(0.9), Sigmoid(), Tanh(), Softplus(), CappedExp()]
SMOOTH = [activation for activation in ALL if not isinstance(activation, Rectifier)]
EPSILON = torch.finfo(torch.float64).eps
UNDERFLOW = 1e-300

# Every pair of these is a range: of no width, one float wide, tiny, ordinary, saturated and vast.
MAGNITUDES = torch.tensor(
    [1e-200, 1e-17, 1e-8, 1e-4, 0.3, 1, 2.5, 7, 20, 37, 400, 750, 1e9, 1e150], dtype=torch.float64
)
ENDS = torch.cat([MAGNITUDES, MAGNITUDES * (1 + EPSILON), MAGNITUDES * 1.001])
LOWER, UPPER = torch.combinations(
    torch.cat([-ENDS, torch.zeros(1), ENDS]).sort().values, with_replacement=True
).T


def samples():
    """Points [samples, ranges], evenly spread over each range and densely where the functions bend."""
    shares = torch.linspace(0, 1, 41, dtype=torch.float64)[:, None]
    bends = torch.linspace(-12, 12, 97, dtype=torch.float64)[:, None].expand(-1, len(LOWER))
    return torch.cat([LOWER * (1 - shares) + UPPER * shares, bends]).clamp(LOWER, UPPER)


def one(number):
    return torch.tensor([number], dtype=torch.float64)


@pytest.mark.parametrize("activation", ALL, ids=repr)
def test_the_parallelogram_holds_the_graph(activation):
    x, (slope, offset, noise) = samples(), activation.relax(LOWER, UPPER)
    assert torch.stack([slope, offset, noise]).isfinite().all()
    assert (noise >= 0).all()
    terms = slope * torch.maximum(-LOWER, UPPER) + offset.abs() + noise
    assert ((activation(x) - slope * x - offset).abs() <= noise + 4 * EPSILON * terms + UNDERFLOW).all()


@pytest.mark.parametrize("activation", ALL, ids=repr)
def test_a_decided_range_has_no_noise(activation):
    decided = ~activation.unstable(LOWER, UPPER)
    assert decided[LOWER == UPPER].all()
    assert (activation.relax(LOWER, UPPER).noise <= EPSILON * activation(UPPER).abs())[decided].all()


@pytest.mark.parametrize("activation", ALL, ids=repr)
def test_slopes_bound_the_derivative(activation):
    x, (least, greatest) = samples(), activation.slope_range(LOWER, UPPER)
    derivative = activation.derivative(x)
    within = (least * (1 - 4 * EPSILON) <= derivative) & (derivative <= greatest * (1 + 4 * EPSILON))
    assert (within | (x == 0)).all()
    assert (least >= 0).all()


@pytest.mark.parametrize("activation", ALL, ids=repr)
def test_the_derivative_is_the_functions_own(activation):
    x = torch.linspace(-6, 6, 40, dtype=torch.float64)
    difference = (activation(x + 1e-6) - activation(x - 1e-6)) / 2e-6
    torch.testing.assert_close(activation.derivative(x), difference, rtol=0, atol=1e-8)


@pytest.mark.parametrize("activation", SMOOTH, ids=repr)
@pytest.mark.parametrize("width", [1, 1e-2, 1e-5])
def test_smooth_noise_shrinks_with_the_square_of_the_width(activation, width):
    lower = torch.linspace(-5, 5, 101, dtype=torch.float64)
    assert activation.relax(lower, lower + width).noise.max() <= width**2 / 16 + 8 * EPSILON


def test_relaxations_worked_by_hand():
    assert [x.item() for x in ReLU().relax(one(-1), one(3))] == [0.75, 0.375, 0.375]
    assert [x.item() for x in LeakyReLU(0.5).relax(one(-1), one(3))] == [0.875, 0.1875, 0.1875]


@pytest.mark.parametrize("alpha", [-0.1, 0, 1, 2])
def test_a_leaky_relu_is_increasing_and_convex(alpha):
    with pytest.raises(ValueError, match="strictly between 0 and 1"):
        LeakyReLU(alpha)
