"""The Tiler page."""
