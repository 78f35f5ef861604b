"""The zonotope domain: sub-problems, their abstractions, and the bounds, polygons and points of those."""
