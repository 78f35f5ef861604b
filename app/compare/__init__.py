"""The Compare page: its runs and tables, its background work and its parts."""
