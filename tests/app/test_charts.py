"""The HoloViews objects hold the engine's numbers."""

import holoviews as hv
import numpy as np
import pytest
import xarray

from tests.random_problems import QUICK, worked_example
from tests.tilings import finish
from zonoscope.app.notebook import charts
from zonoscope.engine import InputError, Options, Tactic, verify
from zonoscope.engine.tiler.plan import Plan
from zonoscope.engine.tiler.storage import save_tiling
from zonoscope.sample_models.scenes import SCENES, shipped_network


@pytest.fixture(scope="module")
def lidar(tmp_path_factory):
    scene, path = SCENES["lidar-far"], tmp_path_factory.mktemp("maps") / "lidar.nc"
    save_tiling(finish(scene, shipped_network(scene), Plan((10, 15))), path)
    return path


def test_a_heatmap_of_fewer_pixels_than_tiles_keeps_the_worst(lidar):
    with xarray.open_dataset(lidar) as stored:
        worst = float(stored.bound.max())
    for size in ((2, 2), (50, 40)):
        image = charts.heatmap(lidar, layer="bound", size=size)[()]
        assert image.data.shape == size[::-1] and image.data.max() == worst


def test_a_zoomed_slice_shows_the_tiles_that_are_there(lidar):
    tiling = charts.load_tiling(lidar)
    chart = charts.heatmap(lidar, layer="bound", fixed={"sign": "circle"})
    sign = tiling.scene.variables[0].labels.index("circle")
    chart.event(x_range=(30, 55), y_range=(0, 45))
    for tile in np.flatnonzero(tiling.low[:, 0] == sign):
        _, x, y = (tiling.low[tile] + tiling.high[tile]) / 2
        if x < 54 and y > 0:
            assert chart[()][x, y] == tiling.bound[tile, 0]


def test_no_lead_takes_the_colour_of_the_other_sign(lidar):
    mapper = hv.render(charts.heatmap(lidar, layer="sampled")).renderers[0].glyph.color_mapper
    edges = np.linspace(mapper.low, mapper.high, len(mapper.palette) + 1)
    red = np.array([int(colour[1:3], 16) > int(colour[3:5], 16) for colour in mapper.palette])
    assert red.any() and not red.all()
    assert edges[:-1][red].min() == pytest.approx(0, abs=1e-9) == edges[1:][~red].max()


def test_the_status_and_the_distribution_are_drawn(lidar):
    assert hv.render(charts.heatmap(lidar, fixed={"sign": "circle"})).title.text == "status, sign = circle"
    assert charts.heatmap(lidar)[()].data.max() == 2  # Verified, undecided, failed.
    assert charts.distribution(lidar)["share"].sum() == pytest.approx(100)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"layer": "gap"}, "this result has status, bound, sampled"),
        ({"axes": ("angle", "speed")}, "no variable 'speed'"),
        ({"fixed": {"angle": 3}}, "is an axis"),
        ({"fixed": {"sign": "star"}}, "expected 'square' or"),
        ({"size": (0, 10)}, "the size"),
    ],
)
def test_a_bad_argument_is_named(lidar, arguments, cause):
    with pytest.raises(InputError, match=cause):
        charts.heatmap(lidar, **arguments)


def test_the_curves_and_the_projection_of_the_worked_example(tmp_path):
    result = verify(worked_example(), Options(Tactic("surgeon"), QUICK))
    assert charts.bounds(result)["bound"] == pytest.approx([-1.9375, 2])
    assert charts.bounds(result.trace).label == "surgeon, unchecked"
    (zonotope,) = (each for each in charts.projection(result, layer=1) if each.label == "abstraction")
    assert (zonotope.range("x"), zonotope.range("y")) == (
        pytest.approx((-2, 4)),
        pytest.approx((-4, 0), abs=1e-9),
    )

    rows = [
        "network,property,result,seconds,fixes,message",
        "a,p,sat,3,0,",
        "b,p,timeout,9,0,",
        "c,p,unsat,1,0,",
    ]
    (tmp_path / "night.csv").write_text("\n".join(rows), encoding="utf-8")
    cactus = charts.cactus(tmp_path / "night.csv")
    assert (cactus.label, hv.render(cactus).renderers[0].data_source.data["seconds"].tolist()) == (
        "night",
        [1, 3],
    )


def test_a_saved_chart_links_to_no_style_sheet(lidar, tmp_path):
    hv.save(charts.heatmap(lidar), tmp_path / "map.html", resources="inline")
    text = (tmp_path / "map.html").read_text(encoding="utf-8")
    assert '"name":"InlineStyleSheet"' in text and '"name":"ImportedStyleSheet"' not in text
