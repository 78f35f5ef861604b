"""Leading a session through a lesson, on the session's own pages."""
