"""The zonotope domain: sub-problems, their abstractions, bounds and projections."""
