"""How many threads the numerical libraries use. This belongs to the process, so the engine never sets it."""

import os


def limit_threads() -> None:
    """Keep numpy to one thread, and torch too unless OMP_NUM_THREADS asks for more.

    The engine alternates between the two on small matrices, and each one's idle threads spin on the cores
    that the other needs.
    """
    import threadpoolctl
    import torch

    threadpoolctl.threadpool_limits(1, user_api="blas")
    if not os.environ.get("OMP_NUM_THREADS"):
        torch.set_num_threads(1)
