"""Specifications: input sets and unsafe sets, and the problem that they make with a network."""
