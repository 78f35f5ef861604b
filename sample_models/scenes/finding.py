"""Scenes by name."""

from importlib import resources

from ...engine.errors import InputError
from ...engine.formats.load import load_network
from ...engine.model.network import Network
from ...engine.tiler.scene import Scene
from .road import Road

SCENES: dict[str, Scene] = {scene.name: scene for scene in (Road(),)}
"""The shipped scenes, by name."""

_NETWORKS: dict[type[Scene], str] = {Road: "road.onnx"}


def find_scene(name: str) -> Scene:
    """The scene of that name. Raises InputError, listing the names, if there is none."""
    if name in SCENES:
        return SCENES[name]
    raise InputError(f"there is no scene {name!r}; expected one of {', '.join(SCENES)}")


def shipped_network(scene: Scene) -> Network | None:
    """The network that was trained for a shipped scene, or None for any other scene."""
    if type(scene) not in _NETWORKS:
        return None
    with resources.as_file(
        resources.files("zonoscope.sample_models") / "data" / _NETWORKS[type(scene)]
    ) as path:
        return load_network(path)
