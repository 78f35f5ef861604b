"""The Panel server, and the policies that say whom it answers."""
