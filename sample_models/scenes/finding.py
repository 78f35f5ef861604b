"""Scenes by name: the shipped ones, and a user's own in a module or a file."""

from functools import cache
from pathlib import Path

from ...engine.errors import InputError
from ...engine.graph.network import Network
from ...engine.own_code import Origin, names_code
from ...engine.tiler.description import Description, describe_scene
from ...engine.tiler.guard import Guarded
from ...engine.tiler.scene import Scene
from ...engine.traces import network_digest
from ..shipped import load_shipped
from .lidar import FarLidar, Lidar
from .road import Road

SCENES: dict[str, Scene] = {scene.name: scene for scene in (Road(), Lidar(), FarLidar())}
"""The shipped scenes, by name."""

_NETWORKS: dict[type[Scene], str] = {Road: "road.onnx", Lidar: "lidar.onnx", FarLidar: "lidar.onnx"}


def find_scene(name: str) -> Scene:
    """A shipped scene, or the user's `module:Name` or `path/to/file.py:Name`, which runs the user's code.

    `Name` is a Scene, or a subclass that takes no arguments. A module may be in the working directory.

    Raises:
        InputError: there is no such scene, or its code fails.
    """
    if name in SCENES:
        return SCENES[name]
    if not names_code(name):
        raise InputError(
            f"there is no scene {name!r}; expected one of {', '.join(SCENES)}, "
            "or your own as module:Name or path/to/file.py:Name"
        )
    return _UserScene(Origin.named(name, "scene"))


def shipped_network(scene: Scene) -> Network | None:
    """The network that was trained for a shipped scene, or None for any other scene."""
    file = network_name(scene)
    return load_shipped(file) if file else None


def network_name(scene: Scene, file: Path | None = None) -> str:
    """The name of `file`, or else that of the scene's shipped network. It is empty if there is neither."""
    if file is not None:
        return file.name
    return _NETWORKS.get(type(scene.scene if isinstance(scene, Guarded) else scene), "")


def is_shipped(scene: str, network: Network) -> bool:
    """Whether a network has the contents of the one that ships with the scene of that name."""
    return scene in SCENES and network_digest(network) == _shipped_digest(network_name(SCENES[scene]))


@cache
def _shipped_digest(file: str) -> str | None:
    return network_digest(load_shipped(file))


def described_scene(description: Description, own: Scene | None = None) -> Scene | None:
    """The scene that a file describes, if it is a shipped one or `own`. No code is imported for it."""
    for scene in (own, SCENES.get(description.name)):
        if scene and describe_scene(scene).matches(description):
            return scene
    return None


class _UserScene(Guarded):
    """Another process gets it by importing it again, so the scene itself need not be picklable."""

    def __init__(self, origin: Origin) -> None:
        self._origin = origin
        super().__init__(origin.load(Scene))  # type: ignore[type-abstract]

    def __reduce__(self) -> tuple[type["_UserScene"], tuple[Origin]]:
        return _UserScene, (self._origin,)
