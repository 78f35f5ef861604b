"""Finding out why a proof fails, and repairing it: diagnosis, strategies, traces and the refinement loop."""
