"""The pages, their store and background work, the server, the notebook and the command line."""

__all__: list[str] = []
