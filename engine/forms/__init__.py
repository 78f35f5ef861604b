"""Properties that are made without writing VNN-LIB. A form writes it, with its fields in a comment."""
