import numpy as np
import pytest

from tests.scenes import BARS, linear_network
from tests.tilings import finish
from zonoscope.engine.errors import InputError
from zonoscope.engine.tiler.plan import Plan
from zonoscope.engine.tiler.raster import rasterise
from zonoscope.engine.tiler.run import run_tiles
from zonoscope.sample_models.scenes import find_scene

WHOLE = (0.2, 1, 0, 0.4)


@pytest.fixture(scope="module")
def tiling():
    """Tiles of several sizes, over the side (discrete), the light and the glare."""
    found = finish(find_scene(BARS), linear_network(np.eye(2)), Plan((0.1,), gap=0.001))
    assert len(np.unique(found.volume.round(9))) > 2
    return found


def naive(tiling, values, axes, frame, width, height, fixed):
    pad = np.array([0.5 * variable.discrete for variable in tiling.scene.variables])
    low, high = tiling.low - pad, tiling.high + pad
    xs, ys = np.linspace(*frame[:2], width + 1), np.linspace(*frame[2:], height + 1)
    (i, j), image = axes, np.full((height, width), np.nan)
    for row, column in np.ndindex(height, width):
        meets = (low[:, i] < xs[column + 1]) & (xs[column] < high[:, i])
        meets &= (low[:, j] < ys[row + 1]) & (ys[row] < high[:, j])
        for axis, value in fixed.items():
            meets &= (low[:, axis] <= value) & (value <= high[:, axis])
        image[row, column] = np.fmax.reduce(values[meets], initial=np.nan)
    return image


@pytest.mark.parametrize("seed", range(12))
def test_against_naive_code(tiling, seed):
    random = np.random.default_rng(seed)
    values = np.where(random.random(tiling.tiles) < 0.2, np.nan, random.normal(size=tiling.tiles))
    i, j, other = random.permutation(3)
    variables = tiling.scene.variables
    frame = tuple(
        np.sort([random.uniform(variables[k].low - 0.1, variables[k].high + 0.1, 2) for k in (i, j)]).flat
    )
    fixed = {other: random.uniform(variables[other].low, variables[other].high)} if seed % 2 else {}
    arguments = (tiling, values, (i, j), frame, *random.integers(1, 25, 2), fixed)
    image, tiles = rasterise(*arguments)
    np.testing.assert_array_equal(image, naive(*arguments))
    np.testing.assert_array_equal(image, np.where(tiles >= 0, values[tiles], np.nan))


@pytest.mark.parametrize("size", [1, 3, 64, 500])
def test_no_peak_is_hidden(tiling, size):
    for tile in (0, tiling.tiles - 1, *np.argsort(tiling.volume)[:5]):
        image, tiles = rasterise(tiling, np.arange(tiling.tiles) == tile, (1, 2), WHOLE, size, size)
        assert image.max() == 1 and (tiles[image == 1] == tile).all()
        (_, wide, tall), covered = tiling.high[tile] - tiling.low[tile], (image == 1).sum()
        assert (
            wide * tall * size**2 / 0.32
            <= covered + 1e-6
            <= (wide * size / 0.8 + 2.1) * (tall * size / 0.4 + 2.1)
        )


def test_one_variable_fills_the_height(tiling):
    image, _ = rasterise(tiling, tiling.low[:, 0], (0, 0), (-0.5, 1.5, 0, 1), 2, 3)
    assert image.tolist() == [[0, 1]] * 3


def test_pending_tiles_are_left_out():
    started = next(run_tiles(find_scene(BARS), linear_network(np.eye(2)), Plan((0.1,))))
    image, tiles = rasterise(started, started.status, (1, 2), WHOLE, 4, 4)
    assert np.isnan(image).all() and (tiles == -1).all()


@pytest.mark.parametrize(
    ("extra", "axes", "frame", "cause"),
    [
        (1, (1, 2), WHOLE, "shape"),
        (0, (1, 3), WHOLE, "does not exist"),
        (0, (1, 2), (0, np.nan, 0, 1), "frame"),
    ],
)
def test_bad_requests(tiling, extra, axes, frame, cause):
    with pytest.raises(InputError, match=cause):
        rasterise(tiling, np.zeros(tiling.tiles + extra), axes, frame, 4, 4)
