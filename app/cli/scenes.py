"""The scene, network and result that a command names."""

from pathlib import Path

from ...engine.errors import InputError
from ...engine.formats.load import load_network
from ...engine.graph.network import Network
from ...engine.tiler.description import describe_scene
from ...engine.tiler.scene import Scene
from ...engine.tiler.spot_check import spot_check
from ...engine.tiler.storage import load_tiling
from ...engine.tiler.tiling import Tiling
from ...engine.workers.code import Code
from ...sample_models.scenes import SCENES, find_scene, shipped_network


def network_for(scene: Scene, file: Path | None) -> Network:
    """The network in `file`, or else the one that ships with the scene."""
    network = shipped_network(scene) if file is None else load_network(file)
    if network is None:
        raise InputError(f"no network ships with the scene {scene.name}: name one with --network FILE")
    return network


def sent_scene(code: Code) -> Scene:
    """In a worker of a cluster: the scene, from the code that was sent to it."""
    return find_scene(code.install())


def open_scene(name: str, file: Path | None) -> tuple[Scene, Network]:
    """A scene and a network that have passed the spot check."""
    scene = find_scene(name)
    network = network_for(scene, file)
    spot_check(scene, network, scene.suggested_cell)
    return scene, network


def open_result(file: Path, name: str | None) -> tuple[Scene | None, Tiling]:
    """A result, and its scene if that is named or is a shipped one. The file alone never imports code."""
    result = load_tiling(file)
    if name is None:
        shipped = SCENES.get(result.scene.name)
        return shipped if shipped and describe_scene(shipped).matches(result.scene) else None, result
    scene = find_scene(name)
    if not describe_scene(scene).matches(result.scene):
        raise InputError(
            f"{file.name} is of the scene {result.scene.name}, but {name} is another scene or has changed"
        )
    return scene, result
