"""The verification engine: formats → model → domain → debugging. It imports no UI library."""

__all__: list[str] = []
