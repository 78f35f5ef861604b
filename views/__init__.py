"""Pictures and sentences made from engine values. No state, no verification."""

__all__: list[str] = []
