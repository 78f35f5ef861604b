import io
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import xarray

from tests.scenes import BARS, SIMULATOR, Simulator, linear_network
from tests.tilings import assert_same, finish
from zonoscope.engine.errors import InputError
from zonoscope.engine.tiler import Quantity, Variable
from zonoscope.engine.tiler.plan import Plan
from zonoscope.engine.tiler.storage import is_tiling, load_tiling, read_tiling, save_tiling, tiling_bytes
from zonoscope.engine.tiler.tiles import Status
from zonoscope.sample_models.scenes import find_scene

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def grid():
    return finish(find_scene(BARS), linear_network(np.eye(2)), Plan((0.2, 0.1)), reference="scenes:Bars")


@pytest.fixture(scope="module")
def refined():
    return finish(find_scene(BARS), linear_network(np.eye(2)), Plan((0.1,), gap=0.005))


@pytest.fixture(scope="module")
def sampled():
    return finish(find_scene(SIMULATOR), linear_network([[1, 0]]), Plan((0.25,)))


@pytest.mark.parametrize("kind", ["grid", "refined", "sampled"])
def test_a_result_comes_back_the_same(request, tmp_path, kind):
    tiling, path = request.getfixturevalue(kind), tmp_path / "map.nc"
    save_tiling(tiling, path)
    loaded = load_tiling(path)
    assert_same(loaded, tiling)
    assert (loaded.scene, loaded.seconds) == (tiling.scene, tiling.seconds)
    assert loaded.network.original.onnx == tiling.network.original.onnx
    assert is_tiling(path.read_bytes()[:4]) and not is_tiling(tiling.network.original.onnx)
    assert [file.name for file in tmp_path.iterdir()] == ["map.nc"]


def test_xarray_opens_a_grid_as_a_grid(grid, sampled, tmp_path):
    save_tiling(grid, tmp_path / "map.nc")
    with xarray.open_dataset(tmp_path / "map.nc") as dataset:
        assert dataset.status.dims == ("side", "light", "glare")
        assert dataset.light_bounds.values[0] == pytest.approx([0.2, 0.4])
        tile = dataset.sel(side="left").sel(light=0.9, glare=0.05, method="nearest")
        assert tile.bound.item() == pytest.approx(0.1 - 0.8, abs=1e-5) and tile.status == Status.VERIFIED
        assert dataset.status.flag_meanings.split()[Status.VERIFIED] == "verified"
    dataset = xarray.load_dataset(io.BytesIO(tiling_bytes(sampled)))
    assert dataset.sampled.sel(output="a").max() == sampled.lower[0] and "not certified" in dataset.title


@pytest.mark.parametrize(
    "names", [("bound", "bound_"), ("θ / 2", "φ / 2"), ("a", "a_bounds"), ("", "string1")]
)
def test_any_names_can_be_saved(names):
    class Named(Simulator):
        name = "模拟"
        variables = (Variable(names[0], 0, 1, "°"), Variable(names[1], -1, 1, "days since 2000-01-01"))
        outputs = (Quantity("δ", "µm"),)

    tiling = finish(Named(), linear_network([[1, 0]]), Plan((0.5,)))
    assert read_tiling(tiling_bytes(tiling)).scene == tiling.scene
    assert xarray.load_dataset(io.BytesIO(tiling_bytes(tiling))).output.item() == "δ"


def test_format_1_stays_readable():
    tiling = load_tiling(Path(__file__).parent / "format_1.nc")
    assert (tiling.scene.name, tiling.scene.classes, tiling.grid) == ("bars", ("left", "right"), (2, 4, 2))
    assert tiling.plan == Plan((1, 0.2, 0.2), correlated=False) and tiling.complete
    assert tiling.upper == pytest.approx([0.2], abs=1e-5)
    assert tiling.shares[Status.FAILED] == pytest.approx(1 / 16)
    assert tiling.network.original(np.array([1.0, 2.0])).tolist() == [1, 2]


def edited(attribute, **changes):
    return lambda d: d.assign_attrs({attribute: json.dumps(json.loads(d.attrs[attribute]) | changes)})


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda d: d.drop_attrs(), "not a Tiler result"),
        (lambda d: d.assign_attrs(zonoscope_tiler_format=3), "format 3"),
        (lambda d: d.assign_attrs(scene="[" * 10**5), "result is damaged: the attribute scene is not JSON"),
        (lambda d: d.drop_vars("witness"), "no variable witness"),
        (lambda d: d.isel(light=slice(1, None)), "expected float64"),
        (lambda d: d.assign(bound=d.bound.astype("f4")), "bound is float32"),
        (lambda d: d.assign(bound=d.bound - 1), "not those that were saved"),
        (edited("scene", classes=["a", "b", "c"]), "output_low"),
        (edited("scene", shape=[3]), "inputs and outputs"),
        (edited("scene", variables=[{"name": 1}]), "result is damaged: expected text for name"),
        (edited("scene", certified=False), "status"),
        (edited("plan", cell=[1, 1e-300, 1]), "more than"),
        (edited("plan", cell=[1]), "do not suit"),
        (edited("plan", cell=[1, "wide", 1]), "a finite number for an item in cell"),
        (edited("plan", gap=-1), "gap is -1"),
        (edited("run", seconds=float("nan")), "a finite number for seconds"),
    ],
)
def test_edited_files_are_refused(grid, edit, cause):
    dataset = edit(xarray.load_dataset(io.BytesIO(tiling_bytes(grid))))
    with pytest.raises(InputError, match=cause):
        read_tiling(bytes(dataset.to_netcdf(engine="scipy")))


def test_half_a_surrogate_pair_never_reaches_a_page(grid):
    dataset = xarray.load_dataset(io.BytesIO(tiling_bytes(grid)))
    dataset = edited("scene", name="a\ud800", classes=["\udc00", "b"])(dataset)
    scene = read_tiling(bytes(dataset.to_netcdf(engine="scipy"))).scene
    assert (scene.name, scene.classes) == ("a?", ("?", "b"))


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("high", 9, "outside"),
        ("low", (0, 0.25, 0), "add up"),
        ("bound", np.nan, "agree"),
        ("status", 77, "status"),
    ],
)
def test_impossible_tiles_are_refused(refined, name, value, cause):
    changed = refined.column(name).copy()
    changed[0] = value
    forged = replace(refined, column=lambda asked: changed if asked == name else refined.column(asked))
    with pytest.raises(InputError, match=cause):
        read_tiling(tiling_bytes(forged))


def test_damage_is_refused_or_leaves_the_numbers_alone(grid):
    data, random, refused = tiling_bytes(grid), np.random.default_rng(0), 0
    for place in random.integers(len(data), size=150):
        with pytest.raises(InputError):
            read_tiling(data[: min(place, len(data) - 4)])
        try:
            tiling = read_tiling(
                data[:place] + bytes([data[place] ^ random.integers(1, 256)]) + data[place + 1 :]
            )
        except InputError:
            refused += 1
        else:
            np.testing.assert_array_equal(tiling.bound, grid.bound)
    assert refused > 100


def test_errors_name_the_file(grid, tmp_path):
    (tmp_path / "other.nc").write_bytes(b"\x89HDF\r\n\x1a\n")
    for name, cause in (("gone.nc", "file not found"), ("other.nc", "this is not a Tiler result")):
        with pytest.raises(InputError, match=f"{name}: {cause}"):
            load_tiling(tmp_path / name)
    with pytest.raises(InputError, match="cannot be written"):
        save_tiling(grid, tmp_path / "gone" / "map.nc")
