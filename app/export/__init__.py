"""Reports: a trace or a Tiler result as one HTML file that needs no server and no network."""
