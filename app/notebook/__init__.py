"""The debugger and single views in Jupyter. `__all__` is public, and described in docs/notebooks.md."""

from .debugger import Debugger
from .figures import Figure, graph, projection, waterfall

__all__ = ["Debugger", "Figure", "graph", "projection", "waterfall"]
