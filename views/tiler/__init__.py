"""The pictures of the Tiler page."""
