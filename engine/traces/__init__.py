"""Trace files."""

from .atomic import write_atomically

__all__ = ["write_atomically"]
