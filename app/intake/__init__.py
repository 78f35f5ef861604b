"""Bringing one's own files: what was dropped on the page, and the Open dialog that makes a problem of it."""
