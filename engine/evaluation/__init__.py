"""Certified accuracy over a data set, and why the inputs that stay undecided are hard."""
