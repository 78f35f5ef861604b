"""Abstract domains."""
