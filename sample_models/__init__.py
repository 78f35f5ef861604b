"""Small networks of our own, their properties and the scripts that make them."""

__all__: list[str] = []
