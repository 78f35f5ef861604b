"""Better slopes and narrower ranges for the same zonotopes, compiled and in batches. `lineage` is the way in."""
