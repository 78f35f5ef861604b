"""The strategy `auto`: it attacks, tightens, bisects and splits. `deciding` chooses, and `run` acts."""
