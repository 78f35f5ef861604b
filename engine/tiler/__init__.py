"""Tiler: certified error maps of a network over the states of a scene (Yang and Rinard, 2019)."""
