"""The Evaluate page: certified accuracy over a data set."""
