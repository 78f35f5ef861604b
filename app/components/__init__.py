"""The Panel components that show views in a browser or a notebook."""
