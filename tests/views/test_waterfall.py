import pytest

from tests.app.tabs import Driver
from zonoscope.sample_models.catalogue import find_sample
from zonoscope.views.debug.waterfall import bars


def test_the_bars_add_up_to_the_bound_and_an_unfolded_one_to_its_parts():
    with Driver(find_sample("mnist-3x50").problem()) as driver:
        scene = driver("step")("unfold", 0)("unfold", 5).store.gather()
    *steps, total = bars(scene, scene.state, scene.bound)
    top = [bar for bar in steps if bar.depth == 0]
    assert [bar.label for bar in top[:2]] == ["centre", "splits"]
    assert sum(bar.amount for bar in top) == pytest.approx(total.amount, abs=1e-6)
    assert total.amount == scene.bound.value
    opened = [bar for bar in top if bar.label.startswith("▾")]
    assert len(opened) == 2
    assert sum(bar.amount for bar in steps if bar.depth == 1) == pytest.approx(
        sum(bar.amount for bar in opened)
    )
