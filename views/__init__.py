"""One picture a file, from engine values to markup or a drawing. Views hold no state and verify nothing."""
