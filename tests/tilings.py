"""Running Tiler to its end, and comparing its results."""

from collections import deque

import numpy as np

from zonoscope.engine.tiler.run import run_tiles
from zonoscope.engine.tiler.tiles import Tiles


def finish(scene, network, plan, **options):
    (tiling,) = deque(run_tiles(scene, network, plan, **options), maxlen=1)
    assert tiling.complete and tiling.done == tiling.tiles
    return tiling


def assert_same(first, second):
    for name in (*Tiles._fields, "highest", "lower"):
        np.testing.assert_array_equal(getattr(first, name), getattr(second, name), err_msg=name)
    for name in ("plan", "grid", "tiles", "done", "bounded", "complete", "converged", "reason"):
        assert getattr(first, name) == getattr(second, name), name
    assert first.scene.matches(second.scene)
