"""Which network a map is of."""

from pathlib import PurePath

from ...engine.tiler.tiling import Tiling
from ...engine.traces import network_digest
from ..numbers import short_digest


def network_words(tiling: Tiling) -> str:
    """Its file's name, and the start of its digest, which tells it from another of that name."""
    digest = short_digest(network_digest(tiling.network))
    return ", ".join(filter(None, (tiling.network_name, digest and f"SHA-256 {digest}"))) or "unnamed"


def map_name(tiling: Tiling) -> str:
    """The scene and the network, in short."""
    network = tiling.network_name or short_digest(network_digest(tiling.network))
    return f"{tiling.scene.name} · {network}" if network else tiling.scene.name


def map_stem(tiling: Tiling) -> str:
    """For the name of a file. A network that is named after its scene is not named twice."""
    network = PurePath(tiling.network_name.removesuffix(".gz")).stem
    return " ".join(dict.fromkeys((tiling.scene.name, network))).strip()
