"""The seeded scripts that make every file in `sample_models/data`."""
