"""Pictures and tables of an evaluation."""
