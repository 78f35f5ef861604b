"""Requests that find one's way around a large trace."""
