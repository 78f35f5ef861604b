"""The Tiler scenes that ship with zonoscope, and the way to a user's own."""

from .finding import SCENES, described_scene, find_scene, is_shipped, network_name, shipped_network

__all__ = ["SCENES", "described_scene", "find_scene", "is_shipped", "network_name", "shipped_network"]
