"""Charts as HoloViews objects, in the units of their data, so that they can be overlaid."""
