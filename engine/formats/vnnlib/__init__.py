"""VNN-LIB properties: one reader for versions 1.0 and 2.0, and a writer of version 1.0.

Text becomes S-expressions (`syntax`), then declarations and assertions (`commands`). After the
`substitution` of equalities among inputs, those become disjunctive normal form (`branches`), and last input
`boxes` with their conditions (`regions`), which are rows over the outputs and any `extras`.
"""

from .reader import read_vnnlib
from .writer import write_vnnlib

__all__ = ["read_vnnlib", "write_vnnlib"]
