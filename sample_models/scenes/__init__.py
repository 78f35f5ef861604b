"""The Tiler scenes that ship with zonoscope, and the way to a user's own."""

from .finding import SCENES, find_scene, shipped_network

__all__ = ["SCENES", "find_scene", "shipped_network"]
