"""The Tiler page: its state, its background work and its parts."""
