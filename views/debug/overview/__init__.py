"""Pictures of a whole run. Each is summed up on the server, so its size has a limit whatever the tree's."""
