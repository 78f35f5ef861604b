"""The pictures and tables of the Debug page."""
