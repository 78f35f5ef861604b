"""Challenges: problems to prove in the fewest fixes, or to refute. See docs/how-to/challenges.md."""

from .challenge import Challenge
from .reading import load_challenge
from .writing import challenge_bytes

__all__ = ["Challenge", "challenge_bytes", "load_challenge"]
