"""The pages, each with its part of the store, its views and its actions."""
