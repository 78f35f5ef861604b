"""The parts of a scene. Each view takes the smallest that it needs, and only reads it.

A field that is None or empty is still being computed, or does not apply.
"""
