"""The page, the state of one browser tab, background jobs, the server and the command line."""

__all__: list[str] = []
