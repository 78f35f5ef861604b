"""The pages put together: one store, one frame, and the actions that lead from one page to another."""
