"""Other verifiers' runs: `aptp` and `log` read their trees, and `importing` makes one trace of those."""
