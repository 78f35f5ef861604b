"""The proof tree: its decisions, the bounds of its nodes, and their replay."""
