"""A user's scene, found by name."""

import pickle
import sys

import numpy as np
import pytest

from tests.scenes import BEACON, EXAMPLES
from zonoscope.engine import InputError
from zonoscope.sample_models.scenes import SCENES, find_scene, shipped_network

SOURCE = """
from zonoscope.engine.tiler import Quantity, Scene, Variable
from zonoscope.sample_models.scenes.road import Road

class Ramp(Scene):
    variables, shape, outputs = [Variable("a", 0, 1)], [1], [Quantity("a")]

    def observe(self, states):
        return states / 3

    def truth(self, states):
        return states[:, 0]

class Needy(Ramp):
    def __init__(self, size):
        self.size = size

ramp, noisy_road, number = Ramp(), Road(noise=0.01), 3
ramp.helper = lambda: "which cannot be pickled"
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "my_scenes.py").write_text(SOURCE, encoding="utf-8")
    (tmp_path / "broken.py").write_text("x = 1\nx / 0\n", encoding="utf-8")
    (tmp_path / "leaving.py").write_text("raise SystemExit(0)\n", encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield tmp_path
    sys.modules.pop("my_scenes", None)


@pytest.mark.parametrize(
    "name", ["my_scenes:Ramp", "my_scenes:ramp", "my_scenes.py:Ramp", "./my_scenes.py:ramp"]
)
def test_a_class_or_an_instance_in_a_module_or_a_file(folder, name):
    scene = find_scene(name)
    assert (scene.name, scene.certified, scene.correlated) == ("Ramp", False, False)
    assert scene.observe(np.ones((1, 1))).tolist() == [[float(np.float32(1 / 3))]]
    assert scene.truth(np.ones((2, 1))).shape == (2, 1)
    assert shipped_network(scene) is None


def test_a_shipped_scene_with_other_settings_keeps_its_network(folder):
    assert find_scene("road") is SCENES["road"]
    scene = find_scene("my_scenes:noisy_road")
    assert (scene.noise, shipped_network(scene).size(0)) == (0.01, 1024)


def test_a_changed_file_is_run_again(folder):
    assert find_scene("my_scenes.py:Ramp").variables[0].high == 1
    (folder / "my_scenes.py").write_text(SOURCE.replace('"a", 0, 1', '"a", 0, 2'), encoding="utf-8")
    assert find_scene("my_scenes.py:Ramp").variables[0].high == 2


def test_a_users_scene_reaches_a_process_in_another_folder(folder, monkeypatch):
    """Such a process has neither the modules nor the way to them. test_workers.py has a real one."""
    search_path = sys.path.copy()
    parcel = pickle.dumps([find_scene(name) for name in ("my_scenes:ramp", "my_scenes.py:ramp", BEACON)])
    for name in [name for name in sys.modules if name.startswith(("my_scenes", "beacon"))]:
        monkeypatch.delitem(sys.modules, name)
    sys.path[:] = search_path
    monkeypatch.chdir(folder.parent)
    assert [scene.name for scene in pickle.loads(parcel)] == ["Ramp", "Ramp", "beacon"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("street", "no scene 'street'; expected one of road, lidar"),
        ("my_scenes.py:", "module:Name"),
        ("absent.py:Ramp", "absent.py does not exist"),
        ("absent:Ramp", "No module named 'absent'"),
        ("my_scenes:Slope", "nothing named Slope"),
        ("my_scenes:number", "not a scene"),
        ("my_scenes:Needy", r"Needy\(\) failed.*size"),
        ("broken.py:Ramp", r"broken.py, line 2\): ZeroDivisionError"),
        ("leaving.py:Ramp", "SystemExit"),
    ],
)
def test_a_scene_that_cannot_be_had(folder, name, message):
    with pytest.raises(InputError, match=message):
        find_scene(name)


def test_the_docs_show_the_example_as_it_is():
    code = (EXAMPLES / "beacon.py").read_text(encoding="utf-8").rpartition('"""\n\nimport')[2]
    assert "class Beacon" in code
    assert code in (EXAMPLES.parent / "docs/how-to/scenes.md").read_text(encoding="utf-8")
