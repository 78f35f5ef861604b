"""The command line, one command a file.

A command imports the engine only once it runs, so that `--help` and usage errors never wait for torch.
"""

from .entry import main

__all__ = ["main"]
