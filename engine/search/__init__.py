"""Branch and bound: the loop, the strategies that choose for it, and the attacks beside it."""
