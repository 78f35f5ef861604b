"""Leading a tab through a lesson, on the tab's own pages."""
