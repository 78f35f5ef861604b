"""One server for a whole class: who is let in, and what belongs to each visitor."""
