"""What each visitor of a classroom may use, and whose turn it is. Outside a classroom, no limit applies."""
