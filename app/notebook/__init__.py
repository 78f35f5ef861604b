"""The debugger and its views in Jupyter. `__all__` is public, as described in docs/how-to/notebooks.md."""

from .debugger import Debugger
from .figures import Figure, graph, projection, waterfall

__all__ = ["Debugger", "Figure", "graph", "projection", "waterfall"]
