"""The compiled fast paths of the zonotope domain, and the tightening of ranges and slopes that they do."""
