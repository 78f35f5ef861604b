"""Diagnosis and refinement: witnesses, strategies, fixes and the trace."""
