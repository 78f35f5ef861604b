"""Challenges on the Debug page: a session's attempts, the guide that oversees one, and its card."""
