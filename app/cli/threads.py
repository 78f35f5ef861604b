"""How many threads the numerical libraries use in a command, whose process is its own."""


def limit_threads() -> None:
    """What `one_thread` does for one call of the API, but for good and for every thread."""
    import threadpoolctl
    import torch

    from ...engine.threads import torch_threads_are_chosen

    threadpoolctl.threadpool_limits(1, user_api="blas")
    if not torch_threads_are_chosen():
        torch.set_num_threads(1)
