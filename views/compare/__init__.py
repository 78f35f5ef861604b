"""The pictures of the Compare page."""
