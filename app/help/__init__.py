"""Help: the keys of each page, and the glossary."""
