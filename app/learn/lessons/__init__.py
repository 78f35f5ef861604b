"""Lessons: their files, the exhibit that each step shows, and a session's walk through them."""
