"""Better slopes and narrower ranges for the same zonotopes, compiled and batched. Start at `lineage`."""
