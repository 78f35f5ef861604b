"""Work done by other processes, on this machine or on a Dask cluster. See docs/how-to/cluster.md.

Nothing here imports torch or knows what the work is, so a scheduler and a new process stay light.
"""

from .backend import WorkersFailed
from .pool import KILLED, Pool, open_pool
from .tasks import Abandoned, Supply, Task

__all__ = ["KILLED", "Abandoned", "Pool", "Supply", "Task", "WorkersFailed", "open_pool"]
