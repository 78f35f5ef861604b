"""The files in `sample_models/data`, wherever the package is installed."""

from importlib import resources

from ..engine.formats.load import load_network
from ..engine.graph.network import Network

DATA = resources.files(__package__) / "data"


def load_shipped(name: str) -> Network:
    with resources.as_file(DATA / name) as path:
        return load_network(path)
