"""Scenes by name: the shipped ones, and a user's own in a module or a file."""

import hashlib
import importlib
import sys
from importlib import resources
from pathlib import Path
from types import ModuleType

from ...engine.errors import InputError
from ...engine.formats.load import load_network
from ...engine.model.network import Network
from ...engine.tiler.guard import Guarded, blaming
from ...engine.tiler.scene import Scene
from .lidar import Lidar
from .road import Road

SCENES: dict[str, Scene] = {scene.name: scene for scene in (Road(), Lidar())}
"""The shipped scenes, by name."""

_NETWORKS: dict[type[Scene], str] = {Road: "road.onnx", Lidar: "lidar.onnx"}


def find_scene(name: str) -> Scene:
    """A shipped scene, or the user's `module:Name` or `path/to/file.py:Name`, which runs the user's code.

    `Name` is a Scene, or a subclass that takes no arguments. A module may be in the working directory.

    Raises:
        InputError: there is no such scene, or its code fails.
    """
    if name in SCENES:
        return SCENES[name]
    source, _, attribute = name.rpartition(":")
    if not (source and attribute.isidentifier()):
        raise InputError(
            f"there is no scene {name!r}; expected one of {', '.join(SCENES)}, "
            "or your own as module:Name or path/to/file.py:Name"
        )
    if source.endswith(".py"):
        if not Path(source).is_file():
            raise InputError(f"the scene's file {source} does not exist")
        path = Path(source).resolve()
        return _UserScene(str(path), attribute, path.parent)
    return _UserScene(source, attribute, Path.cwd())


def shipped_network(scene: Scene) -> Network | None:
    """The network that was trained for a shipped scene, or None for any other scene."""
    file = _NETWORKS.get(type(scene.scene if isinstance(scene, Guarded) else scene))
    if file is None:
        return None
    with resources.as_file(resources.files("zonoscope.sample_models") / "data" / file) as path:
        return load_network(path)


class _UserScene(Guarded):
    """Another process gets it by importing it again, so the scene itself need not be picklable."""

    def __init__(self, source: str, attribute: str, folder: Path) -> None:
        self._origin = source, attribute, folder
        if str(folder) not in sys.path:
            sys.path.append(str(folder))  # Last, so that a user's file never hides a library.
        importlib.invalidate_caches()
        with blaming(f"importing {source}"):
            module = _run_file(Path(source)) if source.endswith(".py") else importlib.import_module(source)
        if not hasattr(module, attribute):
            raise InputError(f"{source} defines nothing named {attribute}")
        found = getattr(module, attribute)
        if isinstance(found, type) and issubclass(found, Scene):
            with blaming(f"{attribute}()"):
                found = found()
        if not isinstance(found, Scene):
            raise InputError(f"{attribute} in {source} is not a scene: expected a Scene or a subclass of it")
        super().__init__(found)

    def __reduce__(self) -> tuple[type["_UserScene"], tuple[str, str, Path]]:
        return _UserScene, self._origin


def _run_file(path: Path) -> ModuleType:
    """The file as a module, which is run again only if its contents have changed."""
    code = path.read_bytes()
    name = f"{path.stem.replace('.', '_')}_{hashlib.sha256(bytes(path) + code).hexdigest()[:16]}"
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        try:
            exec(compile(code, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
